"""Each kernel's useful arithmetic a second on one core, as a share of what BLAS reaches on a large matrix product."""

import timeit

import numpy as np
from threadpoolctl import threadpool_limits

import entool as et
from entool_ext import cpu

rng = np.random.default_rng(0)


def rate(operations, work):
    return operations / min(timeit.repeat(work, number=1, repeat=5)) / 1e9


with threadpool_limits(1):
    peaks = {name: rate(2 * 1500**3, lambda A=np.ones((1500, 1500), name): A @ A) for name in ("float32", "float64")}  # noqa: B008
print(f"{cpu.level()}; BLAS reaches {peaks['float32']:.0f} GFLOP/s in single and {peaks['float64']:.0f} in double")

points, tall, X = rng.normal(size=(10_000, 64)), rng.normal(size=(20_000, 100)), rng.normal(size=(20_000, 10))
y, index = np.sin(X[:, 0]) + 0.1 * rng.normal(size=20_000), et.nn_prepare(points)
network, ridge = et.mlp((64, 64), 100, 64, early_stopping=False), et.ridge(np.logspace(-2, 5, 50))
centers = et.train(et.rbf("gaussian", "all"), X[:2000], y[:2000], seed=0)
cases = {
    # A multiplication and an addition for each pair of points and each column.
    "neighbours 10,000 x 64": ("float32", 2 * 10_000**2 * 64, lambda: et.nn_search(index, points + 1e-3, 10, n_jobs=1)),
    # The scatter matrix, the rotation, and the leverages and outputs of 50 penalties.
    "ridge 20,000 x 100": ("float64", 20_000 * 100 * (100 + 200 + 200), lambda: et.train(ridge, tall, y, n_jobs=1)),
    # The distance, and about 25 for the exponential and the sum.
    "rbf prediction": ("float64", 20_000 * 2000 * (30 + 25), lambda: et.predict(centers, X, n_jobs=1)),
    # Three products of each layer for each row and epoch.
    "mlp training": ("float32", 6 * 2000 * 100 * 4929, lambda: et.train(network, X[:2000], y[:2000], n_jobs=1)),
}
for name, (precision, operations, work) in cases.items():
    reached = rate(operations, work)
    print(f"{name:24} {precision} {reached:6.1f} GFLOP/s {reached / peaks[precision]:5.0%}")
