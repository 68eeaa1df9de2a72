import numpy as np
from numpy.testing import assert_allclose

import entool as et
from entool.runtime.report import Reported

RNG = np.random.default_rng(0)
X, SERIES = RNG.normal(size=(60, 2)), np.sin(np.arange(400) / 3) + 0.1 * RNG.normal(size=400)
Y = X[:, 0] + RNG.normal(size=60)


def test_every_result_has_a_frame():
    lacking = {kind.__name__ for kind in Reported.__subclasses__() if not hasattr(kind, "to_frame")}
    assert lacking == {"Model", "NeighbourIndex", "Recordings"}  # which are no results


def test_the_frames_hold_the_results():
    model = et.train(et.bagging(et.ridge(), 3), X, np.c_[Y, -Y], seed=0)
    dependence = et.partial_dependence(model, X, 0)
    assert_allclose(dependence.to_frame().reset_index(), np.c_[dependence.grid, dependence.values])
    parts = et.ens_decompose(model, X + 1, np.c_[Y, -Y])
    assert_allclose(parts.to_frame()["weight"] @ parts.to_frame()["error"], parts.E_bar)
    terms = et.coefficients(model)
    assert terms.to_frame().loc[("x0", "y1"), "value"] == terms.values[0, 1]
    test = et.permutation_test(et.ridge(), X, Y, 5, seed=0)
    assert test.to_frame()["error"].tolist() == [test.value, *test.null]
    features = et.window_features([SERIES, SERIES], 50, window=4)
    assert_allclose(features.to_frame().loc[1], features[features.recording == 1].values)
    back = et.backtest(et.train_forecaster(SERIES[:300], 3, models=et.ridge(), seed=0), SERIES, 3)
    assert_allclose(np.sqrt((back.to_frame()["error"] ** 2).groupby("step").mean()), back.rmse)
    reading = et.embedding_delay(SERIES)
    assert list(reading.to_frame().reset_index()) == list(reading.curves)
