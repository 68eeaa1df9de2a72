import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info

import entool as et
from entool.runtime import cores, pool

X = np.random.default_rng(0).normal(size=(60, 3))
Y = np.sin(X[:, 0])


def small_job(seed=0):
    return et.predict(et.crosstrain(X, Y, [et.ridge(), et.rbf()], seed=seed), X)


class Gauge:
    """The most tasks that ran at once."""

    def __init__(self):
        self.lock, self.now, self.most = threading.Lock(), 0, 0

    def task(self, item):
        with self.lock:
            self.now += 1
            self.most = max(self.most, self.now)
        time.sleep(0.003)
        with self.lock:
            self.now -= 1
        return item

    def nested(self):
        return pool.parallel_map(lambda at: pool.parallel_map(self.task, range(at, at + 4)), range(6))


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_nested_maps_keep_their_order_and_their_limit(n_jobs):
    gauge = Gauge()
    assert pool.run(gauge.nested, n_jobs=n_jobs) == [list(range(at, at + 4)) for at in range(6)]
    assert (n_jobs > 1) < gauge.most <= n_jobs


def test_a_callers_threads_get_the_same_results_and_blas_is_restored():
    def threads_of_libraries():
        return {library["filepath"]: library["num_threads"] for library in threadpool_info()}

    before, alone = threads_of_libraries(), small_job()
    with ThreadPoolExecutor(4) as threads:
        assert all(np.array_equal(result, alone) for result in threads.map(small_job, [0] * 4))
    assert threads_of_libraries() == before


def test_a_share_of_the_cores_is_respected(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # as joblib does in its workers
    assert cores.allowed.__wrapped__() == 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_no_hang_after_fork():
    here = small_job()
    with multiprocessing.get_context("fork").Pool(1) as children:
        assert np.array_equal(children.apply_async(small_job).get(120), here)


@pytest.mark.skipif(os.name != "posix", reason="needs SIGINT")
def test_ctrl_c_stops_endless_work_and_leaves_the_package_usable():
    script = """if True:
        import signal, numpy as np, entool as et
        signal.signal(signal.SIGINT, signal.default_int_handler)
        X = np.random.default_rng(0).normal(size=(500, 5))
        try:
            print(flush=True)
            et.crosstrain(X, X[:, 0] ** 2, [et.mlp(epochs=10**8)])
        except KeyboardInterrupt:
            print(et.predict(et.train(et.baseline(), [1, 2], [1.5, 2.5]), [3]))
    """
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as child:
        try:
            child.stdout.readline()
            time.sleep(0.7)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=120)[0].strip() == "[2.]"
        finally:
            child.kill()


def test_a_million_rows_are_predicted_in_bounded_memory():
    model, queries = et.crosstrain(X, Y, [et.rbf()], partitions=2, seed=0), np.zeros((1_000_000, 3))
    tracemalloc.start()
    et.predict(model, queries)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < queries.nbytes
