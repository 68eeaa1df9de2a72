import numpy as np

import entool as et


def rows(count, seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, size=(count, 3))
    return X, X[:, 0] + (0.05 + 0.4 * (X[:, 1] > 0)) * rng.normal(size=count)


def test_intervals_cover_and_follow_the_noise():
    population = [et.ridge(), et.knn(1, metric="standard"), et.knn(5, metric="standard"), et.extra_trees(16)]
    X, y = rows(4000, 1)
    low, high = et.predict_interval(et.crosstrain(*rows(500, 0), population, seed=0), X)
    assert 0.87 < np.mean((low < y) & (y < high)) < 0.94
    assert (high - low)[X[:, 1] > 0.3].mean() > 2 * (high - low)[X[:, 1] < -0.3].mean()


def test_novelty_is_a_quantile_among_rows_like_the_training_rows():
    model, X = et.train(et.ridge(), *rows(300, 0)), rows(1000, 1)[0]
    assert 0.4 < et.novelty(model, X).mean() < 0.6
    assert et.novelty(model, X + [100, 0, 0]).min() == 1
