"""The time of 10,000 pooled convolutions of new recordings on one core, beside aeon's MiniRocket transform."""

import timeit
from functools import partial

import numpy as np
from aeon.transformations.collection.convolution_based import MiniRocket

import entool as et
from entool.core.views import VIEWS, batch_in
from entool.numerics.signals.batch import batches_of
from entool_ext import cpu


def transform(layout, view, signals):
    apply = VIEWS["convolutions"].apply
    return np.vstack([apply(view["learned"], batch_in(layout, signals[rows])) for rows in batches_of(signals)])


print(cpu.level())
for shape in (1000, 1, 100), (200, 1, 1000), (100, 12, 1000), (20, 1, 10_000):
    X = np.random.default_rng(0).normal(size=shape)
    cases = et.recordings(X, channels_first=True)
    schema = et.train(et.pipeline([et.convolutions()], et.baseline()), cases, X[:, 0, 0]).schema
    ours = partial(transform, schema.recordings, schema.views[-1], cases.signals)
    theirs = partial(MiniRocket(n_jobs=1, random_state=0).fit(X).transform, X)
    widths = ours().shape[1], theirs().shape[1]  # this also compiles the peer
    seconds = np.min([[timeit.timeit(work, number=1) for work in (ours, theirs)] for _ in range(3)], axis=0)
    print(f"{shape!s:16} features {widths}  {seconds[0]:.3f} s against {seconds[1]:.3f} s: {np.divide(*seconds):.2f}")
