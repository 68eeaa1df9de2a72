import numpy as np

def means(
    rows: np.ndarray,
    distances: np.ndarray,
    sizes: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
    weighting: int,
    ties: bool,
) -> np.ndarray: ...
def planes(
    rows: np.ndarray,
    distances: np.ndarray,
    sizes: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
    weighting: int,
    ties: bool,
    points: np.ndarray,
    queries: np.ndarray,
    penalties: np.ndarray,
) -> np.ndarray: ...
def end_early(rows: np.ndarray, distances: np.ndarray, sizes: np.ndarray, k: int) -> np.ndarray: ...
