"""Stochastic gradient boosting of any kind.

F_m = F_(m-1) + rate * step_m * h_m, where h_m is fitted to the negative gradient of the loss at F_(m-1).

A learner that can reproduce its targets would use up the gradient in one stage, noise and all. So each h_m sees only
a part of the rows, and step_m is the line search's answer on the others: what h_m merely memorized earns it no step.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from entool.core.data import Context, Data
from entool.core.fitting import evaluate_model
from entool.core.model import Fields, Model, with_state
from entool.core.registry import KINDS, Kind, takes_weights
from entool.core.registry import refusal as refusal_of
from entool.ensembles.bootstrap import in_turn, resampling_params, resampling_refusal, units_of
from entool.ensembles.combination import combined, evaluate
from entool.ensembles.member_fits import Outcome, Trial, attempt, report_failures
from entool.ensembles.partitioning import in_order
from entool.numerics.losses import Huber, loss_refusal
from entool.numerics.probabilities import log_of, softmax_of_scores
from entool.numerics.splits import Split, clear_of
from entool.numerics.statistics import ROUNDING, moments, reciprocal, robust_moments
from entool.runtime.checks import check_choice, check_number
from entool.runtime.deadlines import seconds_left

__all__ = ["boosting"]

PATIENCE = 10  # stages in a row that earn no step
LONGEST_STEP = 4.0  # in lengths of h
LEAST_CURVATURE = 0.02  # of the log loss; bounds the pull of a row that is confidently wrong
SMOOTHING = 0.1  # the absolute loss is rounded off within this share of Huber's threshold


def boosting(
    model: Model | Sequence[Model],
    size: int = 100,
    *,
    rate: float = 0.1,
    subsample: float = 0.5,
    loss: str = "squared",
    ordered: bool = False,
    gap: int = 0,
) -> Model:
    """Gradient boosting: a sum of small steps, each fitted to what the earlier ones left unexplained.

    Each stage trains on a part of the rows, and the others decide the length of its step. That keeps even a deep
    learner weak, and training stops once ten stages in a row bring nothing.

    Parameters
    ----------
    model : Model or list of Models
        Any that can regress, also for classes. Those of a list take turns.
    size : int
        The most stages.
    rate : float
        The share of each step that is taken, at most 1.
    subsample : float
        The share of the rows, groups or blocks that a stage trains on, below 1.
    loss : "squared", "absolute", "huber" or "logistic"
        For regression one of the first three, with train's `eps` as a dead zone. Classes always use the log loss.
    ordered, gap
        As in `bagging`.

    Returns
    -------
    Model
        A weighted sum of its members, or for classes of their log probabilities.

    Examples
    --------
    >>> X = np.linspace(0, 6, 60)
    >>> model = et.train(et.boosting(et.knn(), size=20, rate=0.3), X, np.sin(X), seed=0)
    >>> et.predict(model, [np.pi / 2]).round(1)
    array([1.])
    """
    if check_number("rate", rate, 0, strict=True) > 1:
        raise ValueError(f"rate must be at most 1, not {rate}.")
    own = {
        "rate": float(rate),
        "subsample": check_number("subsample", subsample, 0, 1, strict=True),
        "loss": check_choice("loss", loss, ("squared", "absolute", "huber", "logistic")),
    }
    return Model("boosting", {**resampling_params(model, size, ordered, gap), **own})


def refusal(params: Fields, data: Data) -> str | None:
    if data.classify and params["loss"] in ("absolute", "huber"):
        return f"boosting with loss={params['loss']!r} only regresses. For classes, leave loss out."
    regression = _as_regression(data)
    for model in params["model"]:
        if reason := refusal_of(model, regression):
            return f"The members of boosting regress on a gradient, also for classes. {reason}"
    return loss_refusal("boosting", params["loss"], data.classify) or resampling_refusal(params, data)


def fit(params: Fields, data: Data, context: Context) -> tuple[Fields, Fields]:
    data = in_order(params, data)
    regression, units, everything = _as_regression(data), units_of(data), np.arange(len(data))
    start = _best_constant(data, params["loss"])
    scores = np.tile(start, (len(data), 1))
    gains = reciprocal(moments(regression.y, data.weights)[1]) if not data.classify else np.ones(len(start))
    members: list[Model] = []
    weights: list[float] = []
    outcomes: list[Outcome] = []
    idle = 0
    for stage, model in enumerate(in_turn(params["model"], params["size"])):
        if members and (idle >= PATIENCE * len(params["model"]) or seconds_left() < 0):
            break
        targets, curvature = _newton_targets(data, scores, params["loss"])
        if members and (np.abs(targets) <= ROUNDING * np.abs(scores)).all():
            break
        training, others = _subsample(data, units, params["subsample"], context.child(stage, 0).rng)
        row_weights = data.weights * curvature
        if not takes_weights(model):
            targets, row_weights = targets * (curvature / curvature.mean())[:, None], data.weights
        # The first member also carries the constant, so that the ensemble is exactly the sum of its members.
        y = targets if members else start + params["rate"] * targets
        trial = Trial(model, context.child(stage, 1), training, everything, row_weights[training])
        outcome = attempt(replace(regression, y=y), trial)
        outcomes.append(outcome)
        idle += 1
        if outcome.member is None or outcome.outputs is None:
            continue
        member, direction = _in_task_of(data, outcome.member, outcome.outputs)
        if members:
            step = _line_search(direction[others] * gains, targets[others] * gains, row_weights[others])
            if not step > 0:
                continue
            weights.append(params["rate"] * step)
            scores = scores + weights[-1] * direction
        else:
            weights, scores = [1.0], direction
        members.append(member)
        idle = 0
    info = {"dropped": report_failures(outcomes), "stages": len(outcomes)}
    return combined(members, weights, "product" if data.classify else "sum"), info


def _as_regression(data: Data) -> Data:
    """What a stage trains on. Two classes need one score: the log odds of the second."""
    if not data.classify:
        return replace(data, eps=0.0)
    y = data.y[:, 1:] if data.y.shape[1] == 2 else data.y
    schema = replace(data.schema, task="regression", classes=None, output_shape=y.shape[1:], output_names=None)
    return replace(data, y=y, classify=False, eps=0.0, schema=schema)


def _best_constant(data: Data, loss: str) -> np.ndarray:
    if not data.classify:
        return (moments if loss == "squared" else robust_moments)(data.y, data.weights)[0]
    return _scores_of(np.maximum(data.weights @ data.y, 0.5)[None] / len(data))[0]


def _scores_of(probabilities: np.ndarray) -> np.ndarray:
    logs = log_of(probabilities)
    return logs[:, 1:] - logs[:, :1] if logs.shape[1] == 2 else logs - logs.mean(axis=1, keepdims=True)


def _newton_targets(data: Data, scores: np.ndarray, loss: str) -> tuple[np.ndarray, np.ndarray]:
    """The negative gradient over the curvature, and each row's curvature: the loss as weighted least squares."""
    if data.classify:
        two = data.y.shape[1] == 2
        p = softmax_of_scores(scores)
        curvature = np.maximum((p * (1 - p)).max(axis=1), LEAST_CURVATURE)
        return (data.y - p)[:, int(two) :] / curvature[:, None], curvature
    residuals = data.y - scores
    excess = residuals - np.clip(residuals, -data.eps, data.eps)
    if loss != "squared":
        threshold = Huber().scaled_to(residuals, data.weights).threshold
        # The absolute loss's gradient is a sign. It is scaled to the residuals, so that steps shrink with them.
        excess = np.clip(excess / (SMOOTHING if loss == "absolute" else 1), -threshold, threshold)
    return excess, np.ones(len(data))


def _subsample(data: Data, units: np.ndarray, share: float, rng: np.random.Generator) -> Split:
    """The rows that train, and those that judge the step. Where there are too few for both, all rows do both."""
    count = units.max() + 1
    others = (rng.permutation(count) >= min(math.ceil(share * count), count - 1))[units]
    training = np.flatnonzero(clear_of(others, data.rows, data.gap))
    return (training, np.flatnonzero(others)) if len(training) else (np.arange(len(data)), np.arange(len(data)))


def _in_task_of(data: Data, member: Model, outputs: np.ndarray) -> tuple[Model, np.ndarray]:
    """The member as a whole Model of the ensemble's task, and the scores that it then adds on the training rows."""
    if not data.classify:
        return member, outputs
    # The core reads a single output s as the scores (1 - s, s). This link makes s their difference.
    two = data.y.shape[1] == 2
    link = (
        {"slope": 0.5, "offsets": np.array([0, 0.5])} if two else {"slope": 1.0, "offsets": np.zeros(data.y.shape[1])}
    )
    member = replace(with_state(member, link=link), schema=data.schema)
    return member, _scores_of(evaluate_model(member, data.X))


def _line_search(direction: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> float:
    """The s that minimizes sum w |targets - s direction|². NaN if the direction is 0."""
    return float(np.minimum((weights @ (direction * targets)).sum() / (weights @ direction**2).sum(), LONGEST_STEP))


KINDS["boosting"] = Kind(boosting, fit, evaluate, eps=True, classes="own", missing=True, refusal=refusal)
