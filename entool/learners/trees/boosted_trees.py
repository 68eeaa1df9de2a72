"""Gradient-boosted trees from LightGBM, kept as plain arrays."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, TypedDict

import numpy as np

from entool.core.changed_inputs import by_evaluation
from entool.core.data import Context, Data
from entool.core.model import CoreState, Fields, Model, constructed
from entool.core.registry import KINDS, Change, Fitted, Kind
from entool.learners.trees.arrays import Trees, changed_inputs, joined, one_tree, summed, tree_inputs
from entool.learners.trees.shrinkage import sample_of
from entool.numerics.losses import loss_refusal
from entool.numerics.probabilities import softmax_of_scores
from entool.numerics.scaling import Scaler
from entool.numerics.statistics import reciprocal, robust_moments
from entool.runtime.checks import check_choice, check_count, check_share, memory_refusal
from entool.runtime.deadlines import checkpoint, seconds_left

__all__ = ["boosted_trees"]

OBJECTIVES = {"squared": "regression", "absolute": "regression_l1", "huber": "huber", "logistic": "binary"}
MOST_ROUNDS, PATIENCE = 1500, 40
INNER_SPLITS, PILOT_ROWS, MORE_ON_ALL_ROWS = 5, 1000, 1.15
DRAWS_OF_A_COLUMN = 12  # before a round gives up; the one useful column is then missed in one round of 160,000
HUBER_THRESHOLD = 0.5  # in robust standard deviations of y


class BoostedState(TypedDict):
    scaler: Scaler
    scores: Sequence[Trees]  # the trees of each score
    center: np.ndarray
    spread: np.ndarray
    softmax: bool


def boosted_trees(
    size: int | None = None, leaves: int | None = None, rate: float = 0.08, loss: str | None = None
) -> Model:
    """Gradient-boosted decision trees (GBDT, GBM), by LightGBM. The trained model no longer needs LightGBM.

    Parameters
    ----------
    size : int, optional
        The rounds of boosting (``n_estimators``). By default early stopping on up to three validation folds chooses
        them, and the fit to all rows takes 15% more.
    leaves : int, optional
        The most leaves of each tree (``num_leaves``). By default from 4 to 63, by the number of rows.
    rate : float, default 0.08
        The learning rate, above 0 and up to 1: the share of its Newton step that each tree takes. Smaller rates need
        more rounds.
    loss : {"squared", "absolute", "huber", "logistic"}, optional
        "absolute" and "huber" resist outliers in y. By default "squared" for values, "logistic" for classes, and
        Poisson's for counts.

    Returns
    -------
    Model
        Untrained. Once trained, ``info`` has the number of ``"rounds"`` and, if it chose them, the ``"curve"`` of the
        validation loss.

    References
    ----------
    - Friedman, J. H. (2001). Greedy function approximation: a gradient boosting machine. *Annals of Statistics* 29,
      1189-1232.
    - Ke, G. et al. (2017). LightGBM: a highly efficient gradient boosting decision tree. *Advances in Neural
      Information Processing Systems* 30, 3146-3154.

    Examples
    --------
    >>> x = np.linspace(0, 6, 200)
    >>> et.predict(et.train(et.boosted_trees(), x, np.sin(x), seed=0), [np.pi / 2]).round(1)
    array([1.])
    """
    params = {
        "size": None if size is None else check_count("size", size, 1, 10**5),
        "leaves": None if leaves is None else check_count("leaves", leaves, 2, 4096),
        "rate": check_share("rate", rate),
        "loss": None if loss is None else check_choice("loss", loss, OBJECTIVES),
    }
    return constructed("boosted_trees", params)


def settings_for(params: Fields, data: Data, seed: int) -> dict[str, Any]:
    n = len(data)
    several = data.classify and data.y.shape[1] > 2
    loss = data.task.training_loss(params["loss"], data.eps)
    return {
        "objective": "multiclass" if several else OBJECTIVES.get(loss.name, loss.name),
        "num_class": data.y.shape[1] if several else 1,
        "alpha": HUBER_THRESHOLD,
        "boost_from_average": data.classify,  # values are centered already, and robustly where the loss is
        "learning_rate": params["rate"],
        "num_leaves": params["leaves"] or int(np.clip(math.sqrt(n) / 2, 4, 63)),
        "min_data_in_leaf": int(np.clip(math.sqrt(n) / 4, 1, 20)),
        "min_data_in_bin": 1,
        "lambda_l2": 0.3 if data.classify else 2.0,
        "feature_fraction_bynode": min(1.0, 2.5 / math.sqrt(data.X.shape[1])),
        "bagging_fraction": 0.8,
        "bagging_freq": int(n >= 20),
        "use_missing": False,
        "feature_pre_filter": False,
        "seed": seed % 2**31,
        "num_threads": 1,
        "deterministic": True,
        "force_col_wise": True,
        "verbosity": -1,
    }


def fit(params: Fields, data: Data, context: Context) -> Fitted[BoostedState]:
    import lightgbm

    sample, settings = sample_of(data), settings_for(params, data, context.seed)
    center, spread, labels = sample.center, sample.spread, sample.targets[:, 0]
    rates = data.task.rates(data.y, data.weights) if data.task.log_link else None
    if data.classify:
        center, spread, labels = np.zeros(1), np.ones(1), data.labels
    elif rates:
        center, spread, labels = np.zeros(1), np.ones(1), rates.working(np.zeros(len(data)))[0]
    elif params["loss"] in ("absolute", "huber"):
        center, spread = robust_moments(data.y, data.weights)
        labels = np.clip((data.y - center) * reciprocal(spread), -1e6, 1e6)[:, 0]

    def rows_of(rows: np.ndarray | slice, reference: Any = None) -> Any:
        weights = sample.weights[rows]
        return lightgbm.Dataset(sample.inputs[rows], labels[rows], reference=reference, weight=weights, params=settings)

    pilots = []
    for training, test in [] if params["size"] else data.splits(INNER_SPLITS, context.rng)[: _n_pilots(data)]:
        pilots.append(lightgbm.Booster(settings, rows_of(training)))
        pilots[-1].add_valid(rows_of(test, pilots[-1].train_set), "held out")
    rounds, info = _best_rounds(pilots) if pilots else (params["size"] or 1, {})
    booster = lightgbm.Booster(settings, rows_of(slice(None)))
    for _ in range(rounds):
        if not _add_tree(booster) or seconds_left() < 0:
            break
    state = BoostedState(
        scaler=sample.scaler, scores=plain_trees(booster), center=center, spread=spread, softmax=data.classify
    )
    link = rates.link(_outputs(state, sample.inputs)[:, 0]) if rates else None
    return Fitted(state, {**info, "rounds": booster.current_iteration()}, core=CoreState(link=link))


def _add_tree(booster: Any) -> bool:
    """False if no split is left. `update` is true after one empty tree, though other columns may still split."""
    for _ in range(math.ceil(DRAWS_OF_A_COLUMN / booster.params["feature_fraction_bynode"])):
        checkpoint()
        if not booster.update():
            return True
    return False


def _n_pilots(data: Data) -> int:
    return min(3, math.ceil(PILOT_ROWS * INNER_SPLITS / len(data)))


def _best_rounds(pilots: list[Any]) -> tuple[int, dict[str, Any]]:
    losses: list[float] = []
    best = 0
    seconds = seconds_left()
    growing = pilots
    while len(losses) < min(MOST_ROUNDS, best + PATIENCE) and not (losses and seconds_left() < seconds / 2):
        growing = [pilot for pilot in growing if _add_tree(pilot)]
        losses.append(float(np.mean([pilot.eval_valid()[0][2] for pilot in pilots])))
        best = len(losses) - 1 if losses[-1] < losses[best] else best
    curve = {
        "x_label": "rounds",
        "y_label": "loss",
        "x": 1 + np.arange(len(losses)),
        "y": {"inner splits": np.array(losses)},
    }
    return math.ceil(MORE_ON_ALL_ROWS * (best + 1)), {"curve": curve}


def plain_trees(booster: Any) -> list[Trees]:
    """The trees of each score, read from LightGBM's text format. It links to leaf i by ~i, as entool does."""
    trees = []
    for text in booster.model_to_string().partition("end of trees")[0].split("\nTree=")[1:]:
        lines = dict(line.split("=", 1) for line in text.splitlines() if "=" in line)
        columns, low, high, thresholds, values = (
            np.array(lines[key].split(), dtype=float)
            for key in ("split_feature", "left_child", "right_child", "threshold", "leaf_value")
        )
        trees.append(one_tree(columns, low, high, thresholds, values[:, None]))
    n_scores = booster.num_model_per_iteration()
    return [joined(trees[score::n_scores]) for score in range(n_scores)]


def evaluate(state: BoostedState, X: np.ndarray) -> np.ndarray:
    return _outputs(state, tree_inputs(state["scaler"], X))


def _outputs(state: BoostedState, inputs: np.ndarray) -> np.ndarray:
    scores = state["center"] + state["spread"] * np.hstack([summed(trees, inputs) for trees in state["scores"]])
    return softmax_of_scores(scores) if state["softmax"] else scores


def changed(state: BoostedState, X: np.ndarray, changes: Iterable[Change]) -> Iterator[np.ndarray]:
    scaler, used = state["scaler"], np.concatenate([trees["splits"][:, 0] for trees in state["scores"]])
    return by_evaluation(partial(_outputs, state), tree_inputs(scaler, X), changed_inputs(scaler, used, changes))


def tasks(params: Fields) -> tuple[str, ...]:
    """A loss that the user chose for counts is that of a regression on them."""
    return ("regression", "classification") if params["loss"] else ("regression", "classification", "count")


def refusal(params: Fields, data: Data) -> str | None:
    if data.classify and params["loss"] not in (None, "logistic"):
        return f"boosted_trees with loss={params['loss']!r} only regresses. For classes, leave loss out."
    leaves = (params["size"] or MOST_ROUNDS) * min(params["leaves"] or 63, len(data)) * data.y.shape[1]
    too_large = memory_refusal(300.0 * leaves, "So many leaves", "Use a smaller size or fewer leaves.")
    return loss_refusal("boosted_trees", params["loss"], data.indicators) or too_large


# For `varied`. No stumps, as they miss every interaction.
VARIETY: dict[str, Any] = {"structure": {"leaves": [4, 8, 16, 64]}, "training": {"rate": [0.03, 0.1, 0.3]}}
KINDS["boosted_trees"] = Kind(
    boosted_trees,
    fit,
    evaluate,
    BoostedState,
    tasks=tasks,
    outputs="each",
    refusal=refusal,
    variety=VARIETY,
    tables=6,
    changed=changed,
    blanks="sided",
)
