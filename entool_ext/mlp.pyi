import numpy as np

ACTIVATIONS: tuple[str, ...]
LOSSES: tuple[str, ...]

def evaluate(sizes: np.ndarray, activation: str, parameters: np.ndarray, X: np.ndarray) -> np.ndarray: ...

class Trainer:
    threshold: np.ndarray
    def __init__(
        self,
        sizes: np.ndarray,
        activation: str,
        loss: str,
        X: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray,
        eps: np.ndarray,
        batch: int,
        rotated: bool,
        rng: np.random.Generator,
    ) -> None: ...
    def outputs(self, parameters: np.ndarray, rows: np.ndarray) -> tuple[float, np.ndarray]: ...
    def gradient(self, parameters: np.ndarray, rows: np.ndarray) -> tuple[float, np.ndarray]: ...
    def descend(
        self, parameters: np.ndarray, rows: np.ndarray, rates: np.ndarray, penalties: np.ndarray, unit_noise: float
    ) -> float: ...
