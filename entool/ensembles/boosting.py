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

from entool.core.data import Context, Data, Reduction
from entool.core.model import Fields, Model, with_core
from entool.core.registry import KINDS, Fitted, NoState, takes_weights
from entool.core.registry import refusal as refusal_of
from entool.ensembles.bootstrap import in_turn, resampling_params, resampling_refusal
from entool.ensembles.combination import combined, ensemble_kind
from entool.ensembles.member_fits import MemberFit, Outcome, attempt, report_failures
from entool.ensembles.partitioning import in_order
from entool.numerics.calibration import Link
from entool.numerics.losses import Absolute, Huber, Loss, Poisson, loss_refusal
from entool.numerics.probabilities import scores_of
from entool.numerics.rates import Rates
from entool.numerics.splits import Split, clear_of
from entool.numerics.statistics import ROUNDING, moments, reciprocal
from entool.runtime.checks import check_choice, check_number, check_share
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
    """Gradient boosting of any base learner: a sum of small steps, each fitted to what the earlier ones left.

    Each stage trains on a part of the rows, and the others decide the length of its step. That keeps even a deep
    learner weak, and training stops early once ten stages in a row bring nothing. For trees, `boosted_trees` and
    `boosted_extra_trees` are the dedicated kinds.

    Parameters
    ----------
    model : Model or list of Models
        The base learner: any kind that can regress, also when y is classes. Those of a list take turns.
    size : int, default 100
        The largest number of stages.
    rate : float, default 0.1
        The learning rate (shrinkage): the share of each step that is taken, at most 1. A lower one needs more stages.
    subsample : float, default 0.5
        The share of the rows, groups or blocks that a stage trains on, between 0 and 1.
    loss : {"squared", "absolute", "huber", "logistic"}, default "squared"
        For regression one of the first three; "absolute" and "huber" resist outliers. Errors within train's `eps` cost
        nothing. Other tasks use their likelihood, so leave it out for them.
    ordered : bool, default False
        True says that the rows are in order of time, so that contiguous blocks are drawn in place of single rows.
    gap : int, default 0
        With `ordered`, how many rows on each side of a held-out block are kept out of a stage's training.

    Returns
    -------
    Model
        Untrained: pass it to `train`. It becomes a weighted sum of its members, or for other tasks than regression of
        their log probabilities, log means or log hazards.

    References
    ----------
    - Friedman, J. H. (2001). Greedy function approximation: a gradient boosting machine. *Annals of Statistics* 29,
      1189-1232.
    - Friedman, J. H. (2002). Stochastic gradient boosting. *Computational Statistics & Data Analysis* 38, 367-378.

    Examples
    --------
    >>> X = np.linspace(0, 6, 60)
    >>> model = et.train(et.boosting(et.knn(), size=20, rate=0.3), X, np.sin(X), seed=0)
    >>> et.predict(model, [np.pi / 2]).round(1)
    array([1.])
    """
    own = {
        "rate": check_share("rate", rate),
        "subsample": check_number("subsample", subsample, 0, 1, strict=True),
        "loss": check_choice("loss", loss, ("squared", "absolute", "huber", "logistic")),
    }
    return Model("boosting", {**resampling_params(model, size, ordered, gap), **own})


def refusal(params: Fields, data: Data) -> str | None:
    if not data.regress and params["loss"] in ("absolute", "huber"):
        return f"boosting with loss={params['loss']!r} only regresses. For classes and other tasks, leave loss out."
    regression = _stage_data(data)
    for model in params["model"]:
        if reason := refusal_of(model, regression):
            return f"The members of boosting regress on a gradient, also for classes. {reason}"
    return loss_refusal("boosting", params["loss"], data.indicators) or resampling_refusal(params, data)


def fit(params: Fields, data: Data, context: Context) -> Fitted[NoState]:
    data = in_order(params, data)
    regression = _stage_data(data)
    units = data.units
    everything = np.arange(len(data))
    loss = data.task.training_loss(params["loss"], data.eps)
    rates = data.task.rates(data.y, data.weights) if data.task.log_link else None
    start = np.zeros(1) if rates else loss.best_constant(regression.y, data.weights)
    scores = np.tile(start, (len(data), 1))
    gains = reciprocal(moments(data.y, data.weights)[1]) if data.regress else np.ones(len(start))
    members: list[Model] = []
    weights: list[float] = []
    outcomes: list[Outcome] = []
    idle = 0
    for stage, model in enumerate(in_turn(params["model"], params["size"])):
        if members and (idle >= PATIENCE * len(params["model"]) or seconds_left() < 0):
            break
        if rates:
            targets, curvature = _targets_of_rates(rates, scores, data.weights)
        else:
            targets, curvature = _newton_targets(loss, regression.y, scores, data.weights)
        if members and (np.abs(targets) <= ROUNDING * np.abs(scores)).all():
            break
        training, others = _subsample(data, units, params["subsample"], context.child(stage, 0).rng)
        row_weights = data.weights * curvature
        if not takes_weights(model):
            targets, row_weights = targets * (curvature / curvature.mean())[:, None], data.weights
        # The first member also carries the constant, so that the ensemble is exactly the sum of its members.
        y = targets if members else start + params["rate"] * targets
        job = MemberFit(model, context.child(stage, 1), training, everything, row_weights[training])
        outcome = attempt(replace(regression, y=y), job)
        outcomes.append(outcome)
        idle += 1
        if outcome.member is None or outcome.outputs is None:
            continue
        member, direction = _in_task_of(data, rates, outcome.member, outcome.outputs)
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
    if rates and members:
        members[0] = with_core(members[0], link=rates.link(scores[:, 0], topped=False))  # a top would be the sum's
    info = {"dropped": report_failures(outcomes), "stages": len(outcomes)}
    return Fitted({}, info, core=combined(members, weights, "sum" if data.regress else "product"))


def _stage_data(data: Data) -> Data:
    """A stage regresses on a gradient, which is no indicator of a class and has no dead zone."""
    regression = data.as_regression()
    schema = replace(regression.schema, classes=None)
    return replace(
        regression, schema=schema, eps=0.0, alike=data.alike, reduction=Reduction(data.strata, indicators=False)
    )


def _newton_targets(
    loss: Loss, y: np.ndarray, scores: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The negative gradient over the curvature, and each row's curvature: the loss as weighted least squares."""
    if isinstance(loss, Absolute):
        # Its gradient is a sign. Rounded off near 0 and scaled to the residuals, it gives steps that shrink with them.
        threshold = Huber().scaled_to(y - scores, weights).threshold
        return -Huber(loss.eps, SMOOTHING * threshold).gradient(y, scores) / SMOOTHING, np.ones(len(y))
    curvature = np.maximum(loss.curvature(scores).max(axis=1), LEAST_CURVATURE)
    return -loss.scaled_to(y - scores, weights).gradient(y, scores) / curvature[:, None], curvature


def _targets_of_rates(rates: Rates, scores: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same for Poisson's loss. A larger curvature shortens a row's step, and leaves the optimum where it is."""
    (y, exposed), means = rates.working(scores[:, 0]), Poisson().outputs(scores[:, 0])
    curvature = np.maximum(means, (y - means) / LONGEST_STEP)
    return ((y - means) / curvature)[:, None], np.maximum(curvature * exposed / weights, 1e-6)


def _subsample(data: Data, units: np.ndarray, share: float, rng: np.random.Generator) -> Split:
    """The rows that train, and those that judge the step. Where there are too few for both, all rows do both."""
    count = units.max() + 1
    others = (rng.permutation(count) >= min(math.ceil(share * count), count - 1))[units]
    training = np.flatnonzero(clear_of(others, data.rows, data.gap))
    return (training, np.flatnonzero(others)) if len(training) else (np.arange(len(data)), np.arange(len(data)))


def _in_task_of(data: Data, rates: Rates | None, member: Model, outputs: np.ndarray) -> tuple[Model, np.ndarray]:
    """The member as a whole Model of the ensemble's task, and the scores that it then adds on the training rows."""
    if data.regress:
        return member, outputs
    if rates:
        added = data.task.linear_scale(data.task.linked(rates.factor, outputs))[:, :1]
        return replace(with_core(member, link=rates.factor), schema=data.schema), added
    # A link reads a single output s as the scores (1 - s, s). This one makes s their difference.
    slope, offsets = (0.5, np.array([0, 0.5])) if data.n_outputs == 2 else (1.0, np.zeros(data.n_outputs))
    link = Link(slope=slope, offsets=offsets, logs=False)
    return replace(with_core(member, link=link), schema=data.schema), scores_of(data.task.linked(link, outputs))


def _line_search(direction: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> float:
    """The s that minimizes sum w |targets - s direction|². NaN if the direction is 0."""
    return float(np.minimum((weights @ (direction * targets)).sum() / (weights @ direction**2).sum(), LONGEST_STEP))


KINDS["boosting"] = ensemble_kind(
    boosting, fit, tasks=("regression", "classification", "count", "survival"), reduces=False, refusal=refusal
)
