"""The link, the temperature and the calibration slope against simulation and general optimizers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit, logit, softmax

from entool.numerics.calibration import TEMPERATURE_PRIOR, fit_link, fit_temperature, linked, own_temperatures, tempered
from entool.numerics.scores import calibration_slope

ROWS = 20_000


def drawn(p, rng):
    return np.eye(p.shape[1])[(rng.random((len(p), 1)) > p.cumsum(axis=1)[:, :-1]).sum(axis=1)]


def logistic_regression(x, positive, weights):
    """The intercept and the slope, by a general optimizer."""

    def loss(theta):
        z = theta[0] + theta[1] * x
        return weights @ (np.logaddexp(0, z) - positive * z) / weights.sum()

    return minimize(loss, [0.0, 1.0], method="Nelder-Mead", options={"xatol": 1e-9, "fatol": 1e-15}).x


def test_the_link_of_two_classes_is_a_logistic_regression():
    rng = np.random.default_rng(0)
    scores, weights = rng.normal(0.3, 0.3, ROWS), rng.uniform(0.1, 3, ROWS)
    positive = rng.random(ROWS) < expit(5 * scores - 2 + weights / 3)
    link = fit_link(scores[:, None], np.c_[~positive, positive].astype(float), weights)
    intercept, slope = logistic_regression(scores, positive, weights)
    assert_allclose(linked(link, scores[:, None])[:, 1], expit(intercept + slope * scores), atol=3e-4)


@pytest.mark.parametrize("logs", [False, True])
def test_the_link_finds_the_slope_and_offsets_that_drew_the_labels(logs):
    rng, offsets = np.random.default_rng(1), np.array([0.5, 0.0, -1.0, 0.5])
    outputs = rng.dirichlet(np.ones(4), ROWS)
    slope = 0.4 if logs else 6.0
    truth = softmax(slope * (np.log(outputs) if logs else outputs) + offsets, axis=1)
    link = fit_link(outputs, drawn(truth, rng), np.ones(ROWS), logs)
    assert link["slope"] == pytest.approx(slope, rel=0.05)
    assert_allclose(linked(link, outputs), truth, atol=0.02)


def test_scores_that_point_the_wrong_way_or_are_missing_give_the_frequencies():
    y = np.eye(2)[(np.arange(1000) % 4 == 0).astype(int)]
    for scores in (y[:, :1], np.full((1000, 1), np.nan)):
        assert_allclose(linked(fit_link(scores, y, np.ones(1000)), y[:2, :1]), [[0.75, 0.25]] * 2, atol=1e-3)


def test_a_perfect_separation_of_few_rows_is_not_taken_for_certainty():
    y = np.eye(2)[np.arange(10) % 2]
    p = linked(fit_link(y[:, 1:], y, np.ones(10)), np.ones((1, 1)))
    assert p[0, 1] == pytest.approx(10.5 / 11, abs=0.005)


@pytest.mark.parametrize("truth", [0.5, 1.0, 2.5])
def test_the_temperature_undoes_a_known_distortion(truth):
    rng = np.random.default_rng(2)
    p = rng.dirichlet(np.ones(3), ROWS)
    distorted = p**truth / (p**truth).sum(axis=1, keepdims=True)
    found = fit_temperature(distorted[:, None], np.ones(1), drawn(p, rng), np.ones(ROWS))
    assert found == pytest.approx(truth, rel=0.04)
    assert_allclose(tempered(distorted, truth), p, atol=1e-5)


def test_the_temperature_of_a_weighted_mixture_is_the_best_on_a_grid():
    rng, shares = np.random.default_rng(3), np.array([0.7, 0.0, 0.3])
    outputs, weights = rng.dirichlet(np.ones(3), (60, 3)), rng.exponential(size=60)
    y = drawn(softmax(3 * np.log(outputs[:, 0]), axis=1), rng)

    def loss(temperature):
        p = shares @ softmax(np.log(outputs) / temperature, axis=2)
        prior = np.log(temperature) ** 2 / (2 * TEMPERATURE_PRIOR**2)
        return prior - weights @ np.log((p * y).sum(axis=1)) / weights.mean()

    best = min(np.geomspace(0.2, 5, 1000), key=loss)
    assert best < 0.7 and fit_temperature(outputs, shares, y, weights) == pytest.approx(best, rel=0.01)


@pytest.mark.parametrize("truth", [-0.5, 0.4, 1.0, 2.0])
def test_the_calibration_slope_is_that_of_a_logistic_regression_for_each_weighting(truth):
    rng = np.random.default_rng(4)
    p = expit(rng.normal(-1, 1.5, 3000))
    positive = (rng.random(3000) < expit(0.3 + truth * logit(p))).astype(float)
    weights = np.vstack([np.ones(3000), rng.exponential(size=3000), rng.poisson(size=3000)])
    found = calibration_slope(p, positive, weights / weights.sum(axis=1, keepdims=True), np.zeros(3000, int))
    assert_allclose(found, [logistic_regression(logit(p), positive, one)[1] for one in weights], rtol=1e-5)
    assert found[0] == pytest.approx(truth, abs=0.15)


def test_the_calibration_slope_is_nan_where_the_classes_do_not_overlap():
    p, positive = np.array([0.1, 0.3, 0.5, 0.7, 0.9]), np.array([0.0, 1, 0, 1, 1])
    found = calibration_slope(
        p, positive, np.array([[1, 1, 1, 1, 1], [1, 0, 1, 1, 2], [0, 2, 0, 2, 1]]) / 5, np.zeros(5, int)
    )
    assert np.isnan(found).tolist() == [False, True, True]


@pytest.mark.parametrize("rows", [5, 60, 2000])
def test_own_temperatures_are_those_of_each_member_alone(rows):
    rng = np.random.default_rng(rows)
    p, weights = rng.dirichlet(np.full(3, 0.5), rows), rng.uniform(0.5, 2, rows)
    indicators = rng.multinomial(1, p).astype(float)
    outputs = np.stack([*(tempered(p, distortion) for distortion in (0.1, 0.5, 1, 3, 20)), indicators, p[::-1]], axis=1)
    expected = [fit_temperature(outputs, alone, indicators, weights) for alone in np.eye(7)]
    assert_allclose(own_temperatures(outputs, indicators, weights), expected, rtol=0.03)
