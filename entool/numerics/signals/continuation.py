"""Windows continued beyond their ends, so that a taper can lie across an end instead of fading out before it.

A mirror image has the right energy, but meets a slow wave at a kink, which leaks into all higher frequencies. Linear
prediction joins smoothly, but lets noise die away. So the image is corrected by a prediction of its own mismatch: what
is predictable goes on in phase, and the rest is mirrored.
"""

from __future__ import annotations

import numpy as np

# The predictor must span a part of the slow waves, so its order grows with the sampling rate, as the continuation does.
# In simulated EEG at 100 to 1000 Hz, twice as many terms cost time and gained little.
ORDERS, STEPS_FOR_A_TERM = (32, 512), 8
FLOOR = 1e-11  # white noise, as a share of the power, that keeps the equations of a pure sinusoid solvable
SURPRISE, MOST_FITS = 3.0, 6  # a ratio of variances that noise seldom reaches; enough for simulated spikes
WRAPPED = 1e-10  # what is left of a prediction when the FFT wraps it around


def continued(W: np.ndarray, count: int) -> np.ndarray:
    """(windows, samples) with `count` more samples at each end. `count` is at most the number of samples."""
    length = W.shape[1]
    order = max(1, min(int(np.clip(count // STEPS_FOR_A_TERM, *ORDERS)), length // 4, count))
    time = np.arange(-count, length + count) - (length - 1) / 2
    inside = time[count : count + length]
    line = W.mean(axis=1, keepdims=True) + (W * inside).sum(axis=1, keepdims=True) / (inside @ inside) * time
    rest = W - line[:, count : count + length]
    whitener = _whitener(rest, order)
    outwards = np.stack([rest[:, ::-1], rest])  # a stationary signal has the same predictor in both directions
    last = outwards[..., -order:]
    mismatch = last - _predicted(last, whitener, order)[..., ::-1]
    before, after = outwards[..., ::-1][..., :count] + _predicted(mismatch, whitener, count)
    return line + np.hstack([before[:, ::-1], rest, after])


def _whitener(W: np.ndarray, order: int) -> np.ndarray:
    """Each window's prediction-error filter (1, -a1, ...).

    The filter of a very smooth signal would blow up a spike at an end, which the tapered fit does not see. So where an
    end surprises the filter, it is fitted again as if the whole window held that much noise.
    """
    from scipy.fft import irfft, next_fast_len, rfft

    largest = np.abs(W).max(axis=1, keepdims=True)
    W = W / np.where(largest > 0, largest, 1)
    size, taper = next_fast_len(W.shape[1] + order, real=True), np.hanning(W.shape[1] + 2)[1:-1]
    covariances = irfft(np.abs(rfft(W * taper, size)) ** 2, size)[:, : order + 1] / (taper @ taper)
    covariances[:, 0] = np.where(covariances[:, 0] > 0, covariances[:, 0] * (1 + FLOOR), 1)
    ends = np.stack([W[:, ::-1], W])[..., -2 * order :]
    whitener, rows = np.empty_like(covariances), np.arange(len(W))
    for _ in range(MOST_FITS):
        whitener[rows], error = _levinson(covariances[rows])
        at_ends = (_filtered(ends[:, rows], whitener[rows]) ** 2).mean(axis=2).max(axis=0)
        surprised = at_ends > SURPRISE * error
        rows = rows[surprised]
        if not len(rows):
            break
        covariances[rows, 0] += at_ends[surprised] / (whitener[rows] ** 2).sum(axis=1)
    return whitener


def _levinson(covariances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The filters, which this recursion makes stable, and the variances of their errors."""
    whitener, error = np.zeros_like(covariances), covariances[:, 0]
    whitener[:, 0] = 1
    for lag in range(1, covariances.shape[1]):
        reflection = -np.einsum("ij,ij->i", whitener[:, :lag], covariances[:, lag:0:-1]) / error
        whitener[:, 1 : lag + 1] += reflection[:, None] * whitener[:, lag - 1 :: -1]
        error = error * (1 - reflection**2)
    return whitener, error


def _filtered(samples: np.ndarray, whitener: np.ndarray) -> np.ndarray:
    """The errors at samples `order` to 2 `order`, of which those that are not given count as zero."""
    from scipy.fft import irfft, next_fast_len, rfft

    order = whitener.shape[1] - 1
    size = next_fast_len(2 * order, real=True)
    return irfft(rfft(samples, size) * rfft(whitener, size), size)[..., order : 2 * order]


def _predicted(last: np.ndarray, whitener: np.ndarray, count: int) -> np.ndarray:
    """The `count` samples that follow `last`.

    The recursion is a division of polynomials, which an FFT does for all windows and steps at once. The sequences are
    damped beforehand and restored afterwards, as a sinusoid would ring on and wrap around.
    """
    from scipy.fft import irfft, next_fast_len, rfft

    order = last.shape[-1]
    drive = -_filtered(last, whitener)
    size = next_fast_len(2 * count, real=True)
    damping = WRAPPED ** (np.arange(size) / size)
    ratio = rfft(drive * damping[:order], size) / rfft(whitener * damping[: order + 1], size)
    return irfft(ratio, size)[..., :count] / damping[:count]
