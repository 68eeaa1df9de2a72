import numpy as np

LANES: int
DEEPEST: int

class Search:
    def __init__(
        self,
        blocks: np.ndarray,
        columns: np.ndarray,
        chances: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray,
        rows: np.ndarray,
        blocks_tried: int,
        n_drawn: int,
        seed: int,
    ) -> None: ...
    def deep_trees(self, count: int, least_split: int, sharp: bool) -> dict[str, np.ndarray]: ...
    def boost(
        self,
        inputs: np.ndarray,
        cuts: np.ndarray,
        ranked: np.ndarray,
        scores: np.ndarray,
        loss: str,
        count: int,
        depth: int,
        rate: float,
        penalty: float,
        split_penalty: float,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...

def oblivious_sum(
    columns: np.ndarray, thresholds: np.ndarray, values: np.ndarray, inputs: np.ndarray
) -> np.ndarray: ...
