"""Keeping the process's warning filters whole while several of our threads are inside scikit-learn.

`warnings.catch_warnings`, which it calls often, swaps the list of filters for a copy and later puts back the one that
it found. If two threads do so in turn, the second puts back the first one's copy, with the library's filters in it.
"""

from __future__ import annotations

import os
import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, cast


@dataclass
class _Guard:
    lock: threading.Lock = field(default_factory=threading.Lock)
    inside: int = 0
    overlapped: bool = False
    filters: Any = None  # the user's own list
    added: dict[str, Any] = field(default_factory=dict)  # our filters, by message


_guard = _Guard()


@contextmanager
def guarded_filters(ignore: str | None = None) -> Iterator[None]:
    """Around a library call, which will not show warnings that start with `ignore`.

    The user's list is put back and not a snapshot of it, so a filter that another thread adds meanwhile stays.
    """
    guard = _guard
    with guard.lock:
        if guard.inside == 0:
            guard.filters = warnings.filters
        guard.overlapped = guard.inside > 0
        guard.inside += 1
        if ignore and ignore not in guard.added:
            guard.added[ignore] = ("ignore", re.compile(re.escape(ignore)), Warning, None, 0)
            guard.filters.insert(0, guard.added[ignore])
        if ignore and guard.added[ignore] not in warnings.filters:  # another thread's copy is in force
            cast(list[Any], warnings.filters).insert(0, guard.added[ignore])
    try:
        yield
    finally:
        with guard.lock:
            guard.inside -= 1
            if guard.inside == 0:
                if guard.overlapped:
                    warnings.filters = guard.filters
                guard.filters[:] = [entry for entry in guard.filters if entry not in guard.added.values()]
                guard.added.clear()


def _start_afresh() -> None:
    global _guard
    _guard = _Guard()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)
