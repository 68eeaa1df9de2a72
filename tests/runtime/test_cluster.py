import os
import threading
import time

import joblib
import numpy as np
import pytest

import entool as et

distributed = pytest.importorskip("distributed")

X = np.random.default_rng(0).normal(size=(200, 4))
Y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2]


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        yield client


def tasks_done(client):
    return np.array(list(client.run(lambda dask_worker: dask_worker.state.executed_count).values()))


JOBS = {
    "survival": lambda: et.predict(et.crosstrain(X, np.c_[np.exp(Y), X[:, 0] < 1], task="survival", seed=0), X),
    "crosstrain": lambda: et.predict(et.crosstrain(X, Y, [et.ridge(), et.mlp(), et.rbf()], seed=0), X),
    "bagging": lambda: et.predict(et.train(et.bagging(et.knn(), 8), X, Y, seed=0), X),
    "crossvalidate": lambda: et.crossvalidate(et.mars(), X, Y, partitions=8, seed=0).outputs,
}


@pytest.mark.parametrize("name", JOBS)
def test_workers_give_exactly_the_local_result(client, name):
    before = tasks_done(client)
    with joblib.parallel_config(backend="dask"):
        remote = JOBS[name]()
    assert (tasks_done(client) - before).sum() >= 8
    assert np.array_equal(remote, JOBS[name]())


def test_the_model_is_the_same_after_a_worker_is_killed(client):
    def job():
        return et.predict(et.crosstrain(X, Y, [et.mlp(), et.rbf()], repeats=6, seed=0), X)

    workers, before, finished, killed_in_time = client.run(os.getpid), tasks_done(client).sum(), threading.Event(), []

    def kill_one():
        while tasks_done(client).sum() < before + 4 and not finished.is_set():
            time.sleep(0.01)
        os.kill(next(iter(workers.values())), 9)
        killed_in_time.append(not finished.is_set())

    killer = threading.Thread(target=kill_one)
    killer.start()
    with joblib.parallel_config(backend="dask"):
        remote = job()
    finished.set()
    killer.join()
    assert killed_in_time == [True]
    assert np.array_equal(remote, job())


def test_an_adaptive_cluster_grows_from_nothing():
    options = {"n_workers": 0, "threads_per_worker": 1, "processes": False, "dashboard_address": None}
    options |= {"protocol": "tcp://", "host": "127.0.0.1", "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster, timeout=10):
        cluster.adapt(minimum=0, maximum=1, interval="100ms")
        with joblib.parallel_config(backend="dask"):
            remote = JOBS["bagging"]()
    assert np.array_equal(remote, JOBS["bagging"]())
