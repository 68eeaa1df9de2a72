"""How many cores a call may use, and keeping the libraries' own threads out of the way."""

from __future__ import annotations

import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import scipy.linalg  # noqa: F401  (its BLAS must be loaded before threadpoolctl looks for it)
from threadpoolctl import ThreadpoolController

from entool.runtime.checks import check_count

_lock = threading.Lock()
_open_runs = 0
_undo = ExitStack()


@cache
def allowed() -> int:
    """The cores of this process, after affinity, a container's quota and OMP_NUM_THREADS (joblib's workers set it)."""
    import joblib

    share = os.environ.get("OMP_NUM_THREADS", "")
    return min(joblib.cpu_count(), int(share)) if share.isdecimal() and int(share) > 0 else joblib.cpu_count()


def threads_for(n_jobs: int | None) -> int:
    """None and -1 mean every allowed core, -2 all but one, and so on."""
    if n_jobs is None:
        return allowed()
    count = check_count("n_jobs", n_jobs, -1024, 1024)
    if count == 0:
        raise ValueError("n_jobs cannot be 0. Use None for all cores, or 1 for a single one.")
    return count if count > 0 else max(1, allowed() + 1 + count)


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def single_threaded_libraries() -> Iterator[None]:
    """Pin BLAS to one thread, and shield the warning filters from libraries that change them in our threads.

    Both are global to the process, so the first of several concurrent runs sets them and the last restores them.
    """
    global _open_runs
    with _lock:
        if _open_runs == 0:
            for library in _blas().lib_controllers:  # its own `limit` also gathers every version, at each call
                _undo.callback(library.set_num_threads, library.get_num_threads())
                library.set_num_threads(1)
            _undo.enter_context(warnings.catch_warnings())
        _open_runs += 1
    try:
        yield
    finally:
        with _lock:
            _open_runs = max(0, _open_runs - 1)
            if _open_runs == 0:
                _undo.close()


def _start_afresh() -> None:
    global _lock, _open_runs, _undo
    _lock, _open_runs, _undo = threading.Lock(), 0, ExitStack()
    allowed.cache_clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)
