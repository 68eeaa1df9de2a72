"""Ridge's penalty under the losses that have no closed form. All work on the principal components of the inputs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields
from entool.learners.linear import state as linear
from entool.learners.linear.eigen_ridge import Spectrum
from entool.learners.linear.interior_point import Ramps, solve_ramps
from entool.learners.linear.logistic_path import Solution, log_losses, logistic_path
from entool.numerics.criteria import penalized
from entool.numerics.losses import CLASS_LOSSES, huber_threshold
from entool.numerics.splits import Split
from entool.numerics.statistics import moments, robust_moments
from entool.runtime import pool
from entool.runtime.deadlines import seconds_left

PATIENCE = 2  # a default path ends this many penalties after its best
WILDEST = 1e6  # in robust spreads. Beyond it a robust loss pulls no harder, and y would only cost digits
LEAST_THRESHOLD = 1e-6


@dataclass(frozen=True)
class Problem:
    """How to fit, along a path of penalties, and how to score. F is a column of ones and the components."""

    F: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    path: Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], Iterator[Solution]]
    losses: Callable[[np.ndarray, np.ndarray], np.ndarray]  # of y and the outputs, for each row
    as_mse: Callable[
        [float], float
    ]  # what takes the place of the mean squared error in a criterion, from the mean loss
    leaves_out: bool = False  # whether its solutions have leave-one-out outputs that may be used


@dataclass(frozen=True)
class Choice:
    penalty: float
    coefficients: np.ndarray
    held_out: np.ndarray
    errors: np.ndarray  # infinite or NaN where the path had ended


def design(spectrum: Spectrum) -> np.ndarray:
    return np.hstack([np.ones((len(spectrum.y), 1)), spectrum.rotated()])


def default_penalties(spectrum: Spectrum, least: float = 1e-9) -> np.ndarray:
    """Two to a decade while they matter, then the `least` share of the largest eigenvalue."""
    shares = np.logspace(1.5, -9, 22)
    matter = shares > max(2 * least, 2e-4 * spectrum.eigenvalues.min(initial=spectrum.largest) / spectrum.largest)
    return spectrum.largest * np.r_[shares[matter], least]


def search(problem: Problem, penalties: np.ndarray, criterion: str, splits: list[Split], patience: float) -> Choice:
    """Walk down the penalties, on all rows and on each split in step, until the error has stopped falling."""
    F, y, weights = problem.F, problem.y, problem.weights
    whole = problem.path(F, y, weights, penalties) if criterion != "loo" or problem.leaves_out else None
    paths = (
        [] if problem.leaves_out else [problem.path(F[rows], y[rows], weights[rows], penalties) for rows, _ in splits]
    )
    errors, best = np.full(len(penalties), np.nan), 0
    for at in range(len(penalties)):
        solution, held_out = next(whole) if whole else None, np.full(y.shape, np.nan)
        for (_, test), inner in zip(splits, pool.parallel_map(next, paths), strict=False):
            held_out[test] = F[test] @ inner.coefficients
        if solution is None:
            errors[at] = linear.mean_over(splits, problem.losses(y, held_out), weights)
        else:
            held_out = solution.left_out if problem.leaves_out else held_out
            loss = weights @ problem.losses(y, held_out if criterion == "loo" else F @ solution.coefficients) / len(y)
            errors[at] = loss if criterion == "loo" else _criterion(criterion, problem, loss, solution.dof)
        if at == 0 or linear.first_best(errors) == at:
            best, kept, kept_held_out = at, solution, held_out
        # Under the strongest penalties nothing is fitted yet, and errors differ by chance.
        if at - max(best, 4) >= patience or seconds_left() < 0:
            break
    kept = kept or next(problem.path(F, y, weights, penalties[best : best + 1]))
    return Choice(float(penalties[best]), kept.coefficients, kept_held_out, errors)


def _criterion(criterion: str, problem: Problem, loss: float, dof: float) -> float:
    n, n_columns = problem.F.shape
    if criterion != "gcv" and n_columns >= n and dof > n / 2:  # log(mse) falls without end as a fit interpolates
        return np.inf
    return float(penalized(criterion, np.array(problem.as_mse(loss)), np.array(dof), n))


def logistic_problem(F: np.ndarray, indicators: np.ndarray, data: Data, tolerance: float = 1e-10) -> Problem:
    def path(F: np.ndarray, y: np.ndarray, weights: np.ndarray, penalties: np.ndarray) -> Iterator[Solution]:
        return logistic_path(F, y, weights, penalties, tolerance)

    # n log(mse) is then the deviance.
    return Problem(F, indicators, data.weights, path, log_losses, lambda loss: np.exp(2 * loss), data.independent)


def _ramp_problem(F: np.ndarray, y: np.ndarray, weights: np.ndarray, ramps: Ramps) -> Problem:
    def path(F: np.ndarray, y: np.ndarray, weights: np.ndarray, penalties: np.ndarray) -> Iterator[Solution]:
        for penalty in penalties:
            coefficients, dof = solve_ramps(F, y[:, 0], weights, penalty, ramps)
            yield Solution(coefficients[:, None], dof, np.empty(0))

    def as_mse(loss: float) -> float:
        return 2 * loss if ramps.softness else loss**2

    return Problem(F, y, weights, path, lambda y, z: ramps.loss(y, z)[:, 0], as_mse)


def fit_penalized(
    params: Fields, given: np.ndarray | None, spectrum: Spectrum, data: Data, context: Context
) -> tuple[Fields, Fields]:
    loss, criterion = params["loss"], params["criterion"]
    if loss in CLASS_LOSSES and not linear.holds_indicators(data):
        raise ValueError(f"ridge with loss={loss!r} needs classes, and was given other numbers. Use loss='squared'.")
    criterion = "loo" if criterion == "gcv" and not data.independent else criterion
    F, splits = design(spectrum), linear.inner_splits(data, context)
    penalties = default_penalties(spectrum) if given is None else given

    def choose(problem: Problem) -> Choice:
        return search(problem, penalties, criterion, splits, PATIENCE if given is None else np.inf)

    def one_output(at: int) -> Choice:
        y = data.y[:, [at]]
        if loss == "logistic":
            choice = choose(logistic_problem(F, np.hstack([1 - y, y]), data))
            return _in_units(replace(choice, coefficients=choice.coefficients[:, 1:], held_out=choice.held_out[:, 1:]))
        if loss == "hinge":
            return _in_units(choose(_ramp_problem(F, 2 * y - 1, data.weights, Ramps(hinge=True))))
        return _regress(F, y, data, loss, choose)

    choices = pool.parallel_map(one_output, range(data.y.shape[1]))
    coefficients, chosen = np.hstack([c.coefficients for c in choices]), np.array([c.penalty for c in choices])
    name = "inner splits" if criterion == "loo" and not (loss == "logistic" and data.independent) else criterion
    info = {
        "penalty": chosen[0] if len(chosen) == 1 else chosen,
        "held_out": np.hstack([choice.held_out for choice in choices]),
        "curve": linear.curve("penalty", penalties, name, np.array([choice.errors for choice in choices]), name),
    }
    return linear.linear_state(spectrum.center, spectrum.unrotated(coefficients[1:]), coefficients[0]), info


def _in_units(choice: Choice, center: float = 0.5, spread: float = 0.5) -> Choice:
    """Back from the scale of the solver. By default from scores about 0 to those of 0/1 indicators."""
    coefficients = spread * choice.coefficients
    coefficients[0] += center
    return replace(choice, coefficients=coefficients, held_out=center + spread * choice.held_out)


def _regress(F: np.ndarray, y: np.ndarray, data: Data, loss: str, choose: Callable[[Problem], Choice]) -> Choice:
    center, spread = (value.item() for value in (moments if loss == "squared" else robust_moments)(y, data.weights))
    unit = spread or 1.0
    y, ramps = np.clip((y - center) / unit, -WILDEST, WILDEST), Ramps(eps=min(data.eps / unit, WILDEST))
    if loss == "squared":
        ramps = replace(ramps, softness=1.0, slope=np.inf)
    choice = choose(_ramp_problem(F, y, data.weights, ramps))
    if loss == "huber":  # the threshold comes from held-out residuals of the absolute fit, which outliers do not move
        residuals = np.nan_to_num(y - choice.held_out, nan=1.0)
        threshold = max(huber_threshold(residuals, data.weights).item(), LEAST_THRESHOLD)
        choice = choose(_ramp_problem(F, y, data.weights, replace(ramps, softness=1.0, slope=threshold)))
    return _in_units(choice, center, spread)
