import io
import struct

import numpy as np
import pytest
from scipy.signal import lfilter

from entool.series.forecast.seen import end_of_seen, marks_of

pytestmark = pytest.mark.filterwarnings("error")


def glucose(rng, n):
    return 130 + lfilter([1], [1, -1.6, 0.63], rng.normal(0, 2, n))


KINDS = {
    "glucose": glucose,
    "integer glucose": lambda rng, n: glucose(rng, n).round(),
    "counts": lambda rng, n: rng.poisson(3, n),
    "sparse counts": lambda rng, n: rng.poisson(0.1, n),
    "0/1": lambda rng, n: rng.integers(0, 2, n),
    "flat stretches": lambda rng, n: np.where(np.arange(n) % 200 < 120, 0, rng.normal(size=n)),
    "rounded season": lambda rng, n: (5 * np.sin(np.arange(n) * np.pi / 6) + rng.normal(0, 0.3, n)).round(),
    "clock and events": lambda rng, n: np.c_[np.arange(n) % 24, rng.poisson(0.1, n)],
    "two channels": lambda rng, n: np.c_[glucose(rng, n), rng.poisson(0.02, n)],
}


def table(values):
    values = np.array(values, dtype=float)
    return values[:, None] if values.ndim == 1 else values


def draw(kind, seed, n=2000):
    return table(KINDS[kind](np.random.default_rng(seed), n))


def end(pieces, values):
    return end_of_seen(marks_of([table(piece) for piece in pieces]), table(values))


@pytest.mark.parametrize("kind", KINDS)
def test_pieces_are_found_anywhere_in_any_order(kind):
    for seed in range(5):
        x = draw(kind, seed)
        first, second = np.random.default_rng(seed).integers([0, 800], [200, 1300])
        pieces = [x[first : first + 500], x[second : second + 600], draw(kind, 100 + seed)]
        assert end(pieces, x) == end(pieces[::-1], x) == second + 600


@pytest.mark.parametrize("kind", KINDS)
def test_a_series_may_start_or_end_inside_a_piece(kind):
    x = draw(kind, 0)
    assert end([x[300:1500]], x[1000:]) == 500
    assert end([x[300:1500]], x[:900]) == 900
    assert end([x[300:1500]], x[600:1200]) == 600
    assert end([x[300:1500]], x[1500:]) == 0


@pytest.mark.parametrize("kind", KINDS)
def test_new_recordings_are_not_claimed(kind):
    marks = marks_of([draw(kind, seed, 400) for seed in range(30)])
    assert [end_of_seen(marks, draw(kind, seed)) for seed in range(100, 120)] == [0] * 20


@pytest.mark.parametrize("kind, share", [("glucose", 0.3), ("integer glucose", 0.1), ("sparse counts", 0.02)])
@pytest.mark.parametrize("edit", [np.nan, 0.0])
def test_edits_on_either_side_are_survived(kind, share, edit):
    x = draw(kind, 0)
    edited = np.where(np.random.default_rng(1).random(x.shape) < share, edit, x)
    assert end([x[100:900]], edited) == end([edited[100:900]], x) == 900


@pytest.mark.parametrize("form", ["%.18e", "%.6g", "%.3f"])
def test_round_trips(form):
    x, file = draw("glucose", 0), io.StringIO()
    np.savetxt(file, x, form)
    assert end([x[100:700]], np.loadtxt(io.StringIO(file.getvalue()))) == 700
    assert end([x[100:700]], x.astype(np.float32)) == 700


@pytest.mark.parametrize("period", [2.5, 7, 12, 50, 6 * np.pi])
def test_a_periodic_piece_lies_as_early_as_it_can(period):
    x = np.sin(2 * np.pi * np.arange(3000) / period)
    assert end([x[:200]], x[:300]) == end([x[:200]], x) == 200
    assert end([x[:200]], x[:150]) == 150
    assert end([x[:200], x[200:400]], x) == 400
    x[[3, 90]] = np.nan, 5
    assert end([np.sin(2 * np.pi * np.arange(200) / period)], x) == 200


def test_ramps():
    assert end([np.arange(60)], np.arange(100)) == 60
    assert end([np.arange(20, 80)], np.arange(100)) == 80
    assert end([np.arange(60)], np.arange(60, 160)) == 0


def test_one_of_many_patients_in_a_long_series():
    patients = [draw("integer glucose", seed, 200) for seed in range(200)]
    long = draw("integer glucose", 999, 200_000)
    marks = marks_of(patients)
    assert end_of_seen(marks, long) == 0
    long[150_001:150_201] = patients[77]
    assert end_of_seen(marks, long) == 150_201


def test_saved_hashes_equal_those_of_plain_integer_arithmetic():
    def mixed(word):
        for shift, factor in [(30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)]:
            word %= 2**64
            word = (word ^ word >> shift) * factor
        return word

    x = [3.0, -41.0, 59.0, 265.0]
    a, b, c, d = (mixed(1 + int.from_bytes(struct.pack(">d", 4 * value), "big")) for value in x)
    marks = marks_of([table(x)])
    assert marks["grid"].tolist() == [1 / 4]
    assert marks["hashes"].tolist() == [mixed(3 * mixed(3 * a + b) + mixed(3 * c + d)) % 2**16]


def test_marks_are_small():
    assert sum(part.nbytes for part in marks_of([draw("glucose", 0, 100_000)]).values()) < 1200


@pytest.mark.parametrize("odd", [[], [1], [np.nan] * 50, [3] * 500, [1e308, -1e308, np.inf] * 20])
def test_recordings_that_tell_nothing(odd):
    x = draw("glucose", 0)
    assert end([odd], odd) == end([odd], x) == end([x], odd) == 0
    assert end([odd, x[:300], odd], x) == 300
