"""Networks of projection units and radial units. hybrid_units.py has their arithmetic."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any, TypedDict

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model, constructed
from entool.core.registry import KINDS, Fitted, Kind
from entool.learners.inner_validation import error_curve
from entool.learners.neural.hybrid_units import ScaledRows, Units, grow, no_units, output_layer, refine
from entool.numerics.scaling import Scaler, on_grid, scale, standard_scaler
from entool.numerics.splits import Split
from entool.numerics.statistics import moments, reciprocal
from entool.runtime.checks import check_count
from entool.runtime.deadlines import seconds_left

__all__ = ["prbfn"]

SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256)
MOST_CHOSEN, PATIENCE = 48, 3
SEARCH_ROWS = 4000
INPUT_BOUND = 4.0
LEAST_NOISE = 1e-5


class HybridState(TypedDict):
    scaler: Scaler
    units: dict[str, np.ndarray]  # the fields of Units
    slopes: np.ndarray
    offset: np.ndarray


def prbfn(units: int | None = None) -> Model:
    """A hybrid projection and radial basis function network (PRBFN), with both sorts of unit in one hidden layer.

    Projection units are a perceptron's, ``tanh(u·x + b)``, and radial units are ``exp(-c |x - u|²)``. The network grows
    by whichever sort best explains what is left, and then moves all units together, along with a gain for each feature.
    At most 4,000 rows place the units, and all rows fit the output layer.

    Parameters
    ----------
    units : int, optional
        The size of the hidden layer, up to 256. By default a validation set of a fifth of the rows chooses it, up to
        48.

    Returns
    -------
    Model
        Untrained. Once trained, ``info`` counts the ``"projection_units"`` and ``"radial_units"``, and its ``"curve"``
        is the validation error of each size.

    Examples
    --------
    >>> x = np.linspace(-3, 3, 100)
    >>> model = et.train(et.prbfn(), x, np.tanh(x) + np.exp(-4 * x**2), seed=0)
    >>> et.predict(model, [0.0]).round(1)
    array([1.])
    """
    return constructed("prbfn", {"units": None if units is None else check_count("units", units, 1, SIZES[-1])})


def fit(params: Fields, data: Data, context: Context) -> Fitted[HybridState]:
    scaler: Scaler = {**standard_scaler(data.X, data.weights), "bound": INPUT_BOUND}
    center, spread = moments(data.y, data.weights)
    rows = ScaledRows(
        *map(on_grid, (scale(scaler, data.X), (data.y - center) * reciprocal(spread), data.weights + 1e-5))
    )
    sample = np.sort(context.rng.permutation(len(data))[:SEARCH_ROWS])
    everything = np.arange(len(sample))
    split = data.take(sample).holdout(0.2, context.rng) or (everything, everything)
    units, noise, curve = _search(params["units"], rows.take(sample), split, context.rng)
    units = refine(units, rows.take(sample), noise)
    slopes, offset = output_layer(units.outputs(rows.Z), rows, noise)
    state = HybridState(scaler=scaler, units=asdict(units), slopes=slopes * spread, offset=offset * spread + center)
    return Fitted(
        state, {"projection_units": (~units.radial).sum(), "radial_units": units.radial.sum(), "curve": curve}
    )


def _search(
    wanted: int | None, rows: ScaledRows, split: Split, rng: np.random.Generator
) -> tuple[Units, float, Fields]:
    """The units of the wanted or best size, the least held-out error, and the curve. That error sets the penalties."""
    training, test = rows.take(split[0]), rows.take(split[1])
    largest = wanted or MOST_CHOSEN
    sizes = [size for size in SIZES if size < largest] + [largest]
    units = no_units(rows.Z.shape[1])
    noise = 0.3
    networks = []
    errors = []
    for size in sizes:
        units = refine(grow(units, size, training, noise, rng), training, noise)
        slopes, offset = output_layer(units.outputs(training.Z), training, noise)
        residuals = test.y - units.outputs(test.Z) @ slopes - offset
        networks.append(units)
        errors.append(np.average(np.square(residuals).mean(axis=1), weights=test.weights))
        noise, best = max(min(errors), LEAST_NOISE), int(np.argmin(errors))
        if seconds_left() < 0 or (not wanted and len(errors) - best > PATIENCE):
            break
    curve = error_curve("units", np.array(sizes[: len(errors)]), "share of variance", np.array(errors), "held out")
    return networks[-1 if wanted else best], noise, curve


def evaluate(state: HybridState, X: np.ndarray) -> np.ndarray:
    return Units(**state["units"]).outputs(scale(state["scaler"], X)) @ state["slopes"] + state["offset"]


def stored_rows(state: HybridState) -> int:
    """A radial unit starts on a training row, and may stay near it."""
    return int(state["units"]["radial"].sum())


VARIETY: dict[str, Any] = {"structure": {"units": [None, 2, 4, 8, 16]}}
KINDS["prbfn"] = Kind(prbfn, fit, evaluate, HybridState, stored_rows=stored_rows, variety=VARIETY)
