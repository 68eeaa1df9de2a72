"""How many cores a call may use."""

from __future__ import annotations

import os
from functools import cache

from entool.runtime.checks import check_count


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


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=allowed.cache_clear)
