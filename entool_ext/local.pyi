import numpy as np

def means(
    rows: np.ndarray, distances: np.ndarray, y: np.ndarray, weights: np.ndarray, counts: np.ndarray, weighting: int
) -> np.ndarray: ...
def planes(
    rows: np.ndarray,
    distances: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
    weighting: int,
    points: np.ndarray,
    queries: np.ndarray,
    penalties: np.ndarray,
) -> np.ndarray: ...
