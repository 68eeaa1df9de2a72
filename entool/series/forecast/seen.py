"""Finding the training recordings inside a series, without keeping their values.

A mark is a 16-bit hash of a run of rows. The run holds more information than that, so many runs share each hash and
a mark does not tell which it was. One match therefore means little, but several at the right distances place a piece.
"""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

OPENING = 12  # rows
HASHES = 2**16
RUN_BITS = 24  # the least information in a marked run: 8 bits more than its hash can tell
RUN_LENGTHS = (4, 8, 16, 32, 64, 128, 256)
END_MARKS, MIDDLE_MARKS = 32, 128  # at each end and between them; a mark takes 6 bytes
CELLS_IN_A_STEP = 256  # coarse enough for a file with six digits, and fine enough to tell noise from other noise
CHANCE = 1e-4  # of a false find in one search
LEAST_SHARE = 0.05  # of the marks that must match. With a fifth of the rows changed, 17% of the runs of 8 are left
NEARLY = 0.8  # of the best count, to be as good. It leaves room for a few edited rows


class Piece(NamedTuple):
    """The marks of one training recording."""

    length: int
    run: int  # the rows in each marked run
    repeated: float  # the share of those runs that occur more than once in the recording
    distances: np.ndarray  # from each run's first row to the recording's end
    hashes: np.ndarray


def fingerprint(recording: np.ndarray) -> str:
    """Of a recording's first rows. It also tells a flat or sparse one, whose runs make no marks."""
    with np.errstate(over="ignore"):
        opening = np.nan_to_num(recording[:OPENING]).astype("<f4") + 0  # adding 0 turns -0.0 into 0.0
    return hashlib.sha256(opening.tobytes()).hexdigest()[:16]


def marks_of(recordings: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    """What `end_of_seen` needs to know of these (time, channels) recordings: at most 1.2 kB for each."""
    filled = [_filled(recording) for recording in recordings]
    grid = _grid(filled)
    pieces = [_piece(_cells(recording, grid)) for recording in filled]
    return {
        "grid": grid,
        "lengths": np.array([piece.length for piece in pieces], dtype=np.int64),
        "runs": np.array([piece.run for piece in pieces], dtype=np.int32),
        "repeated": np.array([piece.repeated for piece in pieces], dtype=np.float32),
        "counts": np.array([len(piece.hashes) for piece in pieces], dtype=np.int32),
        "distances": np.concatenate([piece.distances for piece in pieces]).astype(np.int32),
        "hashes": np.concatenate([piece.hashes for piece in pieces]),
    }


def end_of_seen(marks: Mapping[str, np.ndarray], values: np.ndarray) -> int:
    """The first row of a (time, channels) array that comes after every training recording found in it, or 0."""
    if values.shape[1] != len(marks["grid"]):
        return 0
    runs, edges = marks["runs"], np.append(0, marks["counts"].cumsum())
    sought = (marks["counts"] > 0) & (runs <= len(values))
    rows = _row_hashes(_cells(_filled(values), marks["grid"]))
    blanks = np.append(0, np.isnan(values).any(axis=1).cumsum())
    indexes = {run: RunIndex(rows, blanks, run) for run in np.unique(runs[sought]).tolist()}
    # Among many patients, most pieces share no hash with the series, and need no search.
    owners, shares_a_hash = np.repeat(np.arange(len(runs)), marks["counts"]), np.zeros(len(runs), dtype=bool)
    for run, index in indexes.items():
        shares_a_hash[owners[(runs[owners] == run) & (index.counts[marks["hashes"]] > 0)]] = True
    end = 0
    for at in np.flatnonzero(shares_a_hash):
        own = slice(edges[at], edges[at + 1])
        length, run, repeated = (marks[name][at].item() for name in ("lengths", "runs", "repeated"))
        piece = Piece(length, run, repeated, marks["distances"][own], marks["hashes"][own])
        end = max(end, _end_of(piece, indexes[piece.run], end, CHANCE / np.count_nonzero(sought)))
    return min(end, len(values))


class RunIndex:
    """The hash of every run of one length in a series, and where each hash occurs."""

    def __init__(self, rows: np.ndarray, blanks: np.ndarray, run: int) -> None:
        self.length = len(rows)
        self.hashes = _run_hashes(rows, run).astype(np.uint16)
        self.complete = blanks[run:] == blanks[:-run]
        self.order = np.argsort(self.hashes, kind="stable")
        counts = np.bincount(self.hashes, minlength=HASHES)
        self.firsts = counts.cumsum() - counts
        # A periodic series repeats a hash without end. The limit leaves room for those that collide by chance.
        self.counts = np.minimum(counts, 8 + 2 * self.length // HASHES)

    def find(self, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For the earliest occurrences of these hashes: which hash, and at which row."""
        counts = self.counts[hashes]
        which = np.repeat(np.arange(len(hashes)), counts)
        skipped = self.firsts[hashes] - (counts.cumsum() - counts)
        return which, self.order[skipped[which] + np.arange(len(which))]


def _end_of(piece: Piece, index: RunIndex, previous: int, chance: float) -> int:
    """Where this piece ends in the series, perhaps beyond it, or 0. Those before it end at `previous`."""
    which, found = index.find(piece.hashes)
    ends, votes = np.unique(found + piece.distances[which], return_counts=True)
    expected = [piece.length, previous + piece.length]
    ends = np.union1d(ends[votes > max(1, votes.max(initial=0) // 4)], expected)

    at = ends[:, None] - piece.distances
    clipped = np.clip(at, 0, len(index.hashes) - 1)
    matches = (at == clipped) & (index.hashes[clipped] == piece.hashes)
    blanked = (at == clipped) & ~index.complete[clipped] & ~matches
    hits, excused = matches.sum(axis=1), blanked.sum(axis=1)
    tried = (at == clipped).sum(axis=1) - excused
    # Most series open with the piece or go on with it. Any other place was picked from many, and needs more proof.
    places = np.where(np.isin(ends, expected), 1, index.length + piece.length)
    significant = (hits > 0) & (places * bdtrc(hits - 1, tried, 1 / HASHES) < chance)
    # Runs that recur in one recording will recur in a new one, so a repetitive piece must match nearly everywhere.
    accepted = significant & (hits >= max(LEAST_SHARE, NEARLY * piece.repeated) * tried)
    if not accepted.any():
        return 0

    # A periodic piece fits in many places. It is taken to follow the last piece, or else to lie as early as it can.
    support = hits + excused
    ends = ends[accepted & (support >= NEARLY * support[accepted].max())]
    if previous + piece.length in ends:
        return previous + piece.length
    overlap = np.minimum(ends, index.length) - np.maximum(ends - piece.length, 0)
    return int(ends[overlap.argmax()])


def _piece(cells: np.ndarray) -> Piece:
    """Marks the shortest runs that hold enough, since a short run is the likeliest to escape later edits."""
    bits = np.append(0, _information(cells).cumsum())
    starts = {run: _informative_runs(bits, run) for run in RUN_LENGTHS}
    most = max(map(len, starts.values()))
    run = next(run for run in RUN_LENGTHS if len(starts[run]) >= NEARLY * most)
    at = starts[run]
    if len(at) > 2 * END_MARKS + MIDDLE_MARKS:  # a series often shares just one end with the piece
        middle = np.linspace(END_MARKS, len(at) - END_MARKS - 1, MIDDLE_MARKS).astype(int)
        at = np.concatenate([at[:END_MARKS], at[middle], at[-END_MARKS:]])
    hashes = _run_hashes(_row_hashes(cells), run)
    ordered = np.sort(hashes)
    copies = np.searchsorted(ordered, hashes[at], "right") - np.searchsorted(ordered, hashes[at])
    repeated = np.count_nonzero(copies > 1) / max(len(at), 1)
    return Piece(len(cells), run, repeated, len(cells) - at, hashes[at].astype(np.uint16))


def _informative_runs(bits: np.ndarray, run: int) -> np.ndarray:
    """The first rows of runs that do not overlap and hold RUN_BITS, given the cumulative information."""
    starts = np.arange(0, len(bits) - run, run)
    return starts[bits[starts + run] - bits[starts] >= RUN_BITS]


def _information(cells: np.ndarray) -> np.ndarray:
    """Roughly how many bits each row adds to the one before. A repeated value adds none."""
    steps = np.diff(cells, axis=0, prepend=cells[:1])
    # Clocks and schedules are the same for every patient, so they count only when there is nothing else.
    telling = [at for at in range(cells.shape[1]) if not _is_periodic(steps[1:, at])] or range(cells.shape[1])
    bits = np.zeros(len(cells))
    for at in telling:
        # The steps of a ramp are no surprise, but its values are. Half, since each value lies near the last.
        bits += np.where(steps[:, at] == 0, 0, np.maximum(_surprisal(steps[:, at]), _surprisal(cells[:, at]) / 2))
    return bits


def _is_periodic(steps: np.ndarray) -> bool:
    """Whether the steps repeat exactly, at least twice over."""
    whole = steps.tobytes()
    period = whole.find(steps[: len(steps) // 2].tobytes(), steps.itemsize)
    return period > 0 and whole[period:] == whole[:-period]


def _surprisal(symbols: np.ndarray) -> np.ndarray:
    """-log2 of each symbol's frequency among the others. One that never recurs is as rare as the grid allows."""
    _, which, counts = np.unique(symbols, return_inverse=True, return_counts=True)
    return -np.log2((counts - 1) / max(len(symbols), 1) + 1 / (4 * CELLS_IN_A_STEP))[which]


def _filled(values: np.ndarray) -> np.ndarray:
    """At float32's precision, with the last value carried over each gap, which in sparse series is mostly right."""
    with np.errstate(over="ignore"):
        single = values.astype(np.float32)
    known = np.isfinite(single)
    last = np.maximum.accumulate(np.where(known, np.arange(len(values))[:, None], 0), axis=0)
    return np.take_along_axis(np.where(known, single, 0), last, axis=0).astype(float)


def _grid(recordings: Sequence[np.ndarray]) -> np.ndarray:
    """Each channel's cell, fine enough for its calmest recording. A power of two divides without rounding."""
    steps = []
    for channel in range(recordings[0].shape[1]):
        changes = (np.abs(np.diff(recording[:, channel])) for recording in recordings)
        steps.append(min((np.median(change[change > 0]) for change in changes if change.any()), default=1.0))
    return np.ldexp(1 / CELLS_IN_A_STEP, np.frexp(steps)[1] - 1)


def _cells(values: np.ndarray, grid: np.ndarray) -> np.ndarray:
    return np.rint(values / grid) + 0.0  # adding 0 turns -0.0 into 0.0


def _row_hashes(cells: np.ndarray) -> np.ndarray:
    hashes = np.ones(len(cells), dtype=np.uint64)
    for channel in cells.T:
        hashes = _mixed(hashes + channel.view(np.uint64))
    return hashes


def _run_hashes(rows: np.ndarray, run: int) -> np.ndarray:
    """Of the `run` rows from each row on, by doubling: `run` is a power of two."""
    hashes, width = rows, 1
    while width < run:
        hashes = _mixed(3 * hashes[:-width] + hashes[width:])
        width *= 2
    return hashes


def _mixed(words: np.ndarray) -> np.ndarray:
    """The finalizer of SplitMix64. Saved marks depend on it."""
    words = (words ^ (words >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ (words >> 27)) * np.uint64(0x94D049BB133111EB)
    return words ^ (words >> 31)
