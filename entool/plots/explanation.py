"""How a model was tuned, and what it learned."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.analysis.inspection.dependence import Dependence
from entool.analysis.inspection.importance import Importance
from entool.analysis.inspection.shapley import Explanation
from entool.core.model import Model, check_trained
from entool.plots.canvas import BLUE, GREY, RED, Axes, axes, finish, line_style, name_ticks, short
from entool.runtime.checks import check_choice, check_count

__all__ = ["plot_curve", "plot_explanation", "plot_importance", "plot_partial_dependence"]

LONGEST_VALUE = 14  # letters: any number fits, and a long category is cut


def plot_curve(model: Model, *, ax: Any = None) -> Axes:
    """A network's learning curve, or the validation curve by which a model chose its complexity.

    The first is the loss during training. The second is the criterion for each candidate of a hyperparameter.

    Parameters
    ----------
    model : Model
        One with ``info["curve"]``, such as a trained `mlp`, `ridge`, `knn` or `mars`.
    ax : matplotlib Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib Axes
        Those that were drawn on. ``ax.figure.savefig(path)`` saves the plot.

    Examples
    --------
    >>> x = np.linspace(0, 6, 50)
    >>> et.plot_curve(et.train(et.ridge(), x, np.sin(x))).get_xlabel()
    'penalty'
    """
    check_trained(model)
    curve = (model.info["each"][0] if model.core.copies else model.info).get("curve")
    if curve is None:
        raise ValueError(f"This {model.kind} has no curve. Plot a model such as ridge or mlp, or one of model.members.")
    ax, lines = axes(ax), curve["y"].items()
    legend = [(ax.plot(curve["x"], y, marker=".", **line_style(at))[0], name) for at, (name, y) in enumerate(lines)]
    for values, set_scale, ratio in (curve["x"], ax.set_xscale, 500), (list(curve["y"].values()), ax.set_yscale, 30):
        known = np.array(values)[np.isfinite(values)]
        if len(known) and 0 < ratio * known.min() < known.max():
            set_scale("log")
    return finish(ax, curve["x_label"], curve["y_label"], legend)


def plot_importance(result: Importance, top: int = 20, *, ax: Any = None) -> Axes:
    """Permutation feature importance: a bar for each of the most important inputs, with its standard error.

    Parameters
    ----------
    result : Importance
        What `importance` returns.
    top : int, default 20
        The most inputs to draw. A new figure grows with them, and on your own Axes their names shrink to fit.
    ax : matplotlib Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib Axes
        Those that were drawn on. ``ax.figure.savefig(path)`` saves the plot.

    References
    ----------
    - Breiman, L. (2001). Random forests. *Machine Learning* 45, 5-32.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(50, 2))
    >>> y = X @ [0.2, 1.0]
    >>> et.plot_importance(et.importance(et.train(et.ridge(), X, y), X, y)).get_yticklabels()[0].get_text()
    'x1'
    """
    if not isinstance(result, Importance):
        raise TypeError("plot_importance draws what importance returns: plot_importance(importance(model, X, y)).")
    order = np.argsort(-result.values, kind="stable")[: check_count("top", top, 1, 200)]
    ax = axes(ax, len(order))
    ax.barh(np.arange(len(order)), result.values[order], xerr=result.stderr[order], color=BLUE, ecolor="black")
    ax.axvline(0, color=GREY, linewidth=0.8)
    name_ticks(ax.yaxis, [result.names[at] for at in order])
    ax.set_ylim(len(order) - 0.5, -0.5)
    return finish(ax, f"rise of the {result.measure} when shuffled", "")


def plot_explanation(result: Explanation, row: int | None = None, top: int = 15, *, ax: Any = None) -> Axes:
    """Shapley (SHAP) values: a waterfall plot for one row, or a beeswarm summary of all rows.

    The waterfall shows how each feature moves the row's output from the base.

    Parameters
    ----------
    result : Explanation
        What `explain` returns.
    row : int, optional
        A position among the rows explained. By default all of them, as dots in the colour of the input's value.
    top : int, default 15
        So many inputs are named. For one row the others are summed.
    ax : matplotlib Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib Axes
        Those that were drawn on. ``ax.figure.savefig(path)`` saves the plot.

    References
    ----------
    - Lundberg, S. M. and Lee, S.-I. (2017). A unified approach to interpreting model predictions. *Advances in Neural
      Information Processing Systems* 30, 4765-4774.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(50, 2))
    >>> result = et.explain(et.train(et.ridge(), X, X @ [0.2, 1.0]), [1, 2])
    >>> et.plot_explanation(result).get_yticklabels()[0].get_text()
    'x1 = 2'
    """
    if not isinstance(result, Explanation):
        raise TypeError("plot_explanation draws what explain returns: plot_explanation(explain(model, X)).")
    top = check_count("top", top, 1, 200)
    if row is None and len(result.values) > 1:
        return _swarm(result, top, ax)
    return _waterfall(result, 0 if row is None else check_count("row", row, 0, len(result.values) - 1), top, ax)


def _waterfall(result: Explanation, row: int, top: int, ax: Any) -> Axes:
    order = np.argsort(-np.abs(result.values[row]), kind="stable")
    steps = result.values[row, order[:top]]
    names = [result.names[at] for at in order[:top]]
    values = [f" = {short(result._text_of(row, at), LONGEST_VALUE)}" for at in order[:top]]
    if len(order) > top:
        steps = np.append(steps, result.values[row, order[top:]].sum())
        names.append(f"{len(order) - top:,} more")
        values.append("")
    ax, end = axes(ax, len(steps)), result.base + steps.sum()
    bars = ax.barh(np.arange(len(steps)), steps, left=end - np.cumsum(steps), color=np.where(steps > 0, RED, BLUE))
    for bar in bars:
        bar.sticky_edges.x.clear()
    name_ticks(ax.yaxis, names, notes=values)
    ax.set_ylim(len(steps) - 0.5, -0.5)
    legend = [
        (ax.axvline(result.base, color=GREY, linestyle=":"), f"base {result.base:.3g}"),
        (ax.axvline(end, color="black", linewidth=0.8), f"this row {end:.3g}"),
    ]
    return finish(ax, result.output, "", legend, on_top=True)


def _swarm(result: Explanation, top: int, ax: Any) -> Axes:
    from scipy.stats import rankdata

    order = np.argsort(-np.abs(result.values).mean(axis=0), kind="stable")[:top]
    ax = axes(ax, round(1.5 * len(order)))
    jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(result.values))
    for place, at in enumerate(order):
        known = result._on_a_scale(at)
        ranks = (rankdata(result._inputs[known, at]) - 0.5) / max(known.sum(), 1)
        ax.scatter(result.values[~known, at], place + jitter[~known], s=10, color=GREY)
        dots = ax.scatter(
            result.values[known, at], place + jitter[known], s=10, c=ranks, cmap="viridis", vmin=0, vmax=1
        )
    scale = ax.figure.colorbar(dots, ax=ax, label="value of the input (grey: text or blank)", shrink=0.8)
    scale.set_ticks([0, 1], labels=["low", "high"])
    ax.axvline(0, color=GREY, linewidth=0.8)
    name_ticks(ax.yaxis, [result.names[at] for at in order])
    ax.set_ylim(len(order) - 0.5, -0.5)
    return finish(ax, f"Shapley value, for the {result.output}", "")


def plot_partial_dependence(result: Dependence, *, positive: Any = None, ax: Any = None) -> Axes:
    """The partial dependence plot (PDP): the mean output along one input.

    Parameters
    ----------
    result : Dependence
        What `partial_dependence` returns.
    positive : label, optional
        The one class whose probability to draw. Of two classes, which mirror each other, by default that of
        `with_threshold` or else the second. Of more, by default each.
    ax : matplotlib Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib Axes
        Those that were drawn on. ``ax.figure.savefig(path)`` saves the plot.

    References
    ----------
    - Friedman, J. H. (2001). Greedy function approximation: a gradient boosting machine. *Annals of Statistics* 29,
      1189-1232.

    Examples
    --------
    >>> X = {"dose": np.linspace(0, 6, 50)}
    >>> model = et.train(et.knn(), X, np.sin(X["dose"]))
    >>> et.plot_partial_dependence(et.partial_dependence(model, X, "dose")).get_xlabel()
    'dose'
    """
    if not isinstance(result, Dependence):
        raise TypeError("plot_partial_dependence draws what partial_dependence(model, X, column) returns.")
    curves = dict(zip(result.output_names, result.values.reshape(len(result.grid), -1).T, strict=True))
    of_classes = not result._of_quantities and len(curves) > 1
    if positive is not None and not of_classes:
        raise ValueError("positive names a class, and this model has none. Leave it out.")
    if positive is not None or (of_classes and len(curves) == 2):
        usual = result.output_names[1 if result._positive is None else result._positive]
        shown = usual if positive is None else check_choice("positive", str(positive), tuple(curves))
        curves = {shown: curves[shown]}
    ax = axes(ax)
    numeric = result.grid.dtype.kind == "f" and not np.isnan(result.grid).any()  # a blank has no place on an axis
    places, legend = result.grid if numeric else np.arange(len(result.grid)), []
    for at, (name, values) in enumerate(curves.items()):
        style = line_style(at) | ({} if numeric else {"linestyle": "none", "marker": "osD^v"[at % 5]})
        legend.append((ax.plot(places, values, **style)[0], name))
    if not numeric:
        blank = np.isnan(result.grid) if result.grid.dtype.kind == "f" else [at is None for at in result.grid]
        name_ticks(ax.xaxis, np.where(blank, "(missing)", result.grid.astype(object)).tolist())
        ax.set_xlim(-0.5, len(places) - 0.5)
    if len(curves) > 1:
        return finish(ax, result.name, "mean probability" if of_classes else "mean output", legend)
    (name,) = curves
    if of_classes:
        return finish(ax, result.name, f"mean probability of {name}")
    return finish(ax, result.name, f"mean predicted {name}" if result._of_quantities else name)
