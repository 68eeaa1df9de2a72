"""Support vector machines, on scikit-learn's solver."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model, constructed
from entool.core.registry import KINDS, Fitted, Kind
from entool.learners.inner_validation import held_out_path, inner_splits, mean_over
from entool.numerics.losses import Absolute, Hinge
from entool.numerics.scaling import Scaler, on_grid, scale, standard_scaler
from entool.numerics.statistics import reciprocal, robust_moments
from entool.runtime import pool
from entool.runtime.checks import check_choice, check_number
from entool.runtime.deadlines import checkpoint, seconds_left
from entool.runtime.filters import guarded_filters
from entool.runtime.warnings import warn

__all__ = ["svm"]

KERNELS = {"gaussian": "rbf", "linear": "linear"}  # and the library's names for them
TUNING_ROWS, TUNING_SPLITS = 1000, 3
GRAM_ROWS = 4000  # up to here one matrix product gives the solver all its kernel values, which is much quicker
MOST_ROWS, MOST_WORK = 30_000, 1e11  # the work is rows² x inputs x machines; either limit is some minutes
BLOCK_CELLS = 1_000_000
Setting = tuple[float, float]  # C and gamma


class SvmState(TypedDict):
    scaler: Scaler
    kernel: str
    gamma: float
    support: np.ndarray  # scaled training rows
    squares: np.ndarray  # of their lengths
    duals: np.ndarray
    offset: np.ndarray


def svm(C: float | None = None, kernel: str = "gaussian", gamma: float | None = None) -> Model:
    """A support vector machine (SVM) on standardized features: support vector regression (SVR) or classification.

    Regression minimizes the absolute error beyond train's `eps`, of y scaled by its robust spread. Classification
    minimizes the hinge loss one-vs-rest, and calibrates the scores on out-of-fold predictions. The solver is
    scikit-learn's. Its time grows with the square of the rows, so more than 30,000 are refused, and fewer if there are
    many features.

    Parameters
    ----------
    C : float, optional
        The weight of the loss, as in scikit-learn: smaller values regularize more. By default 3-fold cross-validation
        on at most 1,000 rows chooses it.
    kernel : {"gaussian", "linear"}, default "gaussian"
        The RBF kernel ``exp(-gamma |a - b|²)``, or the dot product.
    gamma : float, optional
        The inverse squared width of the Gaussian kernel: larger values give a less smooth fit. By default it is
        cross-validated too.

    Returns
    -------
    Model
        Untrained. Once trained, ``info`` has ``"C"``, ``"gamma"`` and the number of ``"support_vectors"``. Those are
        training rows.

    References
    ----------
    - Cortes, C. and Vapnik, V. (1995). Support-vector networks. *Machine Learning* 20, 273-297.
    - Smola, A. J. and Schölkopf, B. (2004). A tutorial on support vector regression. *Statistics and Computing* 14,
      199-222.

    Examples
    --------
    >>> x = np.linspace(-3, 3, 60)
    >>> model = et.train(et.svm(), x, np.sin(x), eps=0.01, seed=0)
    >>> et.predict(model, [1.0]).round(1)
    array([0.8])
    """
    params = {
        "C": None if C is None else check_number("C", C, 0, 1e9, strict=True),
        "kernel": check_choice("kernel", kernel, KERNELS),
        "gamma": None if gamma is None else check_number("gamma", gamma, 0, 1e9, strict=True),
    }
    if kernel == "linear" and gamma is not None:
        raise ValueError("The linear kernel has no gamma. Leave it out, or use kernel='gaussian'.")
    return constructed("svm", params)


def refusal(params: Fields, data: Data) -> str | None:
    (rows, inputs), machines = data.X.shape, data.n_outputs
    if rows > MOST_ROWS or (rows > GRAM_ROWS and rows**2 * inputs * machines > MOST_WORK):
        return (
            f"svm would take too long on {rows:,} rows of {inputs:,} inputs. "
            "Use mlp(), rbf() or boosted_trees(), or train on a sample of the rows."
        )
    return None


def _gram(kernel: str, gamma: float, A: np.ndarray, B: np.ndarray, squares_of_B: np.ndarray) -> np.ndarray:
    products = A @ B.T
    if kernel == "linear":
        return products
    products -= squares_of_B / 2
    products -= _squares(A)[:, None] / 2
    products *= 2 * gamma
    return np.exp(np.clip(products, -700, 0, out=products), out=products)


def _squares(A: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", A, A)


@dataclass(frozen=True)
class _ScaledRows:
    """Scaled rows. For classes the targets are -1 and 1, and there is no tube."""

    Z: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    tube: np.ndarray | None
    kernel: str

    def take(self, rows: np.ndarray) -> _ScaledRows:
        return _ScaledRows(self.Z[rows], self.targets[rows], self.weights[rows], self.tube, self.kernel)

    def solve(self, setting: Setting, iterations: int) -> tuple[np.ndarray, np.ndarray, bool]:
        """The dual weights (rows, outputs), the intercepts, and whether the solver converged."""
        from sklearn.svm import SVC, SVR

        (C, gamma), small = setting, len(self.Z) <= GRAM_ROWS
        inputs = _gram(self.kernel, gamma, self.Z, self.Z, _squares(self.Z)) if small else self.Z
        kernel = "precomputed" if small else KERNELS[self.kernel]
        options = {"C": C, "gamma": gamma, "kernel": kernel, "max_iter": iterations}
        duals, intercepts, converged = np.zeros(self.targets.shape), self.targets[0].copy(), True
        for at in np.flatnonzero(np.ptp(self.targets, axis=0)):
            checkpoint()
            machine = SVC(**options) if self.tube is None else SVR(epsilon=self.tube[at], **options)
            machine.random_state = 0  # or the fit draws one from NumPy's global generator
            with guarded_filters(ignore="Solver terminated early"):  # fit_status_ tells
                machine.fit(inputs, self.targets[:, at], self.weights)
            duals[machine.support_, at], intercepts[at] = machine.dual_coef_[0], machine.intercept_[0]
            converged &= machine.fit_status_ == 0
        return duals, intercepts, converged

    def error(self, outputs: np.ndarray) -> np.ndarray:
        """For each row: the absolute error, or the squared hinge, which is smoother than a count of mistakes."""
        if self.tube is None:
            return np.square(np.minimum(Hinge().value(self.targets > 0, outputs), 2)).sum(axis=1)
        return Absolute().value(self.targets, outputs).sum(axis=1)


def fit(params: Fields, data: Data, context: Context) -> Fitted[SvmState]:
    scaler, classes = standard_scaler(data.X, data.weights), data.indicators
    center, spread = np.full((2, data.y.shape[1]), 0.5) if classes else robust_moments(data.y, data.weights)
    Z, targets = on_grid(scale(scaler, data.X)), on_grid((data.y - center) * reciprocal(spread))
    tube = None if classes else on_grid(data.eps * reciprocal(spread))
    scaled = _ScaledRows(Z, targets, on_grid(data.weights).clip(1e-6), tube, params["kernel"])
    (C, gamma), held_out = _tune(params, scaled, data, context)
    duals, intercepts, converged = scaled.solve((C, gamma), max(200_000 + 50 * len(data), 2 * 10**8 // len(data)))
    if not converged and params["C"] is not None:
        warn(f"svm stopped before it converged with C={C:g}. Use a smaller C, or leave it out.")
    used = duals.any(axis=1)
    state: SvmState = {
        "scaler": scaler,
        "kernel": params["kernel"],
        "gamma": gamma,
        "support": Z[used],
        "squares": _squares(Z[used]),
        "duals": duals[used] * spread,
        "offset": intercepts * spread + center,
    }
    info = {"C": C, "gamma": gamma if params["kernel"] == "gaussian" else None, "support_vectors": used.sum()}
    return Fitted(state, info, None if held_out is None else held_out * spread + center)


def _tune(params: Fields, scaled: _ScaledRows, data: Data, context: Context) -> tuple[Setting, np.ndarray | None]:
    """The given or best setting, and if there was a choice its scaled outputs for the rows that judged it."""
    inputs, is_linear = max(1, int(np.count_nonzero(scaled.Z.any(axis=0)))), scaled.kernel == "linear"
    Cs = [params["C"]] if params["C"] else 4.0 ** np.arange(-3, 6) / (inputs if is_linear else 1)
    gammas = [params["gamma"] or 1.0] if params["gamma"] or is_linear else 3.0 ** np.arange(-5, 4) / inputs
    rows = np.sort(context.rng.permutation(len(data))[:TUNING_ROWS])
    inner = inner_splits(data.take(rows), context, TUNING_SPLITS)
    splits = [(rows[training], rows[test]) for training, test in inner]
    if not splits or len(Cs) == len(gammas) == 1:
        return (Cs[len(Cs) // 2], gammas[len(gammas) // 2]), None

    def judge(at: tuple[int, int]) -> tuple[float, np.ndarray]:
        def outputs(training: np.ndarray, test: np.ndarray) -> np.ndarray:
            part, gamma = scaled.take(training), gammas[at[1]]
            duals, intercepts, _ = part.solve((Cs[at[0]], gamma), 1000 + 30 * len(training))
            return _gram(scaled.kernel, gamma, scaled.Z[test], part.Z, _squares(part.Z)) @ duals + intercepts

        held_out = held_out_path(splits, data.y.shape, outputs)
        return float(mean_over(splits, scaled.error(held_out), data.weights)), held_out

    best, held_out = _walk_downhill(judge, len(Cs), len(gammas))
    return (Cs[best[0]], gammas[best[1]]), held_out


def _walk_downhill(
    judge: Callable[[tuple[int, int]], tuple[float, Any]], height: int, width: int
) -> tuple[tuple[int, int], Any]:
    """From the middle of a grid to a cell that no neighbour clearly beats. Returns it, with what `judge` added."""
    best = (height // 2, width // 2)
    seen = {best: judge(best)}
    while seconds_left() > 0:
        near = itertools.product(range(best[0] - 1, best[0] + 2), range(best[1] - 1, best[1] + 2))
        new = [at for at in near if at not in seen and 0 <= at[0] < height and 0 <= at[1] < width]
        seen.update(zip(new, pool.parallel_map(judge, new), strict=True))
        challenger = min(seen, key=lambda at: seen[at][0])
        if not seen[challenger][0] < 0.998 * seen[best][0]:
            break
        best = challenger
    return best, seen[best][1]


def evaluate(state: SvmState, X: np.ndarray) -> np.ndarray:
    Z, support = scale(state["scaler"], X), state["support"]
    outputs = np.empty((len(Z), len(state["offset"])))
    for rows in pool.chunks(len(Z), 1 + BLOCK_CELLS // (1 + len(support))):
        outputs[rows] = _gram(state["kernel"], state["gamma"], Z[rows], support, state["squares"]) @ state["duals"]
    return outputs + state["offset"]


# For `varied`. Most members still choose their C: a small fixed one can err ten times as much on precise data.
VARIETY: dict[str, Any] = {"training": {"C": [None, None, 100]}}
KINDS["svm"] = Kind(
    svm,
    fit,
    evaluate,
    SvmState,
    eps=True,
    refusal=refusal,
    stored_rows=lambda state: len(state["support"]),
    variety=VARIETY,
)
