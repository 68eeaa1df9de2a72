"""Crosstraining: train a mixed population on each of several partitions, keep what tests best, and average."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model, check_models, untrained, with_core
from entool.core.record import Partitions
from entool.core.registry import KINDS, Fitted, NoState, kind_of, refusal
from entool.core.stripping import needs_rows
from entool.core.summary import name_of
from entool.ensembles.combination import combined, ensemble_kind, with_temperature
from entool.ensembles.crosstraining.default_population import FEWEST_ROWS, Population, default_population
from entool.ensembles.crosstraining.mixture import Selection
from entool.ensembles.crosstraining.nested_estimate import held_out_outputs
from entool.ensembles.crosstraining.population_fits import PopulationFits
from entool.ensembles.crosstraining.recording_population import default_views
from entool.ensembles.crosstraining.refits import Candidates, only_refits, with_refits
from entool.ensembles.crosstraining.selection import RULES
from entool.ensembles.crosstraining.trials import Finalists, allow_trials, hold_trials
from entool.ensembles.crosstraining.variants import variant_of
from entool.ensembles.leaderboard import leaderboard, report
from entool.ensembles.partitioning import check_partitions, in_order, make_splits, partition_refusal
from entool.numerics.splits import Split, as_columns
from entool.numerics.statistics import moments
from entool.runtime import deadlines
from entool.runtime.checks import check_choice, check_count, check_flag, check_number, memory_refusal
from entool.runtime.deadlines import seconds_left
from entool.runtime.messages import Refusal
from entool.runtime.warnings import warn

__all__ = ["crosstraining"]

USUAL_PARTITIONS = 5
TRAINING_SHARE = 0.85  # of a time limit; the last fits still have to wind up and be tested


def crosstraining(
    models: Model | Sequence[Model] | None = None,
    *,
    partitions: Any = None,
    repeats: int | None = None,
    select: str = "greedy",
    weighting: str = "equal",
    ordered: bool = False,
    gap: int = 0,
    time_limit: float | None = None,
    effort: int = 1,
    keep_rows: bool = True,
    refit: bool | None = None,
    nonnegative: bool | None = None,
) -> Model:
    """The untrained stacking ensemble that `crosstrain` trains: to `train`, `crossvalidate`, `compare` or nest.

    Each candidate model is trained on each cross-validation fold (a "partition"). The out-of-fold predictions decide
    which models stay, their weights and the calibration of probabilities.

    Parameters
    ----------
    models : Model or list of Models, optional
        The candidate models (base learners), such as ``[ridge(), rbf(), forest()]``. By default a dozen or so are
        chosen from the task and the shape of the data: linear models, Gaussian processes, neural networks, tree
        ensembles and others. Only that default set leaves gross outliers of y out of training, after a warning.
    partitions : int, matrix (rows, partitions) or scikit-learn splitter, optional
        The cross-validation folds. A count gives that many disjoint test sets, stratified by class or event; 1 holds
        out a fifth of the rows, and makes the error estimate optimistic. In a matrix each column is one split, in which
        0 trains, 1 tests, and any other number leaves the row out. By default 5, or with the default `models` from 3
        (over 30,000 rows) to 10 (up to 150 rows).
    repeats : int, optional
        How often the folds are drawn anew (repeated cross-validation), which steadies the result on few rows. By
        default once, or more on small data and with `effort`. With `ordered`, the borders of the blocks move. A matrix,
        or a splitter with a fixed ``random_state``, gives the same folds again, and only the members' seeds differ.
    select : {"greedy", "best", "classic"}, default "greedy"
        How the ensemble is formed. "greedy" is stacking: non-negative weights that sum to 1 are fitted to the
        out-of-fold predictions. "best" keeps the best model of each fold. "classic" is the two-stage selection of the
        MATLAB toolbox ENTOOL.
    weighting : {"equal", "error"}, default "equal"
        "equal" leaves the weights as `select` gave them. "error" divides each member's weight by its error on its test
        fold.
    ordered : bool, default False
        True says that the rows are in order of time, so that the test sets of all splits are contiguous blocks. Set it
        for time series and for data that drift.
    gap : int, default 0
        With `ordered`, how many rows on each side of a test block are kept out of training. Set it to the distance over
        which rows overlap or are correlated.
    time_limit : float, optional
        Seconds after which the best ensemble so far is returned; by default there is no limit. At least one member
        always trains. With a limit, `seed` no longer fixes the result.
    effort : int, default 1
        Spends up to about this many times the time on more repeats and, with the default `models`, on more candidates
        and other hyperparameters for the leading ones. Expect a small gain.
    keep_rows : bool, default True
        False gives a model to share without its training data. It uses only kinds that predict without stored rows, and
        keeps only refits on all rows. `generalization_error` still has its metrics, but `out_of_train`,
        `predict_interval` and `novelty` no longer work. This is no formal privacy guarantee.
    refit : bool, optional
        Whether each selected model is also trained on all rows, once for each repeat. Those members get two thirds of
        its weight. By default True, unless `models`, `partitions` or another `select` is given. `mars` and `polynomial`
        get no such refit, because one untested choice of terms would weigh too much.
    nonnegative : bool, optional
        Whether predictions and prediction intervals stop at 0, as for a concentration. By default they do if y is never
        negative and comes within one standard deviation of 0.

    Returns
    -------
    Model
        Untrained. `train` takes the data, with any `groups`, `weights`, `task` and `seed`.

    References
    ----------
    - Wichard, J. D. and Ogorzalek, M. (2004). Time series prediction with ensemble models. *IEEE International Joint
      Conference on Neural Networks*, 1625-1630.
    - Wolpert, D. H. (1992). Stacked generalization. *Neural Networks* 5, 241-259.
    - Breiman, L. (1996). Stacked regressions. *Machine Learning* 24, 49-64.
    - Caruana, R. et al. (2004). Ensemble selection from libraries of models. *International Conference on Machine
      Learning*.
    - van der Laan, M. J., Polley, E. C. and Hubbard, A. E. (2007). Super learner. *Statistical Applications in Genetics
      and Molecular Biology* 6, article 25.
    - Guo, C. et al. (2017). On calibration of modern neural networks. *International Conference on Machine Learning*,
      1321-1330.

    Examples
    --------
    >>> X = np.linspace(0, 6, 60)
    >>> model = et.train(et.crosstraining([et.ridge(), et.knn()], partitions=4, select="best"), X, np.sin(X), seed=0)
    >>> [member.kind for member in model.members]
    ['knn', 'knn', 'knn', 'knn']
    """
    params = {
        "models": None if models is None else [untrained(model) for model in check_models(models)],
        "partitions": check_partitions(partitions),
        "repeats": None if repeats is None else check_count("repeats", repeats, 1, 1000),
        "select": check_choice("select", select, RULES),
        "weighting": check_choice("weighting", weighting, ("equal", "error")),
        "ordered": check_flag("ordered", ordered),
        "gap": check_count("gap", gap, 0, 2**40),
        "time_limit": None if time_limit is None else check_number("time_limit", time_limit, 0, strict=True),
        "effort": check_count("effort", effort, 1, 100),
        "keep_rows": check_flag("keep_rows", keep_rows),
        "refit": None if refit is None else check_flag("refit", refit),
        "nonnegative": None if nonnegative is None else check_flag("nonnegative", nonnegative),
    }
    return Model("crosstraining", params)


def refuse(params: Fields, data: Data) -> str | None:
    fewest = 2 if params["models"] else FEWEST_ROWS
    if len(data) < fewest:
        return f"Crosstraining needs at least {fewest} rows, and got {len(data)}. Add rows, or train a single model."
    keeping = [model for model in params["models"] or () if needs_rows(model)]
    if keeping and not params["keep_rows"]:
        return f"{name_of(keeping[0])} needs training rows to predict. Leave it out, or use keep_rows=True."
    if not params["keep_rows"] and params["refit"] is False:
        return "keep_rows=False keeps only refits, since fits to different folds give rows away. Leave refit out."
    if params["nonnegative"] and not (data.task.quantities and data.y.min() >= 0):
        found = f"y goes down to {data.y.min():.4g}" if data.task.quantities else f"this task is {data.schema.task}"
        return f"nonnegative=True is for a quantity that is never negative, and {found}. Leave it out."
    count = params["partitions"] if isinstance(params["partitions"], int) else USUAL_PARTITIONS
    count *= params["repeats"] or params["effort"]
    too_large = memory_refusal(10 * count * len(data), f"{count:,} partitions", "Use fewer partitions or repeats.")
    return too_large or partition_refusal(params, in_order(params, data))


def tables(params: Fields, data: Data) -> float:
    """Selection copies every model's test outputs of each repeat, and their mean, four times."""
    population = _population(params, in_order(params, data))[0]
    return 5 + 4 * (len(population.models) + population.variants) * (1 + _repeats(params, population))


def _repeats(params: Fields, population: Population) -> int:
    return params["repeats"] or (population.repeats if params["partitions"] is None else params["effort"])


def seconds(params: Fields) -> float | None:
    return params["time_limit"] and TRAINING_SHARE * params["time_limit"]


def wished_views(params: Fields, data: Data) -> list[Fields]:
    return [] if params["models"] else default_views(data)


def fit(params: Fields, data: Data, context: Context) -> Fitted[NoState]:
    return deadlines.within(seconds(params), lambda: _fit(params, in_order(params, data), context))


def _fit(params: Fields, data: Data, context: Context) -> Fitted[NoState]:
    population, left_out = _population(params, data)
    partitions = population.partitions if params["partitions"] is None else params["partitions"]
    repeats = _repeats(params, population)
    splits = make_splits(partitions, repeats, data, context.child(0))
    ignored = np.empty(0, dtype=np.intp)
    if params["models"] is None:
        splits, ignored = _set_wild_rows_aside(splits, data)
    selection = Selection(params["select"], params["weighting"], context.child(2).seed, ignored)

    fits = PopulationFits(population.models, splits, data, context.child(1), _floor(params, data))
    finalists = Finalists(np.arange(len(population.models)))
    if _is_default_mixture(params) and allow_trials(splits):
        finalists = hold_trials(fits, selection, partial(_variants, params, population, data, context.child(3)))
    fits.train_everywhere(finalists.models.tolist())
    out_of_fold = fits.out_of_fold()
    judged = out_of_fold.without(ignored)
    judged = judged if judged.tested.any() else out_of_fold
    mixture = selection.mixture(judged.of_models(finalists.models))

    candidates = Candidates.of(judged, finalists.models, mixture.weights)
    if not params["keep_rows"]:
        candidates = only_refits(candidates, fits, repeats, judged.model_errors)
    elif params["refit"] or (params["refit"] is None and _is_default_mixture(params) and params["partitions"] is None):
        candidates = with_refits(candidates, fits, repeats, judged.model_errors)
    kept = np.nonzero(candidates.weights)
    members = [member for cell in zip(*kept, strict=True) if (member := fits.outcomes[cell].member)]
    if mixture.temperatures is not None:
        temperatures = mixture.temperatures[np.searchsorted(finalists.models, kept[1])]
        members = list(map(with_temperature, members, temperatures.tolist()))
    if fits.floor is not None:
        members = [with_core(member, floor=fits.floor) for member in members]
    info = {
        "member_partition": kept[0],
        "member_errors": candidates.errors[kept],
        "temperature": mixture.shared_temperature,
        "leaderboard": _leaderboard(fits.models, candidates, finalists),
        "stopped": len(fits.models) - len(finalists.models),
        "left_out": left_out,
        "dropped": fits.failures(),
        "cut": fits.cut(),
        "out_of_time": seconds_left() < 0,
    }
    _warn_if_only_constants(fits)
    masks = Partitions(*(as_columns(list(rows), len(data)) for rows in zip(*fits.splits, strict=True)))
    held_out = held_out_outputs(out_of_fold, finalists, selection)
    return Fitted({}, info, held_out, masks, combined(members, candidates.weights[kept]))


def _floor(params: Fields, data: Data) -> np.ndarray | None:
    """For each output. A y that stays far from 0, such as an age, shows nothing about a bound there."""
    asked = params["nonnegative"]
    if asked is False or not data.task.quantities or data.task.log_link or data.reduction is not None:
        return None
    least = data.y.min(axis=0)
    bounded = (least >= 0) & ((least <= moments(data.y, data.weights)[1]) | bool(asked))
    return np.where(bounded, 0.0, -np.inf) if bounded.any() else None


def _is_default_mixture(params: Fields) -> bool:
    return params["models"] is None and params["select"] == "greedy"


def _warn_if_only_constants(fits: PopulationFits) -> None:
    learners = [outcome for (_, at), outcome in fits.outcomes.items() if not kind_of(fits.models[at]).constant]
    if not any(outcome.member for outcome in learners) and not all(outcome.failure for outcome in learners):
        warn(
            "The time limit ended before anything but the baseline was trained, so this model predicts a constant. "
            "Raise time_limit, or use fewer rows or inputs."
        )


def _leaderboard(models: Sequence[Model], candidates: Candidates, finalists: Finalists) -> list[dict[str, Any]]:
    """Models that were stopped come last, as their errors are from other rows."""
    names, is_finalist = list(map(name_of, models)), np.isin(np.arange(len(models)), finalists.models)
    board = []
    for among in is_finalist, ~is_finalist:
        partition, model = members = np.nonzero(candidates.present & among)
        board += leaderboard(
            names, model, candidates.errors[members], candidates.tested[partition], candidates.weights[members]
        )
    return board


def _unsuitable(model: Model, params: Fields, data: Data) -> str | None:
    if not params["keep_rows"] and needs_rows(model):
        return f"{model.kind} needs training rows to predict."
    reason = refusal(model, data)
    return reason.cause if isinstance(reason, Refusal) else reason


def _variants(
    params: Fields, population: Population, data: Data, context: Context, model: int, weight: float
) -> list[Model]:
    """A model's share of the population's variants. Which ones they are does not depend on any test row."""
    rng = context.child(model).rng
    drawn = [variant_of(population.models[model], rng) for _ in range(round(weight * population.variants))]
    return [variant for variant in drawn if variant and not _unsuitable(variant, params, data)]


def _population(params: Fields, data: Data) -> tuple[Population, list[str]]:
    """What to train, and why any of the default population is left out."""
    if params["models"]:
        return Population(list(params["models"]), USUAL_PARTITIONS, params["effort"]), []
    population = default_population(data, params["effort"])
    reasons = [_unsuitable(model, params, data) for model in population.models]
    suitable = [model for model, reason in zip(population.models, reasons, strict=True) if not reason]
    return replace(population, models=suitable), list(dict.fromkeys(filter(None, reasons)))


def _set_wild_rows_aside(splits: list[Split], data: Data) -> tuple[list[Split], np.ndarray]:
    """Those that the gate has announced, and no others. They neither train nor judge."""
    wild = data.wild
    if wild is None or any(wild[training].all() for training, _ in splits):
        return splits, np.empty(0, dtype=np.intp)
    return [(training[~wild[training]], test) for training, test in splits], np.flatnonzero(wild)


KINDS["crosstraining"] = ensemble_kind(
    crosstraining, fit, refusal=refuse, report=report, tables=tables, wished_views=wished_views, seconds=seconds
)
