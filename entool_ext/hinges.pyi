import numpy as np

ALIGNED: int
OUTSIDE: int
LEAST: int
CROSSED: int
FIELDS: int

class Grid:
    def __init__(self, Z: np.ndarray, knots: np.ndarray, bins: np.ndarray) -> None: ...
    def start(
        self, parents: np.ndarray, tables: np.ndarray, residuals: np.ndarray, span: int, new_share: float
    ) -> None: ...
    def project(self, parents: np.ndarray, tables: np.ndarray, Q: np.ndarray, amounts: np.ndarray) -> None: ...

def gains(tables: np.ndarray) -> np.ndarray: ...
