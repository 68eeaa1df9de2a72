"""The main job, in one call."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from entool.core.model import Model
from entool.core.training import train
from entool.ensembles.crosstraining.fit import crosstraining

__all__ = ["crosstrain"]


def crosstrain(
    X: Any,
    y: Any,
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
    sampleclass: Any = None,
    trainparams: dict[str, Any] | None = None,
    eps: float = 0.0,
    weights: Any = None,
    groups: Any = None,
    task: str | None = None,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Model:
    """Train a mixed population on several partitions, keep what tests best, and average.

    This is ``train(crosstraining(models, ...), X, y, ...)``. It needs no tuning: start with ``crosstrain(X, y)``.
    For signals, X is ``recordings(signals, fs)``.

    Parameters
    ----------
    X, y, sampleclass, trainparams, eps, weights, groups, task, seed, n_jobs, progress
        As in `train`.
    models, partitions, repeats, select, weighting, ordered, gap, time_limit, effort, refit, nonnegative
        As in `crosstraining`.
    keep_rows : bool
        False uses only kinds that need no training rows to predict, and keeps only a summary of the estimate.

    Returns
    -------
    Model
        ``info["test"]`` and ``info["training"]`` are boolean (rows, partitions) matrices, ``info["member_partition"]``
        gives each member's column in them, and ``info["leaderboard"]`` holds what `print` shows. The members
        from `refit` have last columns of their own, with no test rows.

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(-2, 2, size=(100, 2))
    >>> model = et.crosstrain(X, X[:, 0] * X[:, 1], seed=0)
    >>> et.predict(model, [[1.0, 1.5]]).round(1)
    array([1.5])
    """
    untrained = crosstraining(
        models,
        partitions=partitions,
        repeats=repeats,
        select=select,
        weighting=weighting,
        ordered=ordered,
        gap=gap,
        time_limit=time_limit,
        effort=effort,
        keep_rows=keep_rows,
        refit=refit,
        nonnegative=nonnegative,
    )
    return train(
        untrained,
        X,
        y,
        sampleclass,
        trainparams,
        eps,
        weights,
        groups=groups,
        task=task,
        seed=seed,
        n_jobs=n_jobs,
        progress=progress,
    )
