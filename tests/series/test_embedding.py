import numpy as np
import pytest

import entool as et


def test_vectors_are_those_of_a_plain_loop():
    rng = np.random.default_rng(0)
    for _ in range(30):
        dim, delay, channels = rng.integers(1, 4, size=3)
        recordings = [rng.normal(size=(length, channels)) for length in (40, 2, 25)]
        recordings[0][rng.integers(40), 0] = np.nan
        span = (dim - 1) * delay + 1
        windows = [part[at : at + span] for part in recordings for at in range(len(part) - span + 1)]
        expected = [window[::delay].ravel() for window in windows if not np.isnan(window).any()]
        np.testing.assert_array_equal(et.embed(recordings, dim, delay), expected)


def test_the_result_is_the_callers_own():
    series = np.arange(5.0)
    et.embed(series, 1)[:] = 0
    assert series[4] == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1, 2, 3], 3, 2), "need 5 samples"),
        (([1, np.nan, 3], 2), "without a NaN"),
        (([1, 2, 3], 10**30), "longer series"),
        (([1, 2, 3], 0), "at least 1"),
        ((np.zeros(100_000), 50_000), "GiB"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        et.embed(*arguments)
