"""How well a classifier ranks, how honest its probabilities are, and what it confuses."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.core.evaluation import model_task
from entool.core.model import Model, check_trained
from entool.core.tasks.classification import decide
from entool.core.tasks.task import task_of
from entool.numerics.scores import auc, by_rank
from entool.plots.canvas import GREY, Axes, axes, finish, line_style, name_ticks
from entool.plots.judged import outputs_and_truth
from entool.runtime.checks import check_count

__all__ = ["plot_calibration", "plot_confusion", "plot_roc"]

MOST_WRITTEN_CLASSES = 15


def _shown_classes(model: Model, positive: Any) -> list[tuple[int, str]]:
    """The positive class, or else each one."""
    schema = check_trained(model)[1]
    column, names = task_of(schema).positive_column(positive), task_of(schema).output_names
    return list(enumerate(names)) if column is None else [(column, names[column])]


def plot_roc(model: Model, X: Any = None, y: Any = None, *, positive: Any = None, ax: Any = None) -> Axes:
    """The ROC curve of a class against the rest.

    Parameters
    ----------
    model : Model
    X, y : optional
        Rows that the model has not seen. By default its `out_of_train` outputs.
    positive : label, optional
        By default the larger of two numbers, and otherwise each class.
    ax : matplotlib Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> x = np.arange(40)
    >>> et.plot_roc(et.train(et.lda(), x, x >= 20)).get_legend().get_texts()[0].get_text()
    'AUC 1.000: True'
    """
    p, truth, weights = outputs_and_truth(model, X, y, "classification", "plot_roc")
    shown = [(at, name) for at, name in _shown_classes(model, positive) if 0 < truth[:, at].sum() < len(truth)]
    if not shown:
        raise ValueError("A ROC curve needs rows of the class and rows of another. Give rows of both.")
    ax, legend = axes(ax), []
    for number, (at, name) in enumerate(shown):
        hits, misses = (np.r_[0, side[0].cumsum()] for side in by_rank(p[:, at], truth[:, at], weights[None]))
        (line,) = ax.plot(misses / misses[-1], hits / hits[-1], **line_style(number))
        legend.append((line, f"AUC {auc(p[:, at], truth[:, at], weights[None])[0]:.3f}: {name}"))
    ax.plot([0, 1], [0, 1], ":", color=GREY)
    return finish(ax, "1 - specificity", "sensitivity", legend)


def plot_calibration(
    model: Model, X: Any = None, y: Any = None, *, positive: Any = None, bins: int = 10, ax: Any = None
) -> Axes:
    """How often a class occurs against its predicted probability, with standard errors.

    Parameters
    ----------
    model, X, y, positive, ax
        As in `plot_roc`.
    bins : int
        Equal parts of the range from 0 to 1. Neighbours are joined until each holds ten rows.

    Returns
    -------
    Axes

    Examples
    --------
    >>> x = np.arange(40)
    >>> et.plot_calibration(et.train(et.lda(), x, x >= 20)).get_xlabel()
    'predicted probability'
    """
    p, truth, weights = outputs_and_truth(model, X, y, "classification", "plot_calibration")
    bins, shown = check_count("bins", bins, 1, 1000), _shown_classes(model, positive)
    ax, legend = axes(ax), []
    for number, (at, name) in enumerate(shown):
        part = _joined_bins(np.minimum(p[:, at] * bins, bins - 1).astype(int))
        mass, count = np.bincount(part, weights), np.bincount(part)
        predicted, seen = (np.bincount(part, weights * column[:, at]) / mass for column in (p, truth))
        error = np.sqrt(np.abs(seen * (1 - seen)) / count)
        legend.append((ax.errorbar(predicted, seen, error, marker="o", markersize=4, **line_style(number)), name))
    legend.append((ax.plot([0, 1], [0, 1], ":", color=GREY)[0], "calibrated"))
    return finish(ax, "predicted probability", "observed frequency", legend)


def _joined_bins(bin_of_row: np.ndarray, fewest: int = 10) -> np.ndarray:
    joined = []
    number = 0
    held = 0
    counts = np.bincount(bin_of_row)
    for at, count in enumerate(counts):
        if held >= fewest and counts[at:].sum() >= fewest:
            number, held = number + 1, 0
        joined.append(number)
        held += count
    return np.array(joined)[bin_of_row]


def plot_confusion(model: Model, X: Any = None, y: Any = None, *, ax: Any = None) -> Axes:
    """The number of rows for each pair of a true and a predicted class. It follows `with_threshold`.

    Parameters
    ----------
    model, X, y, ax
        As in `plot_roc`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = et.plot_confusion(et.train(et.baseline(), [1, 2, 3], ["a", "b", "b"]), [4, 5], ["a", "b"])
    >>> ax.images[0].get_array().tolist()
    [[0, 1], [0, 1]]
    """
    p, truth, _ = outputs_and_truth(model, X, y, "classification", "plot_confusion")
    names, ax = model_task(model).output_names, axes(ax)
    counts = np.zeros((len(names), len(names)), dtype=int)
    np.add.at(counts, (truth.argmax(axis=1), decide(p, model.core.decision)), 1)
    ax.imshow(counts, cmap="Blues", vmin=0)
    for (row, column), count in np.ndenumerate(counts) if len(names) <= MOST_WRITTEN_CLASSES else ():
        ax.text(column, row, str(count), ha="center", va="center", color="w" if count > counts.max() / 2 else "k")
    crowded = sum(map(len, names)) > 30
    name_ticks(ax.xaxis, names, **({"rotation": 40, "ha": "right"} if crowded else {}))
    name_ticks(ax.yaxis, names)
    return finish(ax, "predicted class", "true class")
