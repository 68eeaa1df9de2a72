"""The inside of an ensemble: its decomposition, its members, and its partitions."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.analysis.inspection.decomposition import Decomposition, ens_decompose
from entool.analysis.records import labelled_rows
from entool.core.model import Model, check_trained
from entool.core.prediction import member_outputs_of
from entool.plots.canvas import BLUE, GREEN, GREY, ORANGE, RED, SKY, Axes, axes, finish, name_ticks
from entool.runtime.warnings import overhear

__all__ = ["plot_correlation", "plot_decomposition", "plot_members", "plot_partitions"]

MOST_NAMED = 25
MOST_DRAWN_ROWS = 5000


def plot_decomposition(model: Model, X: Any, y: Any, *, ax: Any = None) -> Axes:
    """The ambiguity decomposition E = E_bar - A_bar as members are added, the heaviest first.

    E is the ensemble's error, E_bar its members' mean error, and A_bar their ambiguity, or diversity.

    Parameters
    ----------
    model : Model
        A trained ensemble that averages its members.
    X, y : array or table
        Test rows that it has not seen, and their outcomes, as in `ens_decompose`.
    ax : matplotlib Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib Axes
        Those that were drawn on. ``ax.figure.savefig(path)`` saves the plot.

    References
    ----------
    - Krogh, A. and Vedelsby, J. (1995). Neural network ensembles, cross validation, and active learning. *Advances in
      Neural Information Processing Systems* 7, 231-238.

    Examples
    --------
    >>> x = np.linspace(0, 6, 50)
    >>> model = et.train(et.bagging(et.tree(), 5), x, np.sin(x))
    >>> len(et.plot_decomposition(model, x + 0.05, np.sin(x + 0.05)).lines)
    3
    """
    whole = ens_decompose(model, X, y)
    data = overhear(lambda: labelled_rows(model, X, y))[0]  # ens_decompose has said it all
    matrix, targets = data.X, data.y
    order = np.argsort(-whole.member_weights, kind="stable")
    weights, outputs = whole.member_weights[order], member_outputs_of(model, matrix)[:, order]
    means = np.cumsum(outputs * weights[:, None], axis=1) / np.cumsum(weights)[:, None]
    task = data.task
    E = task.squared_distances(means - task.truth(targets)[:, None], targets[:, None]).mean(axis=0)
    E_bar = np.cumsum(weights * whole.member_errors[order]) / np.cumsum(weights)
    ax, counts = axes(ax), 1 + np.arange(len(order))
    curves = [(E_bar, RED, "--", "Ē, members"), (E, BLUE, "-", "E, ensemble")]
    curves.append((E_bar - E, GREEN, ":", "Ā, ambiguity"))
    legend = [
        (ax.plot(counts, values, dash, color=colour, marker=".")[0], name) for values, colour, dash, name in curves
    ]
    ax.xaxis.get_major_locator().set_params(integer=True)
    ax.set_ylim(bottom=0)
    return finish(ax, "members", whole.measure, legend, on_top=True)


def _by_name(parts: Decomposition) -> dict[str, np.ndarray]:
    """The members' numbers under each name, the heaviest name first."""
    names = np.array(parts.member_names)
    found = {name: np.flatnonzero(names == name) for name in dict.fromkeys(parts.member_names)}
    return dict(sorted(found.items(), key=lambda pair: -parts.member_weights[pair[1]].sum()))


def plot_members(model: Model, X: Any, y: Any, *, ax: Any = None) -> Axes:
    """Each member's error beside the ensemble's, in one row for each kind, with that kind's weight.

    A heavier member (base learner) has a larger dot. The 25 heaviest kinds are drawn.

    Parameters
    ----------
    model : Model
        A trained ensemble that averages its members.
    X, y : array or table
        Test rows that it has not seen, and their outcomes, as in `ens_decompose`.
    ax : matplotlib Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib Axes
        Those that were drawn on. ``ax.figure.savefig(path)`` saves the plot.

    Examples
    --------
    >>> x = np.linspace(0, 6, 50)
    >>> model = et.train(et.ensemble([et.ridge(), et.knn()], [1, 3]), x, np.sin(x))
    >>> ax = et.plot_members(model, x + 0.05, np.sin(x + 0.05))
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['75% knn', '25% ridge']
    """
    parts = ens_decompose(model, X, y)
    kinds = list(_by_name(parts).items())[:MOST_NAMED]
    ax = axes(ax, len(kinds))
    for row, (_, own) in enumerate(kinds):
        sizes = 15 + 60 * parts.member_weights[own] / parts.member_weights.max()
        dots = ax.scatter(parts.member_errors[own], np.full(len(own), row), sizes, color=BLUE, alpha=0.6)
    name_ticks(ax.yaxis, [f"{parts.member_weights[own].sum():.0%} {name}" for name, own in kinds])
    ax.set_ylim(len(kinds) - 0.5, -0.5)
    legend = [(dots, "member"), (ax.axvline(parts.E, color=RED), "ensemble")]
    return finish(ax, parts.measure, "", legend, on_top=True)


def plot_correlation(model: Model, X: Any, y: Any, *, ax: Any = None) -> Axes:
    """A heat map of the correlation between the members' errors, with the members of each kind together.

    Low correlations mean diversity, which is what averaging gains from.

    Parameters
    ----------
    model : Model
        A trained ensemble that averages its members.
    X, y : array or table
        Test rows that it has not seen, and their outcomes, as in `ens_decompose`.
    ax : matplotlib Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib Axes
        Those that were drawn on. ``ax.figure.savefig(path)`` saves the plot.

    Examples
    --------
    >>> x = np.linspace(0, 6, 50)
    >>> model = et.train(et.bagging(et.tree(), 5), x, np.sin(x))
    >>> et.plot_correlation(model, x + 0.05, np.sin(x + 0.05)).images[0].get_array().shape
    (5, 5)
    """
    parts = ens_decompose(model, X, y)
    kinds, ax = _by_name(parts), axes(ax)
    order = np.concatenate(list(kinds.values()))
    image = ax.imshow(parts.correlation[np.ix_(order, order)], cmap="cividis", vmax=1, aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="correlation of errors", shrink=0.8)
    if len(kinds) <= MOST_NAMED:
        sizes = np.array([len(own) for own in kinds.values()])
        name_ticks(ax.yaxis, list(kinds), np.cumsum(sizes) - (sizes + 1) / 2)
    ax.xaxis.get_major_locator().set_params(integer=True)
    return finish(ax, "member", "")


def plot_partitions(model: Model, *, ax: Any = None) -> Axes:
    """Which rows train, test or are left out in each partition: the cross-validation folds or bootstrap samples.

    Of long data, 5,000 evenly spaced rows are drawn.

    Parameters
    ----------
    model : Model
        A trained ensemble or forecaster.
    ax : matplotlib Axes, optional
        Where to draw. By default in a new figure.

    Returns
    -------
    matplotlib Axes
        Those that were drawn on. ``ax.figure.savefig(path)`` saves the plot.

    Examples
    --------
    >>> x = np.linspace(0, 6, 50)
    >>> et.plot_partitions(et.crosstrain(x, np.sin(x), [et.knn()], partitions=4)).images[0].get_array().shape
    (4, 50)
    """
    from matplotlib.colors import ListedColormap
    from matplotlib.patches import Patch

    check_trained(model)
    partitions = model.record.partitions
    if partitions is None:
        raise ValueError(f"This {model.kind} has no partitions: it is a single model, or was stripped. Use crosstrain.")
    roles = partitions.training + 2 * partitions.test
    (n_rows, count), ax = roles.shape, axes(ax)
    colours = {"left out": GREY, "training": SKY, "test": ORANGE}
    style: dict[str, Any] = {"cmap": ListedColormap(list(colours.values())), "vmin": 0, "vmax": 2, "aspect": "auto"}
    extent = -0.5, n_rows - 0.5, count - 0.5, -0.5
    ax.imshow(roles[:: 1 + (n_rows - 1) // MOST_DRAWN_ROWS].T, interpolation="nearest", extent=extent, **style)
    ax.yaxis.get_major_locator().set_params(integer=True)
    patches = [Patch(color=colour, label=name) for at, (name, colour) in enumerate(colours.items()) if at in roles]
    ax.legend(handles=patches, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False, fontsize="small")
    return finish(ax, "row", "partition")
