import numpy as np
import pytest
from scipy.signal import lfilter

from entool.series.typing_errors import typing_errors, usual_values

pytestmark = pytest.mark.filterwarnings("error")

T = np.arange(240)


def temperature(rng):
    return (37 + 0.5 * np.sin(T * np.pi / 12) + rng.normal(0, 0.05, 240)).round(1)


def glucose(rng):
    return (130 + lfilter([1], [1, -1.6, 0.63], rng.normal(0, 2, 240))).round()


def monthly(rng):
    return rng.poisson((60 + 0.5 * T[:60]) * (1 + 0.4 * np.cos(T[:60] * np.pi / 6))).astype(float)


def doubled(value, place):
    text = f"{value:.1f}"
    return float(text[: place + 1] + text[place:])


SLIPS = {
    "times ten": lambda value: value * 10,
    "times a hundred": lambda value: value * 100,
    "a tenth": lambda value: value / 10,
    "first digit twice": lambda value: doubled(value, 0),
    "second digit twice": lambda value: doubled(value, 1),
    "999": lambda _: 999,
    "-999": lambda _: -999,
    "9999": lambda _: 9999,
}

CLEAN = {
    "R peaks": lambda rng: rng.normal(0.05, 0.03, 240) + (T % 30 == 7) * rng.normal(1, 0.1, 240),
    "two beats": lambda rng: rng.normal(rng.uniform(-0.3, 0.05), 0.03, 60) + (T[:60] % 30 == 7),
    "beats of ten times the baseline": lambda rng: rng.normal(0.1, 0.01, 90) + (T[:90] % 30 == 7),
    "spike train": lambda rng: rng.normal(1, 0.02, 240) + 9 * (T % 20 == 3),
    "level shift": lambda rng: temperature(rng) * np.where(rng.integers(2, 238) > T, 1, 10),
    "outbreak": lambda rng: rng.poisson(20 + 2000 * np.exp(-np.abs(T - rng.integers(240)))),
    "sparse counts": lambda rng: rng.negative_binomial(0.1, 0.1, 240),
    "rainfall": lambda rng: (rng.lognormal(1, 1.5, 240) * (rng.random(240) < 0.2)).round(1),
    "Cauchy": lambda rng: rng.standard_cauchy(240),
    "lognormal": lambda rng: rng.lognormal(0, 1, 240),
    "two Decembers": lambda rng: rng.poisson(np.where(T[:30] % 12 == 11, rng.uniform(200, 1200), 100)),
    "holidays": lambda rng: rng.poisson(np.where(np.isin(T, [50, 170]), rng.uniform(0, 200), 400)),
    "near 999": lambda rng: rng.poisson(999, 240),
    "constant": lambda rng: np.full(240, 999),
    "one dose": lambda rng: np.where(rng.integers(240) == T, 50, 5),
    "0/1": lambda rng: rng.random(240) < 0.01,
}


def column(values):
    return np.array(values, dtype=float)[:, None]


def flagged(values, training=None):
    usual = None if training is None else usual_values([column(training)])
    return np.flatnonzero(typing_errors([column(values)], usual)[0]).tolist()


@pytest.mark.parametrize("slip", SLIPS)
@pytest.mark.parametrize("series, least", [(temperature, 30), (glucose, 28), (monthly, 20)])
def test_planted_errors_are_found_and_nothing_else(series, least, slip):
    rng, found = np.random.default_rng(0), np.zeros(2)
    for trial in range(30):
        x = series(rng)
        rows = sorted(rng.choice(np.arange(2, len(x), 3), 1 + trial % 3, replace=False).tolist())
        x[rows] = [SLIPS[slip](value) for value in x[rows]]
        for mode, result in enumerate([flagged(x), flagged(x, series(rng))]):
            assert set(result) <= set(rows)
            found[mode] += len(result) / len(rows)
    assert found.min() >= least


@pytest.mark.parametrize("slip", SLIPS)
@pytest.mark.parametrize("rows", [[0], [1], [238], [239], [0, 239], [99], [102], [50, 52], [40, 120, 200]])
def test_at_the_ends_and_beside_gaps(slip, rows):
    training = temperature(np.random.default_rng(0))
    x = temperature(np.random.default_rng(1))
    x[100:102] = np.nan
    x[rows] = [SLIPS[slip](value) for value in x[rows]]
    assert flagged(x) == flagged(x, training) == rows


def test_a_channel_that_crosses_zero():
    clean = 15 * np.sin(T / 20) + np.random.default_rng(0).normal(0, 0.5, 240)
    x = clean.copy()
    x[[30, 95, 125]] = 10 * x[30], 10 * x[95], 999
    assert flagged(x) == flagged(x, clean) == [30, 95, 125]


def test_two_slips_in_a_row_are_found_in_hindsight():
    clean = temperature(np.random.default_rng(0))
    assert flagged(np.where(np.isin(T, [50, 51, 170]), 10 * clean, clean)) == [50, 51, 170]
    assert flagged(np.where(T >= 238, 10 * clean, clean)) == []


def test_a_run_of_codes():
    clean = glucose(np.random.default_rng(0))
    x = np.where((T >= 20) & (T < 26), -999, clean)
    assert flagged(x) == flagged(x, clean) == list(range(20, 26))


@pytest.mark.parametrize("kind", CLEAN)
def test_real_spikes_are_left_alone(kind):
    rng = np.random.default_rng(0)
    for _ in range(40):
        x = CLEAN[kind](rng)
        assert flagged(x) == flagged(CLEAN[kind](rng), x) == []


@pytest.mark.parametrize("factor", [0.1, 0.5, 3, 10, 30])
def test_a_shift_costs_two_rows_and_another_patient_none(factor):
    training, x = (temperature(np.random.default_rng(seed)) for seed in (0, 1))
    slip_like = factor in (0.1, 10)
    assert flagged(x * factor, training) == []
    assert flagged(np.where(T < 100, x, x * factor), training) == ([100, 101] if slip_like else [])


@pytest.mark.parametrize("growth", [1.5, 2.2, 3.2, 4.5])
def test_a_first_outbreak_is_left_alone(growth):
    rng = np.random.default_rng(0)
    x = rng.poisson(100 * growth ** np.maximum(T[:30] - 24, 0))
    assert flagged(x) == flagged(x, rng.poisson(100, 240)) == []


def test_nothing_looks_ahead():
    rng = np.random.default_rng(0)
    training = glucose(rng)
    x = glucose(rng) * rng.choice([1, 10, 0.1, np.nan], 240, p=[0.7, 0.1, 0.1, 0.1])
    x[rng.integers(0, 240, 10)] = 999
    whole = flagged(x, training)
    assert len(whole) > 20
    for length in range(240):
        assert flagged(x[:length], training) == [row for row in whole if row < length]


def test_recordings_and_channels_are_kept_apart():
    rng = np.random.default_rng(0)
    recordings = [np.c_[temperature(rng) * scale, glucose(rng)] for scale in (1, 10, 1)]
    usual = usual_values(recordings)
    assert {part.shape for part in usual.values()} == {(2,)}
    recordings[1][239, 1] *= 10
    for given in (None, usual):
        assert np.argwhere(typing_errors(recordings, given)).tolist() == [[1, 239, 1]]


@pytest.mark.parametrize("odd", [[], [37], [np.nan] * 30, [0] * 30, [1e308, -1e308, 1e-320, np.inf] * 9])
def test_degenerate_recordings(odd):
    x = temperature(np.random.default_rng(0))
    assert flagged(odd) == flagged(odd, odd) == flagged(x, odd) == flagged(odd, x) == []


def test_a_smooth_channel_may_hold_many_slips():
    x, rows = temperature(np.random.default_rng(0)), [10, 33, 47, 90, 101, 150, 222]
    x[rows] *= 10
    assert flagged(x) == rows
