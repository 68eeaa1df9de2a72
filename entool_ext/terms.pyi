import numpy as np

def term_values(
    X: np.ndarray,
    columns: np.ndarray,
    knots: np.ndarray,
    gains: np.ndarray,
    floors: np.ndarray,
    ceilings: np.ndarray,
    factors: np.ndarray,
    reach: np.ndarray,
) -> np.ndarray: ...
