"""When work has to stop: at an interrupt, or at a time limit. Jobs inherit both from whoever started them."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, TypeVar

import numpy as np

Result = TypeVar("Result")

GRACE = 0.1  # of a time limit
PROBE_SIZE = 256  # large enough for a matrix product to reach its full speed, in about a millisecond


class Cancelled(BaseException):
    """Unwinds a job after its run was interrupted."""


class OutOfTime(Exception):
    """Unwinds optional work that cannot wind up soon after the time limit."""


@dataclass
class Interrupt:
    happened: bool = False


class _Limit(NamedTuple):
    deadline: float = math.inf
    grace: float = 0.0
    optional: bool = False


_NO_LIMIT = _Limit()
interrupt: ContextVar[Interrupt | None] = ContextVar("interrupt", default=None)
_limit: ContextVar[_Limit] = ContextVar("limit", default=_NO_LIMIT)


def checkpoint() -> None:
    """Stop if the run was interrupted, or optional work is overdue. Long loops call this several times a second."""
    signal, limit = interrupt.get(), _limit.get()
    if signal is not None and signal.happened:
        raise Cancelled
    if limit.optional and seconds_left() < -limit.grace:
        raise OutOfTime


def afford(operations: float) -> None:
    """A checkpoint before a library call that has none: optional work does not start what it would throw away.

    `operations` counts the floating-point operations that a matrix product could do in the same time.
    """
    checkpoint()
    limit = _limit.get()
    if (
        limit.optional
        and limit.deadline < math.inf
        and operations / _operations_a_second() > seconds_left() + limit.grace
    ):
        raise OutOfTime


@cache
def _operations_a_second() -> float:
    A, least = np.ones((PROBE_SIZE, PROBE_SIZE)), math.inf
    B = A.copy()
    for _ in range(3):
        start = time.perf_counter()
        A @ B
        least = min(least, time.perf_counter() - start)
    return 2 * PROBE_SIZE**3 / least


def seconds_left() -> float:
    """Until the time limit; infinite without one. An iterative fit returns what it has once this is negative."""
    return _limit.get().deadline - time.monotonic()


def within(seconds: float | None, work: Callable[[], Result]) -> Result:
    """Call `work` under a time limit, or under the present one if that ends sooner."""
    if seconds is None:
        return work()
    limit = _limit.get()
    deadline = min(limit.deadline, time.monotonic() + seconds)
    return _under(limit._replace(deadline=deadline, grace=GRACE * max(seconds, 0)), work)


def optionally(work: Callable[[], Result]) -> Result:
    """Call `work`, which raises OutOfTime at its first checkpoint well past the time limit."""
    return _under(_limit.get()._replace(optional=True), work)


def _under(limit: _Limit, work: Callable[[], Result]) -> Result:
    token = _limit.set(limit)
    try:
        return work()
    finally:
        _limit.reset(token)
