"""Banks of dilated convolutions, swept over recordings and pooled."""

import numpy as np

from libc.stdint cimport int32_t, uint8_t

include "dispatch.pxi"

cdef extern from "convolutions.h" nogil:
    enum:
        C_TAPS "TAPS"
        C_BANK "BANK"
        BIASES
        POOLED
        C_RIVALS "RIVALS"

    ctypedef struct Sweep:
        const float* signal
        const int32_t* times
        Py_ssize_t n_times, dilation
        float length

    void shares_above "ET_PICK(shares_above)"(const Sweep*, const float*, const float*, float*)
    void runs_above "ET_PICK(runs_above)"(const Sweep*, const float*, const float*, float*)
    void contests "ET_PICK(contests)"(const Sweep*, const float*, float*)

cpdef enum Pooling:
    SHARES
    RUNS
    CONTESTS

TAPS, BANK, RIVALS = C_TAPS, C_BANK, C_RIVALS
BIASES_OF_A_KERNEL = {SHARES: BIASES, RUNS: 1, CONTESTS: 0}
FEATURES_OF_A_BANK = {SHARES: BIASES * C_BANK, RUNS: POOLED * C_BANK, CONTESTS: 2 * C_RIVALS * C_BANK}
LONGEST = 2**24  # single precision counts up to here


cdef void mix(const float[:, ::1] channels, const float* gains, Py_ssize_t length, bint differenced,
              float* signal) noexcept nogil:
    cdef Py_ssize_t c, t
    cdef const float* channel
    cdef float gain
    for t in range(length):
        signal[t] = 0
    for c in range(channels.shape[0]):
        gain, channel = gains[c], &channels[c, 0]
        if gain != 0:
            for t in range(length):
                signal[t] += gain * channel[t]
    if differenced:
        for t in range(length - 1):
            signal[t] = signal[t + 1] - signal[t]
        signal[length - 1] = 0


cdef Py_ssize_t known_times(const uint8_t[:, ::1] gaps, const float* gains, Py_ssize_t first, Py_ssize_t end,
                            int32_t* times) noexcept nogil:
    """Those at which every channel of the mixture was measured. Returns their number."""
    cdef Py_ssize_t c, t, count = 0
    cdef const uint8_t* missing
    for t in range(first, end):
        times[t] = 0  # at first a mask, of which the list then overwrites only what it has read
    for c in range(gaps.shape[0]):
        missing = &gaps[c, 0]
        if gains[c] != 0:
            for t in range(first, end):
                times[t] |= missing[t]
    for t in range(first, end):
        if not times[t]:
            times[count] = <int32_t> t
            count += 1
    return count


def pooled(
    const float[:, :, ::1] signals,
    const Py_ssize_t[::1] lengths,
    const uint8_t[:, :, ::1] gaps,
    const float[:, ::1] gains,
    const int32_t[:, ::1] sweeps,
    const float[:, ::1] weights,
    const float[:, ::1] biases,
    Pooling pooling,
):
    """(recordings, banks, features of a bank) of (recordings, channels, time) signals, whose `gaps` may be None.

    A bank has a row of each: the `gains` of the channels; in `sweeps` its dilation, whether it takes the differences,
    and whether its taps may reach past the ends; and `weights` and `biases` as in simd/convolutions.h.
    """
    cdef Py_ssize_t n = signals.shape[0], span = signals.shape[2], n_banks = gains.shape[0]
    cdef Py_ssize_t n_weights = C_TAPS * C_BANK * (C_RIVALS if pooling == CONTESTS else 1)
    cdef Py_ssize_t n_biases = BIASES_OF_A_KERNEL[pooling] * C_BANK
    if (
        lengths.shape[0] != n
        or gains.shape[1] != signals.shape[1]
        or (sweeps.shape[0], sweeps.shape[1]) != (n_banks, 3)
        or (weights.shape[0], weights.shape[1]) != (n_banks, n_weights)
        or (biases.shape[0], biases.shape[1]) != (n_banks, n_biases)
        or (gaps is not None and (gaps.shape[0], gaps.shape[1], gaps.shape[2]) != (n, signals.shape[1], span))
    ):
        raise ValueError("The arrays of the convolutions do not match one another.")
    dilations = np.asarray(sweeps[:, 0])
    if not 0 < np.min(lengths) <= np.max(lengths) <= span <= LONGEST:
        raise ValueError("The length of a recording does not match its array.")
    if not 0 < dilations.min() <= dilations.max() <= LONGEST:
        raise ValueError("A dilation of the convolutions is impossible.")

    cdef Py_ssize_t margin = (C_TAPS // 2) * int(dilations.max()), i, b, t, length, reach
    cdef float[::1] padded = np.zeros(span + 2 * margin, dtype=np.float32)
    cdef int32_t[::1] every = np.arange(span, dtype=np.int32), known = np.empty(span, dtype=np.int32)
    cdef uint8_t[::1] has_gaps = np.zeros(n, np.uint8) if gaps is None else np.any(gaps, axis=(1, 2)).view(np.uint8)
    result = np.empty((n, n_banks, FEATURES_OF_A_BANK[pooling]), dtype=np.float32)
    cdef float[:, :, ::1] out = result
    cdef float* signal = &padded[margin]
    cdef Sweep sweep
    with nogil:
        sweep.signal = signal
        for i in range(n):
            length = lengths[i]
            sweep.length = <float> length
            for t in range(length, span):
                signal[t] = 0
            for b in range(n_banks):
                mix(signals[i], &gains[b, 0], length, sweeps[b, 1], signal)
                sweep.dilation = sweeps[b, 0]
                reach = (C_TAPS // 2) * sweep.dilation
                if sweeps[b, 2] or 2 * reach >= length:
                    reach = 0
                sweep.times, sweep.n_times = &known[0], 0
                if has_gaps[i]:
                    sweep.n_times = known_times(gaps[i], &gains[b, 0], reach, length - reach, &known[0])
                if sweep.n_times == 0:
                    sweep.times, sweep.n_times = &every[reach], length - 2 * reach
                if pooling == SHARES:
                    shares_above(&sweep, &weights[b, 0], &biases[b, 0], &out[i, b, 0])
                elif pooling == RUNS:
                    runs_above(&sweep, &weights[b, 0], &biases[b, 0], &out[i, b, 0])
                else:
                    contests(&sweep, &weights[b, 0], &out[i, b, 0])
    return result
