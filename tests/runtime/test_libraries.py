"""A call leaves BLAS's limits, the warning filters and standard error as it found them."""

import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import entool as et
from entool.runtime import blas, pool
from entool.runtime.filters import guarded_filters

X = np.random.default_rng(0).normal(size=(60, 3))
Y = np.sin(X[:, 0])


def blas_threads():
    ours = {library.filepath for library in blas._libraries().shared}
    if not ours:
        pytest.skip("no BLAS here has one limit for the whole process")
    return {library["num_threads"] for library in threadpool_info() if library["filepath"] in ours}


@pytest.fixture
def two_blas_threads():
    before = [(library, library.get_num_threads()) for library in blas._libraries().shared]
    blas._set([(library, 2) for library, _ in before])
    yield
    blas._set(before)


class Pause:
    """Work that waits, in a thread that stays alive afterwards."""

    def __init__(self, threads, around):
        self.inside, self.go = threading.Event(), threading.Event()
        self.future = threads.submit(around, self.wait)
        assert self.inside.wait(60)

    def wait(self):
        self.inside.set()
        assert self.go.wait(60)

    def finish(self):
        self.go.set()
        self.future.result()


def test_another_thread_can_limit_blas_after_a_call(two_blas_threads):
    def limited():
        with threadpool_limits(1, "blas"):
            return blas_threads()

    et.train(et.ridge(), X, Y)
    with ThreadPoolExecutor(1) as threads:
        assert threads.submit(limited).result() == {1}


def test_overlapping_calls_keep_blas_pinned_until_the_last_one_ends(two_blas_threads):
    with ThreadPoolExecutor(2) as threads:
        first, second = Pause(threads, pool.run), Pause(threads, pool.run)
        first.finish()
        between = blas_threads()
        second.finish()
        assert (between, blas_threads()) == ({1}, {2})


def test_a_callers_own_limit_holds_after_a_call(two_blas_threads):
    with threadpool_limits(1, "blas"):
        et.train(et.ridge(), X, Y)
        assert blas_threads() == {1}
    assert blas_threads() == {2}


def test_a_limit_for_each_thread_is_set_in_every_thread(monkeypatch):
    class LikeMKL(threading.local):
        count = 4

        def get_num_threads(self):
            return self.count

        def set_num_threads(self, count):
            self.count = count

    def in_its_own_thread(_):
        together.wait(60)
        return library.count

    library, together = LikeMKL(), threading.Barrier(2)
    libraries = blas._libraries()._replace(per_thread=[library])
    monkeypatch.setattr(blas, "_libraries", lambda: libraries)
    assert pool.run(lambda: pool.parallel_map(in_its_own_thread, range(2)), n_jobs=2, long=True) == [1, 1]
    assert library.count == 4


def guarded(work):
    with guarded_filters("never said"):
        work()


@pytest.mark.parametrize("around", [pool.run, guarded])
def test_a_filter_that_is_set_meanwhile_stays(around):
    with warnings.catch_warnings(), ThreadPoolExecutor(2) as threads:
        before, calls = list(warnings.filters), [Pause(threads, around) for _ in range(2)]
        warnings.filterwarnings("error", message="mine")
        for call in calls:
            call.finish()
        assert warnings.filters[0][1].pattern == "mine"
        assert warnings.filters[1:] == before


def test_a_librarys_filter_does_not_outlive_its_overlapping_calls():
    def library(work):
        with guarded_filters(), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            work()

    with warnings.catch_warnings(), ThreadPoolExecutor(2) as threads:
        before = list(warnings.filters)
        for call in [Pause(threads, library) for _ in range(2)]:
            call.finish()
        assert warnings.filters == before


def test_standard_error_may_be_any_writer(monkeypatch):
    class ToLog:
        text = ""

        def write(self, text):
            self.text += text

        def flush(self): ...

    monkeypatch.setattr(sys, "stderr", log := ToLog())
    et.crosstrain(X, Y, [et.ridge()])
    assert log.text == ""
    et.crosstrain(X, Y, [et.ridge()], progress=True)
    assert "crosstraining" in log.text
