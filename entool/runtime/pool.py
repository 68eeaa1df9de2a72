"""One pool of threads for a whole call, however deeply its tasks nest.

The outermost call opens a run. Every `map_tasks` inside it works through its own tasks, and takes on another thread
whenever a core is free. Callers cut their work into tasks by the shape of the data, never by the number of threads,
so a result does not depend on `n_jobs`.
"""

from __future__ import annotations

import contextvars
import math
import os
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np

from entool.runtime import cluster, cores
from entool.runtime.messages import warn_caller
from entool.runtime.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")
Shared = TypeVar("Shared")


class Cancelled(BaseException):
    """Unwinds a task after its run was interrupted."""


class OutOfTime(Exception):
    """Unwinds optional work that could not wind up soon after the time limit."""


GRACE = 0.1  # of a time limit


@dataclass
class _Run:
    threads: int
    progress: Progress
    client: Any = None  # of a Dask cluster
    busy: int = 0
    cancelled: bool = False


_run: contextvars.ContextVar[_Run | None] = contextvars.ContextVar("run", default=None)
_deadline: contextvars.ContextVar[float] = contextvars.ContextVar("deadline", default=math.inf)
_grace: contextvars.ContextVar[float] = contextvars.ContextVar("grace", default=0.0)
_optional: contextvars.ContextVar[bool] = contextvars.ContextVar("optional", default=False)
_warnings: contextvars.ContextVar[list[str] | None] = contextvars.ContextVar("warnings", default=None)
_lock = threading.Lock()
_busy_in_process = 0


def _forget_other_threads() -> None:
    global _lock, _busy_in_process
    _lock, _busy_in_process = threading.Lock(), 0


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_other_threads)


def _count_busy(this_run: _Run, change: int) -> None:
    global _busy_in_process
    with _lock:
        this_run.busy += change
        _busy_in_process += change


def _claim_core(this_run: _Run) -> bool:
    """Runs in the caller's other threads count too, so that together they do not oversubscribe the machine."""
    global _busy_in_process
    with _lock:
        free = this_run.busy < this_run.threads and _busy_in_process < max(cores.allowed(), this_run.threads)
        this_run.busy += free
        _busy_in_process += free
    return free


def _start(target: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=contextvars.copy_context().run, args=(target,), name="entool", daemon=True)
    thread.start()
    return thread


def _wait(thread: threading.Thread) -> None:
    while thread.is_alive():
        thread.join(0.1)  # an endless join ignores Ctrl-C on Windows


def _in_another_thread(work: Callable[[], Result]) -> Result:
    outcome: dict[str, Any] = {}

    def attempt() -> None:
        try:
            outcome["result"] = work()
        except BaseException as error:
            outcome["error"] = error

    _wait(_start(attempt))
    if "error" in outcome:
        raise outcome.pop("error")
    return outcome["result"]


def run(
    work: Callable[[], Result], *, n_jobs: int | None = None, progress: bool | None = False, long: bool = False
) -> Result:
    """Call `work` with BLAS on one thread and the pool open. Inside another run, just call it.

    `long` work may sit in a library call that ignores Ctrl-C. It goes to another thread, and this one only waits.
    """
    if _run.get() is not None:
        return work()
    this_run = _Run(cores.threads_for(n_jobs), Progress(progress), cluster.active_client())
    token = _run.set(this_run)
    _count_busy(this_run, 1)
    try:
        with cores.single_threaded_libraries(), np.errstate(all="ignore"):
            result, messages = overhear(lambda: _in_another_thread(work) if long else work())
    finally:
        this_run.cancelled = True
        _count_busy(this_run, -1)
        _run.reset(token)
        this_run.progress.close()
    for message in sorted(set(messages)):
        warn_caller(message)
    return result


def map_tasks(function: Callable[[Item], Result], items: Iterable[Item], label: str | None = None) -> list[Result]:
    """`[function(item) for item in items]` on the free cores. Tasks start in order, so put the dear ones first.

    The first labelled map of a run, and later ones with its label, drive the progress bar.
    """
    this_run, tasks = _run.get(), list(items)
    if this_run is None:
        return run(lambda: map_tasks(function, tasks, label))
    if len(tasks) == 1 and label is None:
        checkpoint()
        return [function(tasks[0])]
    results: list[Any] = [None] * len(tasks)
    errors: dict[int, BaseException] = {}
    helpers: list[threading.Thread] = []
    waiting = list(reversed(range(len(tasks))))
    advance = this_run.progress.expect(label, len(tasks))

    def work_through() -> None:
        while not errors:
            try:
                index = waiting.pop()
            except IndexError:
                return
            try:
                checkpoint()
                if waiting and _claim_core(this_run):
                    helpers.append(_start(help_out))
                results[index] = function(tasks[index])
                advance()
            except Exception as error:
                errors[index] = error

    def help_out() -> None:
        try:
            work_through()
        except BaseException as error:
            errors[-1] = error
        finally:
            _count_busy(this_run, -1)

    work_through()
    if helpers:
        _count_busy(this_run, -1)  # while this thread waits, a nested map may use its core
        try:
            for helper in helpers:
                _wait(helper)
        finally:
            _count_busy(this_run, 1)
    if errors:
        raise errors[min(errors)]
    # The two closures refer to each other, and would keep what they hold until the next garbage collection.
    finished, results, tasks, function = results, [], [], None  # type: ignore[assignment]
    return finished


def spread_tasks(
    function: Callable[[Shared, Item], Result], shared: Shared, items: Iterable[Item], label: str | None = None
) -> list[Result]:
    """`[function(shared, item) for item in items]`, for whole fits, which may go to other machines.

    `function` is defined at the top of a module, and `shared`, the items and the results can be pickled.
    """
    this_run, tasks = _run.get(), list(items)
    if this_run is None:
        return run(lambda: spread_tasks(function, shared, tasks, label))
    if this_run.client is None or len(tasks) < 2:
        return map_tasks(lambda item: function(shared, item), tasks, label)
    advance = this_run.progress.expect(label, len(tasks))
    job = partial(_as_a_worker, function, time.time() + seconds_left())
    replies = cluster.scatter_and_map(this_run.client, job, shared, tasks, checkpoint, advance)
    for message in {message for _, messages in replies for message in messages}:
        warn(message)
    return [result for result, _ in replies]


def _as_a_worker(
    function: Callable[[Shared, Item], Result], deadline: float, shared: Shared, item: Item
) -> tuple[Result, list[str]]:
    """One thread for each task, as the cluster decides how many run at once. Machines share only the time of day."""

    def work() -> tuple[Result, list[str]]:
        return overhear(lambda: within(deadline - time.time(), lambda: function(shared, item)))

    return contextvars.Context().run(run, work, n_jobs=1)


def chunks(length: int, size: int) -> list[slice]:
    """Slices of at most `size` that cover `range(length)`."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def checkpoint() -> None:
    """Stop here if the run was interrupted. Long loops call this several times a second."""
    this_run = _run.get()
    if this_run is not None and this_run.cancelled:
        raise Cancelled
    if _optional.get() and seconds_left() < -_grace.get():
        raise OutOfTime


def warn(message: str) -> None:
    """Warn with `EntoolWarning`: once for each distinct message, when the run ends, in the caller's thread."""
    heard = _warnings.get()
    if heard is None:
        warn_caller(message)
    else:
        heard.append(message)


def overhear(work: Callable[[], Result]) -> tuple[Result, list[str]]:
    """Call `work`, and return what it and its tasks pass to `warn` instead of issuing it."""
    heard: list[str] = []
    token = _warnings.set(heard)
    try:
        return work(), heard
    finally:
        _warnings.reset(token)


def within(seconds: float | None, work: Callable[[], Result]) -> Result:
    """Call `work` under a time limit, which it and its tasks read with `seconds_left`."""
    token = _deadline.set(min(_deadline.get(), math.inf if seconds is None else time.monotonic() + seconds))
    grace = _grace.set(_grace.get() if seconds is None else GRACE * max(seconds, 0))
    try:
        return work()
    finally:
        _grace.reset(grace)
        _deadline.reset(token)


def optionally(work: Callable[[], Result]) -> Result:
    """Call `work`, which raises OutOfTime at its first checkpoint well past the time limit."""
    token = _optional.set(True)
    try:
        return work()
    finally:
        _optional.reset(token)


def seconds_left() -> float:
    """Until the time limit; infinite without one. An iterative fit returns what it has once this is negative."""
    return _deadline.get() - time.monotonic()
