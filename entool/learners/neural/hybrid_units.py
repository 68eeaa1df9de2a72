"""A hidden layer of projection units and radial units: its outputs, its growth and its refinement.

For d scaled inputs z with gains g, let a = g z / sqrt(d). A unit with the vector u and the number b puts out
tanh(u·a + b), or if it is radial exp(-e^b |a - u / sqrt(d)|²). The linear output layer is always solved for, so the
search moves only g, u and b. It minimizes the squared error over the noise's variance, plus normal priors on all.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from entool.runtime.deadlines import checkpoint

CANDIDATES, ITERATIONS = 40, 30
OUTPUT_PRECISION, UNIT_PRECISION = 0.3, 0.5  # of the priors


@dataclass(frozen=True)
class ScaledRows:
    Z: np.ndarray
    y: np.ndarray
    weights: np.ndarray

    def take(self, rows: np.ndarray) -> ScaledRows:
        return ScaledRows(self.Z[rows], self.y[rows], self.weights[rows])


@dataclass(frozen=True)
class Units:
    gains: np.ndarray  # (inputs,)
    vectors: np.ndarray  # (inputs, units)
    biases: np.ndarray  # (units,)
    radial: np.ndarray  # (units,) booleans

    def sums(self, Z: np.ndarray) -> np.ndarray:
        """(rows, units): the arguments of tanh and exp."""
        root = np.sqrt(len(self.gains))
        A = Z * (self.gains / root)
        products = A @ self.vectors
        distances = np.square(A).sum(axis=1)[:, None] - 2 / root * products + np.square(self.vectors).mean(axis=0)
        return np.where(self.radial, -self.sharpness * distances, products + self.biases)

    @property
    def sharpness(self) -> np.ndarray:
        return np.exp(np.minimum(self.biases, 20))

    def activate(self, sums: np.ndarray) -> np.ndarray:
        outputs = np.tanh(sums)
        outputs[:, self.radial] = np.exp(np.maximum(sums[:, self.radial], -100))
        return outputs

    def outputs(self, Z: np.ndarray) -> np.ndarray:
        return self.activate(self.sums(Z))

    def flat(self) -> np.ndarray:
        return np.concatenate([self.gains, self.vectors.ravel(), self.biases])

    def moved_to(self, flat: np.ndarray) -> Units:
        gains, vectors, biases = np.split(flat, [self.gains.size, self.gains.size + self.vectors.size])
        return Units(gains, vectors.reshape(self.vectors.shape), biases, self.radial)

    def joined(self, other: Units, at: int) -> Units:
        vectors = np.c_[self.vectors, other.vectors[:, at]]
        return Units(self.gains, vectors, np.r_[self.biases, other.biases[at]], np.r_[self.radial, other.radial[at]])


def no_units(n_inputs: int) -> Units:
    return Units(np.ones(n_inputs), np.empty((n_inputs, 0)), np.empty(0), np.empty(0, dtype=bool))


def output_layer(H: np.ndarray, rows: ScaledRows, noise: float) -> tuple[np.ndarray, np.ndarray]:
    """The slopes and offsets of the ridge regression of y on the units' outputs H."""
    share = rows.weights / rows.weights.sum()
    center = share @ H
    centered = H - center
    weighted = centered.T * rows.weights
    slopes = np.linalg.solve(weighted @ centered + OUTPUT_PRECISION * noise * np.eye(H.shape[1]), weighted @ rows.y)
    return slopes, share @ rows.y - center @ slopes


def objective(units: Units, rows: ScaledRows, noise: float) -> tuple[float, np.ndarray]:
    """The noise's variance times the negative log posterior, and its gradient by `units.flat()`."""
    sums, flat, root = units.sums(rows.Z), units.flat(), np.sqrt(len(units.gains))
    H = units.activate(sums)
    slopes, offset = output_layer(H, rows, noise)
    residuals = H @ slopes + offset - rows.y
    weighted = residuals * rows.weights[:, None]
    prior = OUTPUT_PRECISION * np.vdot(slopes, slopes) + UNIT_PRECISION * flat @ flat
    # The output layer is at its optimum, so its own change adds nothing to the gradient.
    by_sums = weighted @ slopes.T * np.where(units.radial, H, 1 - H * H)
    by_distances = by_sums * np.where(units.radial, -units.sharpness, 0)
    by_products = np.where(units.radial, -2 / root * by_distances, by_sums)
    pulled = rows.Z.T @ by_products / root
    by_gains = (pulled * units.vectors).sum(axis=1)
    by_gains += 2 / root**2 * units.gains * (by_distances.sum(axis=1) @ np.square(rows.Z))
    by_vectors = pulled * units.gains[:, None] + 2 / root**2 * units.vectors * by_distances.sum(axis=0)
    by_biases = np.where(units.radial, by_sums * sums, by_sums).sum(axis=0)
    gradient = Units(by_gains, by_vectors, by_biases, units.radial).flat() + noise * UNIT_PRECISION * flat
    return float(np.vdot(weighted, residuals) + noise * prior) / 2, gradient


def refine(units: Units, rows: ScaledRows, noise: float) -> Units:
    """Move all units and gains together, by L-BFGS."""
    from scipy.optimize import minimize

    def at(flat: np.ndarray) -> tuple[float, np.ndarray]:
        checkpoint()
        return objective(units.moved_to(flat), rows, noise)

    return units.moved_to(minimize(at, units.flat(), jac=True, method="L-BFGS-B", options={"maxiter": ITERATIONS}).x)


def grow(units: Units, size: int, rows: ScaledRows, noise: float, rng: np.random.Generator) -> Units:
    """Add units up to this size, each the one of some random candidates that lowers the error most."""
    while len(units.biases) < size:
        checkpoint()
        H = units.outputs(rows.Z)
        residuals = _unexplained(H, rows, noise)
        candidates = _candidates(units.gains, rows, residuals, rng)
        new = _unexplained(H, ScaledRows(rows.Z, candidates.outputs(rows.Z), rows.weights), noise)
        explained = np.square((new.T * rows.weights) @ residuals).sum(axis=1)
        savings = explained / (rows.weights @ np.square(new) + OUTPUT_PRECISION * noise)
        units = units.joined(candidates, int(savings.argmax()))
    return units


def _unexplained(H: np.ndarray, rows: ScaledRows, noise: float) -> np.ndarray:
    slopes, offset = output_layer(H, rows, noise)
    return rows.y - H @ slopes - offset


def _candidates(gains: np.ndarray, rows: ScaledRows, residuals: np.ndarray, rng: np.random.Generator) -> Units:
    """Bumps on badly fitted rows, and ramps through such rows: one along the residuals' slope, the others at random."""
    d, misfit = len(gains), rows.weights * np.square(residuals).sum(axis=1) + 1e-12
    anchors = (rows.Z[rng.choice(len(misfit), CANDIDATES, p=misfit / misfit.sum())] * gains).T
    directions = rng.standard_normal((d, CANDIDATES))
    slope = gains * ((rows.weights * residuals[:, rng.integers(residuals.shape[1])]) @ rows.Z)
    directions[:, 0] = slope / (np.linalg.norm(slope) + 1e-12)
    radial = np.arange(CANDIDATES) % 2 == 1
    biases = np.where(radial, rng.uniform(-1, 2, CANDIDATES), -(anchors * directions).sum(axis=0) / np.sqrt(d))
    return Units(gains, np.where(radial, anchors, directions), biases, radial)
