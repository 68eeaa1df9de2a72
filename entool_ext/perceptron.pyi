import numpy as np

ROWS_PADDED_TO: int

def run_epochs(
    table: np.ndarray,
    sizes: np.ndarray,
    loss: int,
    eps: float,
    rule: dict[str, float],
    progress: np.ndarray,
    curves: np.ndarray,
) -> None: ...
