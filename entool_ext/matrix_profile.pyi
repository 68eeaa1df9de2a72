from collections.abc import Callable

import numpy as np

def lanes() -> int: ...
def moments(values: np.ndarray, window: int) -> tuple[np.ndarray, np.ndarray]: ...
def block_starts(energies: np.ndarray, fall: float) -> np.ndarray: ...

class Side:
    def __init__(
        self, values: np.ndarray, means: np.ndarray | None, steps: np.ndarray, scales: np.ndarray | None, n_lanes: int
    ) -> None: ...

def join(
    rows: Side,
    blocks: np.ndarray,
    columns: Side,
    positions: np.ndarray,
    trivial: np.ndarray | None,
    of_rows: np.ndarray | None,
    of_columns: np.ndarray,
    checkpoint: Callable[[], None],
) -> None: ...

class Cores:
    def __init__(self, side: Side, stride: int, means: np.ndarray, squares: np.ndarray) -> None: ...

def screen(
    rows: Cores,
    row_block: np.ndarray,
    columns: Cores,
    column_block: np.ndarray,
    trivial: np.ndarray | None,
    of_rows: np.ndarray | None,
    of_columns: np.ndarray,
    allowance: float,
    checkpoint: Callable[[], None],
) -> bool: ...
