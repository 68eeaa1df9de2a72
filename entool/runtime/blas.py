"""Keeping BLAS on one thread during a call: the pool has the cores, and sums must not depend on their number."""

from __future__ import annotations

import os
import threading
from functools import cache
from typing import Any, NamedTuple

import scipy.linalg  # noqa: F401  (its BLAS must be loaded before threadpoolctl looks for it)
from threadpoolctl import ThreadpoolController

Counts = list[tuple[Any, int]]  # libraries, each with a number of threads


class _Libraries(NamedTuple):
    shared: list[Any]  # these have one limit for the whole process
    per_thread: list[Any]
    empty_limit: Any  # of no library, so that entering and leaving it only takes and gives up the ownership


@cache
def _libraries() -> _Libraries:
    controller = ThreadpoolController()
    found = controller.select(user_api="blas").lib_controllers
    per_thread = [
        library
        for library in found
        if library.internal_api == "mkl" or (library.internal_api == "openblas" and library.threading_layer == "openmp")
    ]
    return _Libraries(
        [library for library in found if library not in per_thread], per_thread, controller.select(user_api=[]).limit()
    )


def _set(counts: Counts) -> None:
    """A thread that sets OpenBLAS's limit owns it, and others' settings do nothing, until its `limit` block ends.

    A block of the real libraries would have to begin and end in one thread, which overlapping calls cannot promise.
    """
    if counts:
        with _libraries().empty_limit:
            for library, count in counts:
                library.set_num_threads(count)


def _pin(libraries: list[Any]) -> Counts:
    """Returns what undoes it. Where another thread owns the limit nothing changes, so nothing is to be undone."""
    before = [(library, count) for library in libraries if (count := library.get_num_threads()) > 1]
    _set([(library, 1) for library, _ in before])
    return [(library, count) for library, count in before if library.get_num_threads() == 1]


_lock = threading.Lock()
_threads_inside = 0
_shared_counts: Counts = []


class OneThread:
    """Every thread that computes enters one. The first of them sets the shared limits, and the last restores them."""

    def __enter__(self) -> None:
        global _threads_inside, _shared_counts
        with _lock:
            if _threads_inside == 0:
                _shared_counts = _pin(_libraries().shared)
            _threads_inside += 1
        self._own_counts = _pin(_libraries().per_thread)

    def __exit__(self, *error: object) -> None:
        global _threads_inside
        _set(self._own_counts)
        with _lock:
            _threads_inside = max(0, _threads_inside - 1)  # a fork may have come between
            if _threads_inside == 0:
                _set(_shared_counts)


def _start_afresh() -> None:
    global _lock, _threads_inside
    _lock, _threads_inside = threading.Lock(), 0


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)
