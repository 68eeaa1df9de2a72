"""Wall time and peak memory on large or awkward simulated inputs, each in a process of its own. Linux only."""

import argparse
import resource
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1

import entool as et

rng = np.random.default_rng(0)


def time_limit():
    return partial(et.crosstrain, *make_friedman1(100_000, 20, noise=1, random_state=0), time_limit=5, seed=0)


def categories(count):
    X, y = make_friedman1(6000, 5, noise=1, random_state=0)
    level = rng.integers(count, size=len(y))
    table = pd.DataFrame(X, columns=list("abcde")).assign(site=[f"site {at}" for at in level])
    return partial(et.crosstrain, table, y + rng.normal(size=count)[level], seed=0)


def explained(rows):
    X, y = make_friedman1(rows, 30, noise=1, random_state=0)
    return partial(et.explain, et.crosstrain(X, y, seed=0), X[:1], seed=0)


def survival(rows):
    X, risk = make_friedman1(rows, 20, random_state=0)
    event, followed = rng.exponential(np.exp((14 - risk) / 5)), rng.exponential(2, rows)
    y = np.column_stack([np.minimum(event, followed), event <= followed])
    return partial(et.crosstrain, X, y, task="survival", seed=0)


def recordings(count, samples, channels, classes):
    """Noise, with a rhythm in one channel whose frequency gives the class."""
    y, signals = np.arange(count) % classes, rng.normal(size=(count, samples, channels))
    signals[:, :, 0] += 0.3 * np.sin(np.outer(0.2 + y / classes, np.arange(samples)))
    return partial(et.crosstrain, et.recordings(signals), y, seed=0)


def anomalies():
    return partial(et.anomaly_score, rng.normal(size=1_000_000).cumsum(), 200)


def forecaster(length):
    return partial(et.train_forecaster, et.simulate("mackey_glass", length, dt=3), 20, seed=0)


CASES = {
    "time_limit=5, 100,000 x 20": time_limit,
    **{f"{count:,} categories": partial(categories, count) for count in (20, 2000)},
    **{f"explain after {rows:,} rows": partial(explained, rows) for rows in (500, 3000)},
    **{f"survival, {rows:,} rows": partial(survival, rows) for rows in (1000, 10_000, 100_000)},
    "5,000 recordings": partial(recordings, 5000, 1000, 12, 2),
    "50 classes of recordings": partial(recordings, 100, 500, 1, 50),
    "anomalies": anomalies,
    **{f"forecaster, {length:,} values": partial(forecaster, length) for length in (3000, 30_000)},
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("case", nargs="?", choices=list(CASES), help="by default all")
if case := parser.parse_args().case:
    work = CASES[case]()
    start = time.perf_counter()
    work()
    seconds, kibibytes = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"{case:30}{seconds:8.2f} s{kibibytes / 2**20:8.2f} GiB")
else:
    for case in CASES:
        subprocess.run([sys.executable, __file__, case], check=True)
