import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import entool as et
from entool.series.anomalies.score import step_scores

pytestmark = pytest.mark.filterwarnings("error")


def wave(length=2000, seed=0):
    return np.sin(2 * np.pi * np.arange(length) / 40) + 0.05 * np.random.default_rng(seed).normal(size=length)


def with_bumps(*places):
    series = wave()
    for place in places:
        series[place - 10 : place + 11] += np.hanning(21)
    return series


@pytest.mark.parametrize("normalize", ["mean", "zscore", "none"])
@pytest.mark.parametrize("reference", [None, wave(500, 1)], ids=["self", "reference"])
def test_the_peak_is_centred_on_the_anomaly(normalize, reference):
    scores = et.anomaly_score(with_bumps(1200), 40, reference, normalize=normalize)
    assert scores.shape == (2000,) and abs(np.nanargmax(scores) - 1200) <= 4 and np.isfinite(scores).all()


@pytest.mark.parametrize(("count", "window"), [(1, 5), (20, 5), (21, 5), (23, 4), (3, 9)])
def test_a_step_gets_the_mean_of_its_windows(count, window):
    distances = np.random.default_rng(0).random(count)
    distances[1:2], distances[8:14] = 1e40, np.nan
    expected = [pd.Series(distances[max(at - window + 1, 0) : at + 1]).mean() for at in range(count + window - 1)]
    assert_allclose(step_scores(distances, window), expected, rtol=1e-14)


def test_what_each_normalization_ignores():
    def score(series, normalize):
        return et.anomaly_score(series, 40, wave(seed=1), normalize=normalize).mean()

    assert score(3 * wave() + 5, "zscore") == pytest.approx(score(wave(), "zscore"))
    assert score(wave() + 5, "mean") == pytest.approx(score(wave(), "mean"))
    assert score(3 * wave(), "mean") == pytest.approx(2, rel=0.05)
    assert score(wave() + 5, "none") == pytest.approx(5 * np.sqrt(2), rel=0.05)


def test_twins_hide_each_other_unless_there_is_a_reference():
    twins = with_bumps(400, 1200)
    assert et.anomaly_score(twins, 40)[1200] < et.anomaly_score(with_bumps(1200), 40)[1200] / 3
    scores = et.anomaly_score(twins, 40, wave(seed=1))
    assert scores[[400, 1200]].min() > 3 * np.median(scores)


@pytest.mark.parametrize("normalize", ["mean", "zscore", "none"])
@pytest.mark.parametrize("channels", [1, 2])
def test_a_lead_that_fell_off_scores_high_throughout(normalize, channels):
    series = np.column_stack([wave(seed=seed) for seed in range(channels)])
    series[800:1300, 0] = 0.2
    scores = et.anomaly_score(series, 40, normalize=normalize)
    assert scores[800:1300].min() > 2 * scores[:700].max()


@pytest.mark.parametrize("normalize", ["mean", "zscore", "none"])
def test_flat_is_normal_where_it_is_the_rule(normalize):
    assert not et.anomaly_score(np.full(200, 0.1), 10, normalize=normalize).any()
    pulses = (np.arange(1000) % 100 == 50).astype(float)
    assert et.anomaly_score(pulses, 10, normalize=normalize).max() < 1e-6
    assert et.anomaly_score(np.column_stack([with_bumps(1200), np.ones(2000)]), 40).argmax() in range(1195, 1206)


@pytest.mark.parametrize("normalize", ["mean", "zscore", "none"])
def test_units_offsets_and_threads_change_nothing(normalize):
    series = np.column_stack([with_bumps(700), wave(seed=1)])
    scores = et.anomaly_score(series, 40, normalize=normalize, n_jobs=1)
    assert_array_equal(et.anomaly_score(series, 40, normalize=normalize, n_jobs=3), scores)
    for other in series * [1e-200, 1e90], series + [1e9, -1e6]:
        assert_allclose(et.anomaly_score(other, 40, normalize=normalize), scores, rtol=1e-5)


def test_channels_that_fall_out_of_step_are_found():
    series = np.column_stack([wave(), wave(seed=1)])
    series[1000:1200, 1] *= -1
    scores = et.anomaly_score(series, 40, np.column_stack([wave(seed=2), wave(seed=3)]))
    assert scores[1100] > 5 * np.median(scores)


def test_frames_are_matched_by_name():
    frame = pd.DataFrame({"a": with_bumps(700), "b": wave(seed=1) ** 2}, pd.date_range("2020", periods=2000, freq="s"))
    normal = frame[:500]
    expected = et.anomaly_score(frame.to_numpy(), 40, normal.to_numpy())
    assert_array_equal(et.anomaly_score(frame, 40, normal[["b", "a"]].assign(note="x")), expected)
    assert_array_equal(et.anomaly_score(frame["a"], 40, normal), et.anomaly_score(list(frame["a"]), 40, normal["a"]))
    with pytest.raises(ValueError, match="reference lacks the channels.*b"):
        et.anomaly_score(frame, 40, normal[["a"]])


def test_no_window_spans_two_stretches_of_the_reference():
    series = np.random.default_rng(0).normal(size=400)
    scores = et.anomaly_score(series, 40, [series[:200], series[200:]])
    assert scores[200] > 0.5 and scores[:160].max() < 1e-6 and scores[240:].max() < 1e-6
    with pytest.warns(et.EntoolWarning, match="1 of the 3 stretches"):
        assert_array_equal(et.anomaly_score(series, 40, [series[:200], series[:9], series[200:]]), scores)


def test_only_missing_steps_lack_a_score():
    series = with_bumps(1200)
    series[300:400] = series[15::30] = np.nan
    before = series.copy()
    scores = et.anomaly_score(series, 40)
    assert_array_equal(np.isnan(scores), np.isnan(series))
    assert_array_equal(series, before)
    assert abs(np.nanargmax(scores) - 1200) <= 4


def test_steps_between_close_gaps_are_reported():
    series = wave()
    series[:900][np.arange(900) % 30 >= 25] = np.nan
    with pytest.warns(et.EntoolWarning, match="41% of the known steps.*fill_gaps"):
        scores = et.anomaly_score(series, 40)
    assert np.isnan(scores[:900]).all() and np.isfinite(scores[900:]).all()


@pytest.mark.parametrize("window", [0.8, 2, -5, "2s", None, True, np.nan, np.timedelta64(5, "s"), pd.Timedelta("5s")])
def test_a_window_in_seconds_is_explained(window):
    with pytest.raises((TypeError, ValueError), match="window must be.*sampling rate"):
        et.anomaly_score(wave(), window)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (lambda: (wave(100), 40), "needs 120.*or a reference"),
        (lambda: (wave(30), 40, wave()), "needs 40"),
        (lambda: (wave(), 40, wave(39)), "reference has at most 39 samples"),
        (lambda: (wave(), 40, np.ones((100, 2))), "reference has 2 channels"),
        (lambda: (wave(), 40, [wave(), np.ones((100, 2))]), "stretch 1 of reference has 2 channels"),
        (lambda: (wave(), 40, np.full(100, np.nan)), "reference has no 40 samples in a row"),
        (lambda: (np.r_[wave(50), np.full(100, np.nan)], 40), "no two separate stretches"),
        (lambda: (pd.DataFrame({"a": wave(), "b": np.nan}), 40), "Channel 'b' of series has no values"),
        (lambda: ([wave(), wave()], 40), "one recording"),
        (lambda: (np.r_[wave(), np.inf], 40), "must be finite"),
        (lambda: (np.r_[1e-60 * wave(), 1e60], 40), "Mark faulty values"),
        (lambda: (np.zeros(4_500_000), 40), "limit is 1e\\+13"),
    ],
)
def test_refusals_name_their_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        et.anomaly_score(*arguments())


def test_an_unknown_normalization_is_refused():
    with pytest.raises(ValueError, match="zscore"):
        et.anomaly_score(wave(), 40, normalize="z-score")


def test_a_reference_in_other_units_warns():
    series = np.sin(np.arange(500) / 4)
    with pytest.warns(et.EntoolWarning, match="0.001 times as much"):
        et.anomaly_score(series / 1000, 25, series)
