from enum import IntEnum

import numpy as np

TAPS: int
BANK: int
RIVALS: int
LONGEST: int

class Pooling(IntEnum):
    SHARES = 0
    RUNS = 1
    CONTESTS = 2

BIASES_OF_A_KERNEL: dict[Pooling, int]
FEATURES_OF_A_BANK: dict[Pooling, int]

def pooled(
    signals: np.ndarray,
    lengths: np.ndarray,
    gaps: np.ndarray | None,
    gains: np.ndarray,
    sweeps: np.ndarray,
    weights: np.ndarray,
    biases: np.ndarray,
    pooling: Pooling,
) -> np.ndarray: ...
