import numpy as np

def eigh(S: np.ndarray) -> np.ndarray: ...
def scatter(X: np.ndarray, y: np.ndarray, weights: np.ndarray, origin: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...
def principal_axes(
    products: np.ndarray,
    sums: np.ndarray,
    origin: np.ndarray,
    total: float,
    d: int,
    gain: np.ndarray | None,
    null_share: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]: ...
def row_products(X: np.ndarray, start: int, center: np.ndarray, gain: np.ndarray) -> np.ndarray: ...
def leave_one_out(
    X: np.ndarray,
    center: np.ndarray | None,
    basis: np.ndarray | None,
    y: np.ndarray,
    weights: np.ndarray,
    total_weight: float,
    loadings: np.ndarray,
    removed: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]: ...
def column_products(X: np.ndarray, center: np.ndarray, V: np.ndarray) -> np.ndarray: ...
