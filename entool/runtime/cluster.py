"""Whole fits, which go to a Dask cluster if the caller has chosen one, and otherwise to the pool."""

from __future__ import annotations

import contextvars
import math
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

from entool.runtime import deadlines, pool
from entool.runtime.dask import scatter_and_map
from entool.runtime.deadlines import seconds_left
from entool.runtime.warnings import overhear, warn

Item = TypeVar("Item")
Result = TypeVar("Result")
Shared = TypeVar("Shared")


def cluster_map(
    function: Callable[[Shared, Item], Result],
    shared: Shared,
    items: Iterable[Item],
    label: str | None = None,
    at_once: float = math.inf,
) -> list[Result]:
    """`[function(shared, item) for item in items]`.

    `function` is defined at the top of a module, and `shared`, the items and the results can be pickled.
    `at_once` is as in `parallel_map`. A cluster decides that by itself.
    """
    this_run, jobs = pool.current_run.get(), list(items)
    if this_run is None:
        return pool.run(lambda: cluster_map(function, shared, jobs, label, at_once))
    if this_run.client is None or len(jobs) < 2:
        return pool.parallel_map(lambda item: function(shared, item), jobs, label, at_once)
    advance = this_run.progress.expect(label, len(jobs))
    remote = partial(_as_a_worker, function, time.time() + seconds_left())
    replies = scatter_and_map(this_run.client, remote, shared, jobs, advance)
    for message in {message for _, messages in replies for message in messages}:
        warn(message)
    return [result for result, _ in replies]


def _as_a_worker(
    function: Callable[[Shared, Item], Result], deadline: float, shared: Shared, item: Item
) -> tuple[Result, list[str]]:
    """One thread for each job, as the cluster decides how many run at once. Machines share only the time of day."""

    def work() -> tuple[Result, list[str]]:
        return overhear(lambda: deadlines.within(deadline - time.time(), lambda: function(shared, item)))

    return contextvars.Context().run(pool.run, work, n_jobs=1)
