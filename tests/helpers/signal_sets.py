"""Simulated recordings whose truth is known."""

import numpy as np


def bursts(count, seed=0, length=128, channels=1, noise=0.5):
    """(recordings, time, channels), and whether the last channel has a burst in the third quarter of the time."""
    rng = np.random.default_rng(seed)
    ill = np.arange(count) % 2 == 1
    signals = noise * rng.normal(size=(count, length, channels))
    quarter = np.arange(length // 2, 3 * length // 4)
    signals[np.ix_(ill, quarter, [-1])] += 1.5 * np.sin(quarter[:, None] * 0.8 + rng.uniform(0, 6, (ill.sum(), 1, 1)))
    order = rng.permutation(count)
    return signals[order], ill[order]


def tones(count, seed=0, lengths=(80, 200)):
    """A list of recordings of different lengths, and each one's cycles a sample."""
    rng = np.random.default_rng(seed)
    frequencies = rng.uniform(0.04, 0.2, count)
    times = [np.arange(length) + rng.uniform(0, 100) for length in rng.integers(*lengths, count)]
    waves = [np.sin(2 * np.pi * own * time) for own, time in zip(frequencies, times, strict=True)]
    return [wave + 0.3 * rng.normal(size=len(wave)) for wave in waves], frequencies
