"""Simulated beat intervals, and faults put into them at known places."""

import numpy as np
from scipy.signal import lfilter

# mean interval in s; breaths a second; depths of the respiratory wave, the slow wave and the noise, as shares
HEARTS = {
    "adult": (0.85, 0.25, 0.03, 0.03, 0.012),
    "rigid": (0.7, 0.3, 0.004, 0.006, 0.004),
    "young": (0.95, 0.22, 0.13, 0.04, 0.02),
    "deep breathing": (0.9, 0.1, 0.22, 0.02, 0.015),
    "athlete": (1.2, 0.23, 0.08, 0.04, 0.025),
    "sawtooth": (0.8, 0.2, 0.12, 0.03, 0.015),
    "sighs": (0.85, 0.25, 0.025, 0.03, 0.01),
    "neonate": (0.42, 0.8, 0.015, 0.04, 0.008),
    "mouse": (0.1, 2.7, 0.025, 0.04, 0.015),
    "exercise": (0.9, 0.3, 0.04, 0.02, 0.01),
}


def sinus(heart, seed=0, count=600):
    """Breathing wanders in rate and depth. In exercise the intervals fall to 40% and recover quickly."""
    mean, breathing, depth, slow, noise = HEARTS[heart]
    rng = np.random.default_rng(seed)

    def wander(pole):
        return lfilter([np.sqrt(1 - pole**2)], [1, -pole], rng.normal(size=count + 100))[100:]

    phase = np.cumsum(2 * np.pi * breathing * mean * (1 + 0.12 * wander(0.9)))
    wave = np.sin(phase)
    if heart == "sawtooth":  # breathing out slows the heart at once
        wave += 0.4 * np.sin(2 * phase)
    if heart == "sighs":  # now and then a breath or two are four times as deep
        wave *= 1 + 3 * np.exp(-(((np.arange(count) % 130 - 60) / 4) ** 2))
    change = depth * (1 + 0.2 * wander(0.9)) * wave + slow * wander(0.93) + noise * rng.normal(size=count)
    load = np.interp(np.arange(count) / count, [0.1, 0.7, 0.8, 0.9], [1, 0.4, 0.4, 0.8]) if heart == "exercise" else 1
    return mean * load * np.exp(load * change)


def spoilt(rr, fault, seed=0):
    """The intervals with a fault about every 25 beats, or in long runs, and True at those that are abnormal."""
    rng, values, truth, at = np.random.default_rng(seed), [], [], 0
    while at < len(rr):
        if fault in ("bigeminy", "trigeminy"):
            due = 100 <= at < 450 and (fault == "bigeminy" or at % 3 == 0)
        else:
            due = rng.random() < 0.04
        if not due or at > len(rr) - 6:
            new, used = [], 0
        else:
            new, used = _fault(rr[at : at + 5], fault, rng)
        values += new or [rr[at]]
        truth += [True] * len(new) or [False]
        at += used or 1
    return np.array(values), np.array(truth)


def _fault(rr, fault, rng):
    """New intervals, and how many old ones they replace."""
    early = rr[0] * rng.uniform(0.55, 0.75)
    if fault == "missed":
        return [rr[0] + rr[1]], 2
    if fault == "extra":
        share = rng.uniform(0.1, 0.9)
        return [share * rr[0], (1 - share) * rr[0]], 1
    if fault == "atrial":  # resets the sinus node, so there is hardly a pause
        return [rr[0] * rng.uniform(0.65, 0.82), 1.05 * rr[1]], 2
    if fault == "run":
        return [*(0.55 * rr[:4]), 1.4 * rr[4]], 5
    return [early, rr[0] + rr[1] - early], 2


def modulated(seconds=300, mean=0.85, waves=((0.1, 0.03), (0.25, 0.03)), noise=0.005, seed=0):
    """Waves are (Hz, amplitude in s). One of 30 ms has a power of 450 ms²."""
    rng, now, rr = np.random.default_rng(seed), 0.0, []
    while now < seconds:
        rr.append(mean + sum(size * np.sin(2 * np.pi * hz * now) for hz, size in waves) + noise * rng.normal())
        now += rr[-1]
    return np.array(rr)
