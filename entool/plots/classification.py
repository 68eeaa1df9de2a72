"""How well a classifier ranks, how honest its probabilities are, what acting on them gains, and what it confuses."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.analysis.validation.estimate import Estimate, check_thresholds, risks_of
from entool.core.model import Model
from entool.core.tasks.class_metrics import sets_to_rank
from entool.numerics.calibration_curve import calibration_curve
from entool.numerics.ranking import auc, roc_curve
from entool.numerics.scores import net_benefit
from entool.plots.canvas import GREY, Axes, axes, finish, line_style, name_ticks
from entool.plots.judged import Plotted, risks_to_plot, rows_to_plot
from entool.runtime.checks import check_count

__all__ = ["plot_calibration", "plot_confusion", "plot_decision_curve", "plot_roc"]

MOST_WRITTEN_CLASSES = 15
FEWEST_IN_A_BIN = 10
CURVE = "entool_curve_"


def _shown_classes(plotted: Plotted) -> list[tuple[int, str]]:
    """The positive class, or else each one."""
    column, names = plotted.positive, plotted.task.output_names
    return list(enumerate(names)) if column is None else [(column, names[column])]


def _curve(ax: Axes, x: np.ndarray, y: np.ndarray, name: str) -> Any:
    """In a style of its own, also beside the curves of earlier calls."""
    return ax.plot(x, y, label=f" {name}", gid=f"{CURVE}{len(ax.lines)}", **line_style(len(_curves(ax))))[0]


def _curves(ax: Axes) -> list[tuple[Any, str]]:
    """For the legend. A label starts with a space, as matplotlib hides one that starts with an underscore."""
    return [(line, str(line.get_label())[1:]) for line in ax.lines if str(line.get_gid()).startswith(CURVE)]


def plot_roc(
    model: Model | Estimate,
    X: Any = None,
    y: Any = None,
    *,
    positive: Any = None,
    time: float | None = None,
    ax: Any = None,
) -> Axes:
    """The ROC curve (receiver operating characteristic) of a class against the rest, with its AUC.

    It shows sensitivity, the true positive rate, against 1 - specificity, the false positive rate. For out-of-fold
    predictions it is the mean of the test sets' curves.

    Parameters
    ----------
    model : Model, or what `validate` or `crossvalidate` returns
        A trained model, or an estimate, which brings its own rows.
    X, y : array or table, optional
        Test rows that the model has not seen, and their outcomes. By default, and for its training rows, the plot shows
        its out-of-fold predictions (`out_of_train`).
    positive : label, optional
        The class that counts as the event. By default that of `with_threshold`, or the larger of two numbers, and
        otherwise each class. Of grades, that grade or a higher one.
    time : float, optional
        For survival, the event is one by this time, and the rows have censoring weights. By default as in `validate`.
    ax : matplotlib Axes, optional
        Where to draw. By default in a new figure. Those of an earlier call get a further curve, to compare models.

    Returns
    -------
    matplotlib Axes
        Those that were drawn on. ``ax.figure.savefig(path)`` saves the plot.

    References
    ----------
    - Fawcett, T. (2006). An introduction to ROC analysis. *Pattern Recognition Letters* 27, 861-874.

    Examples
    --------
    >>> x = np.arange(40)
    >>> et.plot_roc(et.train(et.lda(), x, x >= 20)).get_legend().get_texts()[0].get_text()
    'AUC 1.000: True'
    """
    plotted = risks_to_plot(model, X, y, positive, time, "plot_roc")
    judged = plotted.judged
    shown = [(at, name) for at, name in _shown_classes(plotted) if 0 < judged.y[:, at].sum() < len(judged.y)]
    if not shown:
        raise ValueError("A ROC curve needs rows of the class and rows of another. Give rows of both.")
    ax = axes(ax)
    for at, name in shown:
        p, happened, sets = judged.outputs[:, at], judged.y[:, at], sets_to_rank(judged, at)
        area = auc(p, happened, judged.weights[None], sets)[0]
        _curve(ax, *roc_curve(p, happened, judged.weights, sets), f"AUC {area:.3f}: {name}")
    ax.plot([0, 1], [0, 1], ":", color=GREY)
    return finish(ax, "1 - specificity", "sensitivity", _curves(ax))


def plot_calibration(
    model: Model | Estimate,
    X: Any = None,
    y: Any = None,
    *,
    positive: Any = None,
    time: float | None = None,
    bins: int = 10,
    ax: Any = None,
) -> Axes:
    """The calibration curve (reliability diagram): how often a class occurs against its predicted probability.

    The curve is smooth, with a pointwise 95% band. The axes span the central 98% of the probabilities, so a rare event
    fills the plot too.

    Parameters
    ----------
    model : Model, or what `validate` or `crossvalidate` returns
        A trained model, or an estimate, which brings its own rows.
    X, y : array or table, optional
        Test rows that the model has not seen, and their outcomes. By default, and for its training rows, the plot shows
        its out-of-fold predictions (`out_of_train`).
    positive : label, optional
        The class that counts as the event. By default that of `with_threshold`, or the larger of two numbers, and
        otherwise each class. Of grades, that grade or a higher one.
    time : float, optional
        For survival, the event is one by this time, and the rows have censoring weights. By default as in `validate`.
    bins : int, default 10
        Dots show the same for so many equally large groups of rows, or fewer so that each holds ten. 0 draws none.
    ax : matplotlib Axes, optional
        Where to draw. By default in a new figure. Those of an earlier call get a further curve, to compare models.

    Returns
    -------
    matplotlib Axes
        Those that were drawn on. ``ax.figure.savefig(path)`` saves the plot.

    References
    ----------
    - Van Calster, B., McLernon, D. J., van Smeden, M., Wynants, L. and Steyerberg, E. W. (2019). Calibration: the
      Achilles heel of predictive analytics. *BMC Medicine* 17, 230.

    Examples
    --------
    >>> x = np.arange(40)
    >>> et.plot_calibration(et.train(et.lda(), x, x >= 20)).get_xlabel()
    'predicted probability'
    """
    bins = check_count("bins", bins, 0, 1000)
    plotted = risks_to_plot(model, X, y, positive, time, "plot_calibration")
    judged, ax = plotted.judged, axes(ax)
    ends = []
    for at, name in _shown_classes(plotted):
        p, happened = judged.outputs[:, at], judged.y[:, at]
        curve = calibration_curve(p, happened, judged.sampling, 0.95)
        colour = _curve(ax, curve.risk, curve.observed, name).get_color()
        ax.fill_between(curve.risk, curve.low, curve.high, color=colour, alpha=0.2, linewidth=0.5)
        if bins:
            ax.scatter(*_in_bins(p, happened, judged.weights, bins), s=14, color=colour, zorder=3)
        ends += [curve.risk[0], curve.risk[-1]]
    diagonal = [min(ends), max(ends)]
    band = ax.fill_between([], [], [], color=GREY, alpha=0.2, linewidth=0.5)
    legend = [*_curves(ax), (band, "95% band"), (ax.plot(diagonal, diagonal, ":", color=GREY)[0], "calibrated")]
    return finish(ax, "predicted probability", "observed frequency", legend)


def _in_bins(p: np.ndarray, happened: np.ndarray, weights: np.ndarray, bins: int) -> list[np.ndarray]:
    """The means of both. Rows with the same probability stay together."""
    count = max(1, min(bins, len(p) // FEWEST_IN_A_BIN))
    part = np.unique(np.searchsorted(np.sort(p), p) * count // len(p), return_inverse=True)[1]
    return [np.bincount(part, weights * values) / np.bincount(part, weights) for values in (p, happened)]


def plot_decision_curve(
    model: Model | Estimate,
    X: Any = None,
    y: Any = None,
    *,
    positive: Any = None,
    time: float | None = None,
    thresholds: Any = None,
    ax: Any = None,
) -> Axes:
    """Decision curve analysis: the net benefit of acting where the risk reaches a threshold.

    The model has clinical utility at the thresholds where its curve lies above those of treating all and treating none.

    Parameters
    ----------
    model : Model, or what `validate` or `crossvalidate` returns
        A trained model, or an estimate, which brings its own rows.
    X, y : array or table, optional
        Test rows that the model has not seen, and their outcomes. By default, and for its training rows, the plot shows
        its out-of-fold predictions (`out_of_train`).
    positive : label, optional
        The event. It may be left out for two numbers or booleans, and after `with_threshold`.
    time : float, optional
        For survival, the event is one by this time, and the rows have censoring weights. By default as in `validate`.
    thresholds : list of floats, optional
        The risks at which one would act. By default from 0 to about the highest risks that the model gives.
    ax : matplotlib Axes, optional
        Where to draw. By default in a new figure. Those of an earlier call get a further curve, to compare models.

    Returns
    -------
    matplotlib Axes
        Those that were drawn on. ``ax.figure.savefig(path)`` saves the plot.

    References
    ----------
    - Vickers, A. J. and Elkin, E. B. (2006). Decision curve analysis: a novel method for evaluating prediction models.
      *Medical Decision Making* 26, 565-574.

    Examples
    --------
    >>> x = np.arange(40)
    >>> ax = et.plot_decision_curve(et.train(et.lda(), x, x >= 20), thresholds=[0.0, 0.5])
    >>> ax.lines[1].get_ydata().round(6).tolist()
    [0.5, 0.0]
    """
    task, judged, _, column = risks_to_plot(model, X, y, positive, time, "plot_decision_curve")
    p, happened, _ = risks_of(task, judged, column, "plot_decision_curve")
    share = float(np.average(happened, weights=judged.weights))
    usual = np.linspace(0, min(max(float(np.quantile(p, 0.99)), 2 * share, 0.01), 0.95), 96)
    grid = usual if thresholds is None else np.sort(check_thresholds(thresholds))
    ax = axes(ax)
    earlier = len(_curves(ax))
    _curve(ax, grid, net_benefit(p, happened, judged.weights, grid), f"model {earlier + 1}" if earlier else "model")
    of_all = ax.plot(
        grid, net_benefit(np.ones(len(p)), happened, judged.weights, grid), "--", color="black", linewidth=1
    )
    of_none = ax.plot(grid, np.zeros(len(grid)), ":", color=GREY)
    legend = [*_curves(ax), (of_all[0], "treat all"), (of_none[0], "treat none")]
    height = max(share, 0.01)
    ax.set_ylim(-0.25 * height, 1.1 * height)  # acting on all falls without bound
    of_class = "" if column is None else f" of {task.output_names[column]}"
    return finish(ax, f"threshold probability{of_class}", "net benefit", legend)


def plot_confusion(model: Model | Estimate, X: Any = None, y: Any = None, *, ax: Any = None) -> Axes:
    """The confusion matrix: the number of rows for each pair of a true and a predicted class.

    The predicted class is the likeliest, unless `with_threshold` set another rule.

    Parameters
    ----------
    model : Model, or what `validate` or `crossvalidate` returns
        A trained model, or an estimate, which brings its own rows.
    X, y : array or table, optional
        Test rows that the model has not seen, and their outcomes. By default, and for its training rows, the plot shows
        its out-of-fold predictions (`out_of_train`).
    ax : matplotlib Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib Axes
        Those that were drawn on. ``ax.figure.savefig(path)`` saves the plot.

    Examples
    --------
    >>> ax = et.plot_confusion(et.train(et.baseline(), [1, 2, 3], ["a", "b", "b"]), [4, 5], ["a", "b"])
    >>> ax.images[0].get_array().tolist()
    [[0, 1], [0, 1]]
    """
    task, judged, decision, _ = rows_to_plot(model, X, y, None, "plot_confusion")
    judged = judged.first_tests()
    names, ax = task.output_names, axes(ax)
    counts = np.zeros((len(names), len(names)), dtype=int)
    np.add.at(counts, (judged.y.argmax(axis=1), task.decided(judged.outputs, decision)), 1)
    ax.imshow(counts, cmap="Blues", vmin=0, aspect="auto")  # a fixed aspect lets the layout cut off long names
    for (row, column), count in np.ndenumerate(counts) if len(names) <= MOST_WRITTEN_CLASSES else ():
        ax.text(column, row, str(count), ha="center", va="center", color="w" if count > counts.max() / 2 else "k")
    name_ticks(ax.xaxis, names)
    name_ticks(ax.yaxis, names)
    return finish(ax, "predicted class", "true class")
