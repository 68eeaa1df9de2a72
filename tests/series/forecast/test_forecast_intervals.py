import numpy as np
import pytest
from scipy.signal import lfilter

import entool as et

WALK = np.random.default_rng(0).normal(size=6000).cumsum()


@pytest.mark.parametrize("level", [0.5, 0.9, 0.9999])
def test_intervals_of_a_random_walk_follow_the_square_root(level):
    from scipy.stats import norm

    low, high = et.forecast_interval(et.train_forecaster(WALK, 5, models=et.ridge(), dim=2, seed=0), 100, level=level)
    np.testing.assert_allclose((high - low) / 2, norm.ppf(0.5 + level / 2) * np.sqrt(np.arange(1, 101)), rtol=0.3)


def test_intervals_cover_a_noisy_rhythm_also_past_the_horizon():
    series = np.sin(np.arange(2000) / 2) + 0.3 * np.diff(WALK[:2001])
    model = et.train_forecaster(series[:1000], 5, models=et.ridge(), seed=0)
    low, high = et.forecast_interval(model, 30)
    np.testing.assert_allclose((low + high) / 2, et.forecast(model, 30))
    covered = et.backtest(model, series, 30).coverage
    assert 0.85 < covered[:5].mean() < 0.95
    assert 0.85 < covered[5:].mean() < 0.95


def test_intervals_follow_calm_and_rough_stretches():
    rough = np.arange(6000) // 100 % 3 == 0
    series = lfilter([1], [1, -1.5, 0.55], np.random.default_rng(0).normal(size=6000) * np.where(rough, 4, 1))
    result = et.backtest(et.train_forecaster(series[:3000], 6, models=et.ridge(), seed=0), series, 6)
    inside, widths = (result.low <= result.truth) & (result.truth <= result.high), result.high - result.low
    settled = result.origins % 100 // 30 == 2  # well after a change, and before the next
    calm, wild = settled & ~rough[result.origins], settled & rough[result.origins]
    assert widths[wild].mean() > 2.5 * widths[calm].mean()
    assert inside[wild].mean() > 0.83
    assert inside[calm].mean() < 0.98


def test_intervals_know_a_hard_moment_from_similar_histories():
    """The value after a marker in another channel is ten times as uncertain. Recent errors say nothing of that."""
    rng = np.random.default_rng(0)
    marked = rng.random(4000) < 0.1
    table = np.column_stack([rng.normal(0, np.where(np.roll(marked, 1), 10, 1)), marked])
    result = et.backtest(et.train_forecaster(table[:2500], 1, target=0, models=et.ridge(), dim=2, seed=0), table, 1)
    inside, hard = ((result.low <= result.truth) & (result.truth <= result.high)).ravel(), marked[result.origins - 1]
    assert inside[hard].mean() > 0.75  # one width for all would hold under a quarter
    assert inside[~hard].mean() < 0.94


def test_intervals_of_short_seasonal_counts_cover():
    time, inside = np.arange(60), []
    for seed in range(12):
        counts = np.random.default_rng(seed).poisson((50 + time / 2) * (1 + 0.4 * np.cos(np.pi * time / 6)))
        low, high = et.forecast_interval(et.train_forecaster(counts[:48], 12, period=12, seed=0), 12)
        inside.append((low <= counts[48:]) & (counts[48:] <= high))
    assert 0.84 < np.mean(inside) < 0.97


def test_counts_get_no_negative_forecast_or_bound():
    counts = np.random.default_rng(0).poisson(0.2 + 80 * np.exp(3 * (np.cos(2 * np.pi * np.arange(156) / 52) - 1)))
    model = et.train_forecaster(counts, 26, seed=0)
    assert et.forecast_interval(model, 104)[0].min() == 0
    assert min(et.forecast(member, 104, counts).min() for member in model.members) >= 0


def test_a_negative_history_lifts_the_floor():
    model = et.train_forecaster(np.arange(60.0)[::-1], 3, seed=0)
    np.testing.assert_allclose(et.forecast(model, 3), 0)
    np.testing.assert_allclose(et.forecast(model, 3, -np.arange(60.0)), [-60, -61, -62], atol=1e-3)
