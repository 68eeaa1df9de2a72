"""Radial basis networks, trained as Gaussian processes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NotRequired, TypedDict

import numpy as np

from entool.core.changed_inputs import by_evaluation
from entool.core.data import Context, Data
from entool.core.model import Fields, Model, constructed
from entool.core.registry import KINDS, Change, Fitted, Kind
from entool.learners.gaussian_process.amplitudes import (
    KernelRows,
    Network,
    Packed,
    fit_all_centers,
    fit_some_centers,
    network_outputs,
    pack_network,
)
from entool.learners.gaussian_process.covariance import FAMILIES, Covariance
from entool.learners.gaussian_process.marginal_likelihood import Form, learn_covariance
from entool.learners.gaussian_process.moved_rows import is_separable, moved_outputs
from entool.numerics.scaling import Scaler, of_columns, robust_scaler, scale, standard_scaler
from entool.numerics.statistics import moments, reciprocal
from entool.runtime.checks import check_choice, check_count, check_flag, memory_refusal

__all__ = ["rbf"]

ALL_CENTERS_UP_TO = 3000
USUAL_CENTERS = 1000
MOST_MIXED_INPUTS = 200
FEWEST_GROUPS = 20
INNER_SPLITS = 3
NOISE_STEP, MOST_NOISE_STEPS = 5.0, 8


class RbfState(TypedDict):
    scaler: Scaler
    covariance: Covariance
    network: Network
    packed: NotRequired[Packed]


def rbf(
    kernel: str = "matern",
    centers: int | str | None = None,
    widths: str = "each",
    linear: bool = True,
    warp: bool = False,
    scaling: str = "standard",
    criterion: str = "gcv",
) -> Model:
    """Gaussian process regression (kriging), whose mean is also known as kernel ridge regression or an RBF network.

    The kernel's hyperparameters (length scales, smoothness and noise) maximize the marginal likelihood times a prior.
    It predicts the posterior mean; intervals come from `predict_interval`, not from the posterior variance. Classes are
    fitted as a regression on their indicators, which is then calibrated.

    Parameters
    ----------
    kernel : {"matern", "gaussian", "anova"}, default "matern"
        The covariance function. "matern" learns its smoothness, between the orders 1/2 and 5/2. "gaussian" is the
        squared exponential. "anova" is a product of one Matérn function for each feature, which learns how much each
        acts alone and how much with others. It suits up to about 40 features.
    centers : "all", int or "forward", optional
        The rows that carry a basis function (inducing points): every row, which is the exact Gaussian process; so many
        random rows; or those that forward selection picks among up to 1,000. By default all rows up to 3,000, and
        otherwise 1,000. Fewer save time and memory.
    widths : {"each", "one", "full"}, default "each"
        A length scale for each feature (automatic relevance determination, ARD), one for all, or a whole linear map of
        up to 200 features.
    linear : bool, default True
        Adds a linear kernel, which carries trends beyond the training rows.
    warp : bool, default False
        Input warping: learns a smooth transform of each feature, for effects that are steep in only a part of its
        range.
    scaling : {"standard", "robust"}, default "standard"
        "standard" standardizes the features. "robust" scales them by quartiles and draws outliers in.
    criterion : {"gcv", "aic", "bic"}, default "gcv"
        What stops the selection of ``centers="forward"``: generalized cross-validation, or an information criterion.

    Returns
    -------
    Model
        Untrained. Once trained, ``info["length_scales"]`` is in the units of X, and ``info["noise"]`` is the variance
        of the noise over that of the kernel.

    References
    ----------
    - Rasmussen, C. E. and Williams, C. K. I. (2006). *Gaussian Processes for Machine Learning*. MIT Press. With fewer
      centers than rows, the fit is their subset of regressors.
    - Chen, S., Cowan, C. F. N. and Grant, P. M. (1991). Orthogonal least squares learning algorithm for radial basis
      function networks. *IEEE Transactions on Neural Networks* 2, 302-309. The idea of ``centers="forward"``.

    Examples
    --------
    >>> X = np.linspace(0, 6, 40)
    >>> et.predict(et.train(et.rbf(), X, np.sin(X), seed=0), [np.pi / 2]).round(2)
    array([1.])
    """
    if isinstance(centers, str):
        centers = check_choice("centers", centers, ("all", "forward"))
    elif centers is not None:
        centers = check_count("centers", centers)
    params = {
        "kernel": check_choice("kernel", kernel, FAMILIES),
        "centers": centers,
        "widths": check_choice("widths", widths, ("each", "one", "full")),
        "linear": check_flag("linear", linear),
        "warp": check_flag("warp", warp),
        "scaling": check_choice("scaling", scaling, ("standard", "robust")),
        "criterion": check_choice("criterion", criterion, ("gcv", "aic", "bic")),
    }
    return constructed("rbf", params)


def center_count(centers: Any, n_rows: int) -> int:
    if centers == "all" or (centers is None and n_rows <= ALL_CENTERS_UP_TO):
        return n_rows
    return min(n_rows, centers if isinstance(centers, int) else USUAL_CENTERS)


def fit(params: Fields, data: Data, context: Context) -> Fitted[RbfState]:
    scaler = (robust_scaler if params["scaling"] == "robust" else standard_scaler)(data.X, data.weights)
    mean, spread = moments(data.y, data.weights)
    spread[:] = spread.max()  # several columns arrive together only if they are one quantity
    S, y = scale(scaler, data.X), (data.y - mean) * reciprocal(spread)
    form = Form(params["kernel"], params["widths"], params["warp"], params["linear"])
    rows = _one_of_each_group(data, context.rng)
    covariance = learn_covariance(form, S[rows], y[rows], data.weights[rows], context.rng)
    given = KernelRows(covariance, S, y, covariance["noise"] / data.weights)

    inflation, held_out = 1.0, None
    if data.grouped or (data.ordered and context.held_out):
        inflation, held_out = _noise_by_splits(params, given, data, context)
        given = replace(given, noise=inflation * given.noise)
    network, left_out = _solve(params, given, context.child(0), data.independent and context.held_out)
    held_out = left_out if held_out is None else held_out
    network["intercepts"] = network["intercepts"] * spread + mean
    network["slopes"], network["amplitudes"] = network["slopes"] * spread, network["amplitudes"] * spread
    length_scales = 1 / (covariance["gains"] * scaler["gain"])
    info = {"noise": inflation * covariance["noise"], "length_scales": length_scales[: data.n_own_columns]}
    state = RbfState(scaler=scaler, covariance=covariance, network=network)
    return Fitted(state, info, None if held_out is None else held_out * spread + mean)


def _one_of_each_group(data: Data, rng: np.random.Generator) -> np.ndarray | slice:
    """Rows of one group share their noise, which the likelihood would take for signal."""
    if data.groups is None:
        return slice(None)
    order = rng.permutation(len(data))
    rows = order[np.unique(data.groups[order], return_index=True)[1]]
    return np.sort(rows) if len(rows) >= FEWEST_GROUPS else slice(None)


def _solve(params: Fields, given: KernelRows, context: Context, leave_one_out: bool) -> tuple[Network, Any]:
    n, forward = len(given.S), params["centers"] == "forward"
    count = center_count(params["centers"], n)
    if count == n and not forward:
        return fit_all_centers(given, leave_one_out)
    chosen = context.rng.choice(n, count, replace=False)
    return fit_some_centers(given, chosen, leave_one_out, params["criterion"] if forward else None)


def _noise_by_splits(params: Fields, given: KernelRows, data: Data, context: Context) -> tuple[float, np.ndarray]:
    """The factor on the noise that tests best on whole groups, and the outputs on those test rows."""
    splits = data.splits(INNER_SPLITS, context.rng)

    def tested(inflation: float) -> tuple[float, float, np.ndarray]:
        outputs = np.full(given.y.shape, np.nan)
        for at, (training, test) in enumerate(splits):
            part = KernelRows(given.covariance, given.S[training], given.y[training], inflation * given.noise[training])
            network = _solve(params, part, context.child(1, at), False)[0]
            layout = pack_network(given.covariance, network)
            outputs[test] = network_outputs(given.covariance, network, layout, given.S[test])
        return float(np.nansum(np.square(outputs - given.y) * data.weights[:, None])), inflation, outputs

    best = tested(1.0)
    for _ in range(MOST_NOISE_STEPS if data.grouped else 0):
        trial = tested(best[1] * NOISE_STEP)
        if not trial[0] < best[0]:
            break
        best = trial
    return best[1:]


def evaluate(state: RbfState, X: np.ndarray) -> np.ndarray:
    return network_outputs(state["covariance"], state["network"], state["packed"], scale(state["scaler"], X))


def changed(state: RbfState, X: np.ndarray, changes: Iterable[Change]) -> Iterator[np.ndarray]:
    scaler, S = state["scaler"], scale(state["scaler"], X)
    parts = state["covariance"], state["network"], state["packed"]
    changes = (Change(columns, scale(of_columns(scaler, columns), values)) for columns, values in changes)
    if is_separable(state["covariance"], S):
        return moved_outputs(*parts, S, changes)
    return by_evaluation(partial(network_outputs, *parts), S, changes)


def refusal(params: Fields, data: Data) -> str | None:
    n, d = data.X.shape
    if params["widths"] == "full" and d > MOST_MIXED_INPUTS:
        return f"rbf(widths='full') takes up to {MOST_MIXED_INPUTS} inputs, not {d:,}. Use widths='each', or pca first."
    count = center_count(params["centers"], n)
    cells = n * n if count == n and params["centers"] != "forward" else 8 * (count + d) ** 2
    return memory_refusal(8 * cells, f"rbf with {count:,} centers", "Give a smaller count, such as centers=1000.")


def stored_rows(state: RbfState) -> int:
    return len(state["network"]["centers"])


def from_version_1(state: Fields) -> Fields:
    """It held the centers as (packs, fields, lanes), with the coordinates first, and padded amplitudes."""
    old, width = state["network"], len(state["covariance"]["gains"])
    centers = old["centers"][:, :width].transpose(0, 2, 1).reshape(-1, width)[: old["count"]]
    network = {"centers": np.ascontiguousarray(centers), "amplitudes": old["amplitudes"][:, : old["count"]].T}
    return {**state, "network": {**network, "slopes": old["slopes"], "intercepts": old["intercepts"]}}


VARIETY: dict[str, Any] = {
    "structure": {"kernel": list(FAMILIES), "widths": ["each", "one"], "linear": [True, False], "warp": [False, True]},
    "training": {"scaling": ["standard", "robust"], "centers": [None, 30, 100]},
}
KINDS["rbf"] = Kind(
    rbf,
    fit,
    evaluate,
    RbfState,
    upgrades=[from_version_1],
    pack=lambda state: pack_network(state["covariance"], state["network"]),
    outputs="each quantity",
    several_targets=True,
    refusal=refusal,
    stored_rows=stored_rows,
    variety=VARIETY,
    changed=changed,
)
