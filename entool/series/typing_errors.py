"""Values that were mistyped: slipped decimals, doubled digits, and codes such as 999.

Size alone cannot tell these from R peaks or cloudbursts. So a value is an error only if a slip of the hand explains
it, and if the jump to it is far beyond every other jump in its channel.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

# 99 is left out: it is an ordinary saturation, pulse or temperature.
CODES = np.array([999, 999.9, 999.99, 9999, 9999.9, 99999, 999999], dtype=np.float32)
NEGATIVE_CODES = -np.append(CODES, np.array([99, 99.9, 99.99], dtype=np.float32))
SHIFTS = np.array([10, 100, 1000, 0.1, 0.01, 0.001])
CALENDAR_PERIODS = (4, 7, 12, 24, 52, 53, 365, 366)
PAST, BOTH_SIDES = np.array([-1, -2, -3, -4, -5]), np.array([-1, 1, -2, 2, -3, 3])  # nearest first

FAR = 4  # a factor; the mildest slip, 1199 for 199, is one of 6
FEWEST_VALUES = 12  # fewer say too little about the jumps that a channel makes
# With these four, hindsight flags under 0.2% of the M1, M3 and tourism series, and no thinned MIT-BIH ECG.
STEP_MARGIN = 4  # times the channel's largest step
RATIO_MARGIN = 2.5  # times its largest step in logarithms
LEAST_SLACK, MOST_SLACK = 0.2, 0.45  # in logarithms, between a repaired value and its neighbours
SAME_BEAT = 1.2  # the factor within which the heights of regular beats lie, and their intervals
SMOOTH = 0.06  # a step over the level. Poisson counts below 1,500 are rougher, and 5-minute glucose is smoother


class Usual(NamedTuple):
    """What one channel does when nothing is mistyped. All NaN, which fails every test, if too little is known."""

    low: float = np.nan
    level: float = np.nan
    high: float = np.nan
    step: float = np.nan  # nine changes in ten are smaller
    largest_step: float = np.nan
    log_step: float = np.nan  # the same two in logarithms, if all values are positive
    largest_log_step: float = np.nan
    whole: float = np.nan  # 1 if all values are whole numbers


@dataclass(frozen=True)
class Channel:
    """One channel of recordings laid end to end, without its missing values."""

    values: np.ndarray
    rows: np.ndarray
    owners: np.ndarray  # each value's recording

    def only(self, kept: np.ndarray) -> Channel:
        return Channel(self.values[kept], self.rows[kept], self.owners[kept])

    def take(self, at: np.ndarray, owners: np.ndarray) -> np.ndarray:
        """The values at these positions, and NaN where a position lies outside the given recording."""
        inside = np.clip(at, 0, len(self.values) - 1)
        return np.where((inside == at) & (self.owners[inside] == owners), self.values[inside], np.nan)


def typing_errors(recordings: Sequence[np.ndarray], usual: Mapping[str, np.ndarray] | None = None) -> list[np.ndarray]:
    """For each (time, channels) recording, a mask of its mistyped values.

    Without `usual`, a value is judged by its neighbours on both sides and by the rest of its channel. With the result
    of `usual_values`, it is judged by that and by the rows before it alone, except that the second row can clear the
    first.
    """
    lengths = [len(recording) for recording in recordings]
    if not lengths:
        return []
    wrong = np.zeros((sum(lengths), recordings[0].shape[1]), dtype=bool)
    with np.errstate(all="ignore"):  # ratios to zero and to absent neighbours fail their comparisons, as they should
        for at, channel in enumerate(_channels(recordings)):
            if usual is None:
                rows = _errors_in_hindsight(channel)
            else:
                rows = _errors_from_the_past(channel, Usual(*(usual[name][at] for name in Usual._fields)))
            wrong[rows, at] = True
    return np.split(wrong, np.cumsum(lengths)[:-1])


def usual_values(recordings: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    """A few numbers for each channel of recordings whose typing errors have been set to NaN."""
    with np.errstate(all="ignore"):
        table = np.array([_usual(channel) for channel in _channels(recordings)], dtype=float)
    return {name: table[:, at].copy() for at, name in enumerate(Usual._fields)}


def _channels(recordings: Sequence[np.ndarray]) -> list[Channel]:
    owners = np.repeat(np.arange(len(recordings)), [len(recording) for recording in recordings])
    rows = np.arange(len(owners))
    return [Channel(values, rows, owners).only(np.isfinite(values)) for values in np.concatenate(recordings).T]


def _usual(channel: Channel) -> Usual:
    values = channel.values
    moved = (np.diff(values) != 0) & (np.diff(channel.owners) == 0)
    if len(values) < FEWEST_VALUES or not moved.any():
        return Usual()
    low, level, high = np.quantile(values, [0, 0.5, 1])
    step, largest_step = np.quantile(np.abs(np.diff(values)[moved]), [0.9, 1])
    log_step = largest_log_step = np.nan
    if low > 0:
        log_step, largest_log_step = np.quantile(np.abs(np.diff(np.log(values))[moved]), [0.9, 1])
    return Usual(low, level, high, step, largest_step, log_step, largest_log_step, float(_is_whole(values).all()))


def _errors_from_the_past(channel: Channel, usual: Usual) -> np.ndarray:
    coded = _is_code(channel.values)
    codes, plain = channel.only(coded), channel.only(~coded)
    beside = _beside_codes(codes, plain)[:, :1]
    beside = np.where(np.isnan(beside), np.clip(codes.values, usual.low, usual.high)[:, None], beside)

    at = _leaps(plain)
    values, around = plain.values[at], plain.take(at[:, None] + PAST, plain.owners[at, None])
    # Another patient may well start far from the usual level, and the second row then agrees with the first.
    first = np.isnan(around[:, 0])
    repeated = np.abs(np.log(plain.take(at + 1, plain.owners[at]) / values)) < MOST_SLACK
    judged = ~first | (~repeated & ((values > FAR / 2 * usual.high) | (values < 2 / FAR * usual.low)))
    around = np.where(np.isnan(around), usual.level, around)
    slipped = judged & _breaks_a_calm(values, around) & _is_slip(values, around[:, :1], usual)
    slips = np.append(at[slipped], at[slipped & repeated] + 1)  # a slip made twice is still likelier than a new level
    return np.append(codes.rows[_is_stray_code(codes.values, beside, usual)], plain.rows[slips])


def _errors_in_hindsight(channel: Channel) -> np.ndarray:
    coded = _is_code(channel.values)
    codes, plain = channel.only(coded), channel.only(~coded)
    beside = _beside_codes(codes, plain)
    stray = np.ones(len(beside), dtype=bool)

    at, neighbours = _lone_values(plain)

    # Errors would hide each other, so all suspects are left out of what is usual. Each one that is cleared goes back
    # in and raises the bar for the others: one R peak that no slip explains clears them all.
    suspects = np.append(codes.rows, plain.rows[at])
    while len(suspects):
        usual = _usual(channel.only(~np.isin(channel.rows, suspects)))
        stray &= _is_stray_code(codes.values, beside, usual)
        slipped = _is_slip(plain.values[at], neighbours, usual)
        if slipped.all() and _is_a_habit(plain.rows[at], plain.values[at], len(plain.rows), usual):
            slipped[:] = False
        at, neighbours = at[slipped], neighbours[slipped]
        remaining = np.append(codes.rows[stray], plain.rows[at])
        if len(remaining) == len(suspects):
            break
        suspects = remaining
    return suspects


def _is_code(values: np.ndarray) -> np.ndarray:
    return np.isin(values.astype(np.float32), np.append(CODES, NEGATIVE_CODES))


def _beside_codes(codes: Channel, plain: Channel) -> np.ndarray:
    """(codes, 2): the nearest values before and after that are not codes themselves."""
    if not len(plain.rows):
        return np.full((len(codes.rows), 2), np.nan)
    return plain.take(np.searchsorted(plain.rows, codes.rows)[:, None] + np.array([-1, 0]), codes.owners[:, None])


def _is_stray_code(values: np.ndarray, beside: np.ndarray, usual: Usual) -> np.ndarray:
    """Whether each is out of place, for 999 is an ordinary value among others near 1,000."""
    jump = np.fmin.reduce(np.abs(values[:, None] - beside), axis=1)
    large = (jump > STEP_MARGIN * usual.largest_step) & (jump > np.abs(values) / 2)
    large_ratio = _log_jump(values, beside) > max(np.log(FAR), RATIO_MARGIN * usual.largest_log_step)
    wrong_sign = (values < 0) & (usual.low >= 0) & (np.fmin.reduce(beside, axis=1) >= 0)
    return large | (large_ratio & (usual.low > 0)) | wrong_sign


def _leaps(channel: Channel) -> np.ndarray:
    """The positions that open a recording or lie far from the value before. Only these need a closer look."""
    leaps = np.ones(len(channel.values), dtype=bool)
    leaps[1:] = _is_far(channel.values[1:], channel.values[:-1]) | (np.diff(channel.owners) != 0)
    return np.flatnonzero(leaps & (channel.values != 0))


def _is_far(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    ratio = np.abs(values / others)
    return (ratio > FAR) | (ratio < 1 / FAR)


def _breaks_a_calm(values: np.ndarray, past: np.ndarray) -> np.ndarray:
    """Far from the last value, which was like half of those before it, and so no error, upstroke or zero crossing."""
    alike = np.abs(np.log(past[:, 1:] / past[:, :1])) < np.log(FAR / 2)
    return _is_far(values, past[:, 0]) & (alike.mean(axis=1) >= 0.5)


def _lone_values(channel: Channel) -> tuple[np.ndarray, np.ndarray]:
    """The positions of values that stand apart, singly or in twos, and the (positions, 2) values on either side."""
    leaps = _leaps(channel)
    chosen = np.zeros(len(channel.values) + 1, dtype=bool)
    chosen[leaps] = chosen[leaps + 1] = True
    at = np.flatnonzero(chosen[:-1] & (channel.values != 0))
    around = channel.take(at[:, None] + BOTH_SIDES, channel.owners[at, None])
    known = ~np.isnan(around)
    near = known & ~_is_far(channel.values[at, None], around)
    # A right value between two wrong ones is far from both, but near most of the others.
    single = ~near[:, :2].any(axis=1) & (2 * near.sum(axis=1) < known.sum(axis=1))
    # Two at an end of the recording may be a new level.
    paired = (near.sum(axis=1) == 1) & known[:, :4].all(axis=1)
    lone = single | paired
    return at[lone], np.where(near[:, :2], around[:, 2:4], around[:, :2])[lone]


def _is_slip(values: np.ndarray, beside: np.ndarray, usual: Usual) -> np.ndarray:
    """Whether each value jumps as nothing else in its channel does, and has a repair that fits the values beside it."""
    size = np.fmin.reduce(np.abs(beside), axis=1)
    by_ratio = (values > 0) & (_log_jump(values, beside) > RATIO_MARGIN * usual.largest_log_step)
    # Near zero any peak is ten times something, so the neighbours must stand clear of the noise.
    by_step = (np.abs(values) - size > STEP_MARGIN * usual.largest_step) & (size > 3 * usual.step)
    at = np.flatnonzero(by_ratio | by_step)

    low, high = (extreme.reduce(beside[at], axis=1, keepdims=True) for extreme in (np.fmin, np.fmax))
    repairs = _repairs(values[at])
    nearest = np.clip(repairs, low, high)
    slack = np.clip(2 * usual.log_step, LEAST_SLACK, MOST_SLACK)
    fits_roughly = (np.abs(np.log(repairs / nearest)) < slack).any(axis=1)
    fits_closely = (np.abs(repairs - nearest) < 1.5 * usual.step).any(axis=1)
    # A count that falls to a tenth may be a holiday, unless the channel is too smooth for that to fit by chance.
    dip = (usual.whole == 1) & _is_whole(values[at]) & (np.abs(values[at]) < size[at])
    slipped = np.zeros(len(values), dtype=bool)
    slipped[at] = np.where(by_ratio[at] & ~dip, fits_roughly, fits_closely) & (~dip | (usual.log_step < SMOOTH))
    return slipped


def _log_jump(values: np.ndarray, beside: np.ndarray) -> np.ndarray:
    return np.fmin.reduce(np.abs(np.log(values[:, None] / beside)), axis=1)


def _is_whole(values: np.ndarray) -> np.ndarray:
    return values == np.rint(values)


def _repairs(values: np.ndarray) -> np.ndarray:
    """(values, repairs): what may have been meant, with the point moved or a doubled digit dropped. NaN for none."""
    place = 10.0 ** np.arange(7)
    head, tail = np.divmod(np.abs(values)[:, None], place)
    doubled = (head >= 10) & (head % 10 == head // 10 % 10)
    undoubled = np.where(doubled, head // 10 * place + tail, np.nan) * np.sign(values)[:, None]
    return np.hstack([values[:, None] / SHIFTS, undoubled])


def _is_a_habit(rows: np.ndarray, values: np.ndarray, length: int, usual: Usual) -> bool:
    """Whether these suspects are too many or too regular for accidents."""
    gaps, heights = np.diff(rows), np.abs(values)
    if len(rows) > 3 + np.sqrt(length) / 8:  # 3 in 60 values, 6 in 1,000 and 128 in a million
        # A smooth channel that leaps to just ten times its level, now and then, has no other story.
        return not usual.log_step < SMOOTH or len(rows) > length / 10 or gaps.max() < SAME_BEAT * gaps.min()
    if not len(gaps) or length >= (len(rows) + 1) * gaps.max():  # a rhythm would have gone on
        return False
    beats = gaps.max() < SAME_BEAT * gaps.min() and heights.max() < SAME_BEAT * heights.min()
    # In a smooth channel all slips are equally high, and a beat of just ten times the level is the odder story.
    return bool(np.isin(gaps, CALENDAR_PERIODS).all() or (beats and not usual.log_step < 2 * SMOOTH))
