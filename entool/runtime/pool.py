"""One pool of threads for a whole call, however deeply its jobs nest.

The outermost call opens a run. Every `parallel_map` inside it works through its own jobs, and takes on another thread
whenever a core is free. Callers cut their work into jobs by the shape of the data, never by the number of threads,
so a result does not depend on `n_jobs`.
"""

from __future__ import annotations

import contextvars
import math
import os
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from entool.runtime import blas, cores, dask, deadlines
from entool.runtime.deadlines import Interrupt, checkpoint
from entool.runtime.progress import Progress
from entool.runtime.warnings import overhear, warn

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass
class Run:
    threads: int
    progress: Progress
    client: Any  # of a Dask cluster, or None
    busy: int = 0


current_run: contextvars.ContextVar[Run | None] = contextvars.ContextVar("run", default=None)
_lock = threading.Lock()
_busy_in_process = 0


def _forget_other_threads() -> None:
    global _lock, _busy_in_process
    _lock, _busy_in_process = threading.Lock(), 0


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_other_threads)


def _count_busy(this_run: Run, change: int) -> None:
    global _busy_in_process
    with _lock:
        this_run.busy += change
        _busy_in_process += change


def _claim_core(this_run: Run) -> bool:
    """Runs in the caller's other threads count too, so that together they do not oversubscribe the machine."""
    global _busy_in_process
    with _lock:
        free = this_run.busy < this_run.threads and _busy_in_process < max(cores.allowed(), this_run.threads)
        if free:
            this_run.busy += 1
            _busy_in_process += 1
    return free


def _start(target: Callable[[], None]) -> threading.Thread:
    def pinned() -> None:
        with blas.OneThread():
            target()

    thread = threading.Thread(target=contextvars.copy_context().run, args=(pinned,), name="entool", daemon=True)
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
    if current_run.get() is not None:
        return work()
    this_run = Run(cores.threads_for(n_jobs), Progress(progress), dask.active_client())
    interrupt = Interrupt()
    tokens = current_run.set(this_run), deadlines.interrupt.set(interrupt)
    _count_busy(this_run, 1)
    try:
        with blas.OneThread(), np.errstate(all="ignore"):
            result, messages = overhear(lambda: _in_another_thread(work) if long else work())
    finally:
        interrupt.happened = True  # ends any thread that Ctrl-C left behind
        _count_busy(this_run, -1)
        current_run.reset(tokens[0])
        deadlines.interrupt.reset(tokens[1])
        this_run.progress.close()
    for message in sorted(set(messages)):
        warn(message)
    return result


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], label: str | None = None, at_once: float = math.inf
) -> list[Result]:
    """`[function(item) for item in items]` on the free cores. Jobs start in order, so put the dear ones first.

    The first labelled map of a run, and later ones with its label, drive the progress bar. `at_once` limits how many
    of these jobs run together, for their memory; their own maps may still use the other cores.
    """
    this_run, jobs = current_run.get(), list(items)
    if this_run is None:
        return run(lambda: parallel_map(function, jobs, label, at_once))
    if len(jobs) == 1 and label is None:
        checkpoint()
        return [function(jobs[0])]
    return _Map(this_run, function, jobs, this_run.progress.expect(label, len(jobs)), at_once).finished()


class _Map:
    """The jobs of one `parallel_map`, which its own thread and any helpers take in turn."""

    def __init__(
        self,
        this_run: Run,
        function: Callable[[Any], Any],
        jobs: list[Any],
        advance: Callable[[], None],
        at_once: float,
    ):
        self.at_once = at_once
        self.run, self.function, self.advance = this_run, function, advance
        self.waiting = list(enumerate(jobs))[::-1]
        self.results: list[Any] = [None] * len(jobs)
        self.errors: dict[int, BaseException] = {}
        self.helpers: list[threading.Thread] = []

    def finished(self) -> list[Any]:
        self._work_through()
        if self.helpers:
            _count_busy(self.run, -1)  # while this thread waits, a nested map may use its core
            try:
                for helper in self.helpers:
                    _wait(helper)
            finally:
                _count_busy(self.run, 1)
        if self.errors:
            raise self.errors[min(self.errors)]
        return self.results

    def _work_through(self) -> None:
        while not self.errors:
            try:
                index, job = self.waiting.pop()
            except IndexError:
                return
            try:
                checkpoint()
                if self.waiting and 1 + len(self.helpers) < self.at_once and _claim_core(self.run):
                    self.helpers.append(_start(self._help_out))
                self.results[index] = self.function(job)
                self.advance()
            except Exception as error:
                self.errors[index] = error

    def _help_out(self) -> None:
        try:
            self._work_through()
        except BaseException as error:
            self.errors[-1] = error
        finally:
            _count_busy(self.run, -1)


def threads() -> int:
    """Of the present run."""
    this_run = current_run.get()
    return 1 if this_run is None else this_run.threads


def chunks(length: int, size: int) -> list[slice]:
    """Slices of at most `size` that cover `range(length)`."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]
