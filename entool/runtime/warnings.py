"""Warnings. Jobs run in threads and on other machines, so theirs travel as data, and the outermost call issues them."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

__all__ = ["EntoolWarning"]

Result = TypeVar("Result")

_heard: ContextVar[list[str] | None] = ContextVar("warnings", default=None)
_issued: ContextVar[list[str] | None] = ContextVar("issued warnings", default=None)


class EntoolWarning(UserWarning):
    """A result is doubtful, or the data look like a mistake.

    It is the category of entool's warnings, so a filter can silence them or turn them into errors.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", et.EntoolWarning)
    """


def warn(message: str) -> None:
    """Warn with `EntoolWarning`, at the nearest line outside entool. Inside a run, once, when that ends."""
    heard = _heard.get()
    if heard is not None:
        heard.append(message)
        return
    if (issued := _issued.get()) is not None:
        issued.append(message)
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("entool."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, EntoolWarning, stacklevel=level)


def overhear(work: Callable[[], Result]) -> tuple[Result, list[str]]:
    """Call `work`, and return what it and its jobs pass to `warn` instead of issuing it."""
    heard: list[str] = []
    token = _heard.set(heard)
    try:
        return work(), heard
    finally:
        _heard.reset(token)


@contextmanager
def noted() -> Iterator[list[str]]:
    """A list of the warnings that are issued meanwhile. They still reach the user, and at once."""
    issued: list[str] = []
    token = _issued.set(issued)
    try:
        yield issued
    finally:
        _issued.reset(token)
