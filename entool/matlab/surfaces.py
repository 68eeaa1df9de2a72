"""Two functions of two variables to try models on."""

from __future__ import annotations

import numpy as np


def ramp_and_hill(x1: np.ndarray, x2: np.ndarray) -> np.ndarray:
    """On [-1, 1]²."""
    radius = np.hypot(x1 + 0.4, x2 + 0.4)
    return np.clip(2 * x1 + 2.5 * x2 - 0.5, 0, 2) - 1 + np.where(radius < 0.5, 2 * np.cos(np.pi * radius), 0.0)


def three_peaks(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """On [-3, 3]²."""
    return (
        3 * (1 - x) ** 2 * np.exp(-(x**2) - (y + 1) ** 2)
        - 10 * (x / 5 - x**3 - y**5) * np.exp(-(x**2) - y**2)
        - np.exp(-((x + 1) ** 2) - y**2) / 3
    )
