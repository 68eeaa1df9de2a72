import numpy as np

class Search:
    def __init__(
        self,
        leaves: np.ndarray,
        boxes: np.ndarray,
        first_rows: np.ndarray,
        rows: np.ndarray,
        stamps: np.ndarray,
        norm: int,
        queries: np.ndarray,
        windows: np.ndarray | None,
    ) -> None: ...
    def home_leaves(self, chosen: np.ndarray, leaves: np.ndarray) -> None: ...
    def nearest(self, chosen: np.ndarray, rows: np.ndarray, distances: np.ndarray) -> None: ...
    def count(self, chosen: np.ndarray, radii: np.ndarray, counts: np.ndarray) -> None: ...
    def within(
        self, chosen: np.ndarray, radii: np.ndarray, starts: np.ndarray, rows: np.ndarray, distances: np.ndarray
    ) -> None: ...
