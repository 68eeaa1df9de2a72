from pathlib import Path

import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist

import entool as et
from entool.series.dynamics import invariants

GOLDEN = scipy.io.loadmat(Path(__file__).parents[2] / "goldens/timeseries.mat", squeeze_me=True)
VECTORS = et.embed(GOLDEN["series"], 5)
PLANE = np.ascontiguousarray(VECTORS[:, :2])
QUERIES = GOLDEN["query_index"].astype(int) - 1
AROUND = np.c_[QUERIES - 5, QUERIES + 5]
FROM_HERE_ON = np.c_[QUERIES - 5, np.full(len(QUERIES), len(PLANE))]
HENON = et.simulate("henon", 4000)[:, 0]
NOISE = np.random.default_rng(0).normal(size=2000)


@pytest.fixture(scope="module")
def lorenz():
    return et.simulate("lorenz", 6000)[:, 0]


@pytest.mark.parametrize("k", [1, 3])
def test_cao_matches_the_golden(k):
    means = invariants.cao_means(VECTORS, QUERIES, k, np.c_[QUERIES, QUERIES])
    assert_allclose(means, [GOLDEN[f"cao_k{k}_E"], GOLDEN[f"cao_k{k}_Estar"]])


@pytest.mark.parametrize(("short", "norm"), [("eucl", "euclidean"), ("max", "maximum")])
@pytest.mark.parametrize(("which", "windows"), [("all", AROUND), ("earlier", FROM_HERE_ON)])
def test_pair_counts_match_the_golden(short, norm, which, windows):
    counts, pairs = invariants.close_pairs(PLANE, QUERIES, GOLDEN["corrsum_radii"], windows, norm)
    assert pairs == GOLDEN[f"corrsum_{short}_{which}_pairs"]
    assert_allclose(counts / pairs, GOLDEN[f"corrsum_{short}_{which}"])


def test_takens_and_the_separations_match_the_golden():
    assert invariants.takens_estimate(PLANE, QUERIES, 0.15, FROM_HERE_ON)[0] == pytest.approx(GOLDEN["takens"])
    assert_allclose(invariants.log_separations(PLANE, QUERIES, 10, 2, AROUND)[0] / np.log(2), GOLDEN["largelyap"])


@pytest.mark.parametrize(("norm", "metric"), [("euclidean",) * 2, ("maximum", "chebyshev"), ("manhattan", "cityblock")])
def test_the_correlation_sum_counts_strictly_closer_pairs(norm, metric):
    points, radii = np.random.default_rng(1).integers(0, 9, (200, 2)), np.array([5, 1, 2.5, 2])
    expected = (pdist(points, metric)[:, None] < radii).mean(axis=0)
    assert_allclose(et.correlation_sum(points, radii, exclude=0, norm=norm), expected)


@pytest.mark.parametrize("unit", [1, 1e-200, 1e90])
def test_known_values_of_the_henon_map(unit):
    series = HENON * unit
    assert et.embedding_delay(series).value == 1
    assert et.embedding_dimension(series).value == 2
    assert et.lyapunov_exponent(series, 2).value == pytest.approx(0.42, abs=0.02)
    assert et.correlation_dimension(series, 2).value == pytest.approx(1.2, abs=0.05)
    assert et.takens_dimension(series, 2) == pytest.approx(1.2, abs=0.05)


def test_known_values_of_the_lorenz_flow(lorenz):
    delay = et.embedding_delay(lorenz).value
    assert 0.14 <= delay * 0.025 <= 0.25
    assert et.embedding_dimension(lorenz, delay).value in (3, 4)
    assert et.correlation_dimension(lorenz, 4, delay).value == pytest.approx(2.05, abs=0.12)
    assert et.lyapunov_exponent(lorenz, 4, delay, dt=0.025).value == pytest.approx(0.906, abs=0.15)


def test_the_tent_map_stretches_by_its_slope():
    result = et.lyapunov_exponent(et.simulate("tent", 2000, height=0.9), fit=(0, 3))
    assert result.value == pytest.approx(np.log(1.8), abs=0.01)
    assert "step 0 to step 3" in str(result)


def test_a_sine_is_a_curve_that_does_not_diverge():
    sine = np.sin(np.arange(3000) * 2 * np.pi / (40 + np.sqrt(0.02)))
    assert et.embedding_delay(sine + 0.2 * np.resize(NOISE, 3000)).value in range(8, 13)
    assert et.correlation_dimension(sine, 2, 10).value == pytest.approx(1, abs=0.1)
    assert abs(et.lyapunov_exponent(sine, 2, 10, fit=(0, 80)).value) < 1e-3


def test_noise_is_called_noise():
    assert et.embedding_delay(NOISE).value == 1
    with pytest.warns(et.EntoolWarning, match="noise"):
        et.embedding_dimension(NOISE)
    with pytest.warns(et.EntoolWarning, match="noise"):
        et.lyapunov_exponent(NOISE, 2)


def test_no_trajectory_runs_across_a_border():
    pieces = list(np.random.default_rng(2).permutation(HENON.reshape(-1, 10)))
    assert et.lyapunov_exponent(pieces, 2, fit=(1, 6)).value == pytest.approx(0.42, abs=0.03)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: et.embedding_delay(np.ones(500)), "constant"),
        (lambda: et.embedding_delay(np.full(500, np.nan)), "missing"),
        (lambda: et.embedding_delay(HENON[:20]), "longer"),
        (lambda: et.embedding_delay(np.c_[HENON, HENON]), "one at a time"),
        (lambda: et.embedding_dimension(HENON[:60]), "longer"),
        (lambda: et.embedding_dimension(np.arange(500) % 5), "recurs exactly"),
        (lambda: et.correlation_sum(HENON, [0, 1]), "positive"),
        (lambda: et.correlation_sum(HENON, 1, exclude=10**30), "exclude"),
        (lambda: et.correlation_dimension(np.arange(500) % 5), "scaling region"),
        (lambda: et.correlation_dimension(HENON, 2, radii=[1e-12, 1]), "larger radii"),
        (lambda: et.takens_dimension(HENON, 2, radius=1e-12), "larger radius"),
        (lambda: et.lyapunov_exponent(np.arange(500) % 5), "repeats"),
        (lambda: et.lyapunov_exponent(HENON, fit=(3, 3)), "last step"),
        (lambda: et.lyapunov_exponent(HENON, fit=3), "pair"),
    ],
)
def test_bad_requests_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
