"""The MATLAB toolbox's neighbour model: a metric from mutual information, and a bandwidth from the next neighbour."""

from __future__ import annotations

from typing import Any, NotRequired, TypedDict, cast

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import Fields, Model
from entool.core.registry import KINDS, Fitted, Kind
from entool.learners.inner_validation import first_best
from entool.legacy.histograms import dense_ranks, mutual_information
from entool.numerics.losses import Squared
from entool.numerics.scaling import standard_scaler
from entool.numerics.search_tree import NORMS, Tree, build_tree, nearest
from entool.numerics.splits import fold_of_blocks
from entool.runtime import pool
from entool.runtime.checks import check_choice, check_count, check_flag, check_number, memory_refusal

__all__: list[str] = []  # its constructor is in entool.matlab

PENALTIES = 0.01 * (np.exp(0.05 * np.arange(11)) - 0.99)  # of the local linear fit
ORDERED_BLOCKS = 5
JOB_CELLS = 200_000


class VicinalState(TypedDict):
    center: np.ndarray
    metric: np.ndarray
    dataset: np.ndarray  # (X - center) metric
    images: np.ndarray  # their y
    units: np.ndarray | None  # rows with the same number are left out together
    votes: np.ndarray | None  # the rows' weights
    norm: str
    power: float
    linear: bool
    exclude: int
    k: int
    penalty: float
    packed: NotRequired[Tree]


def vicinal(
    k: Any = (1, 10),
    norm: str | None = "euclidean",
    power: float | None = 2.0,
    linear: bool = False,
    exclude: int = 0,
    as_original: bool = False,
) -> Model:
    """`k` is the least and the most neighbours to try. Where `k`, `norm` or `power` is None, each fit draws its own.

    Leave-one-out also leaves out `exclude` rows on each side. `as_original` keeps two of the toolbox's choices: the
    inputs are not standardized, and weights count only in the choice of k.
    """
    if k is not None:
        if np.shape(k) != (2,):
            raise ValueError(f"k must be the least and the most neighbours to try, such as (1, 10), not {k!r}.")
        least = check_count("The least k", k[0])
        k = least, check_count("The largest k", k[1], least)
    params = {
        "k": k,
        "norm": None if norm is None else check_choice("norm", norm, NORMS),
        "power": None if power is None else check_number("power", power, 0),
        "linear": check_flag("linear", linear),
        "exclude": check_count("exclude", exclude, 0, 2**31),
        "as_original": check_flag("as_original", as_original),
    }
    return Model("vicinal", params)


def drawn(params: Fields, rng: np.random.Generator) -> dict[str, Any]:
    """The params with a random choice for each None."""
    choices = {
        "k": (1, int(rng.integers(5, 21))),
        "norm": NORMS[rng.integers(3)],
        "power": float(rng.choice([0, 1, 2, 3, 0.5])),
    }
    return {name: choices[name] if value is None else value for name, value in params.items()}


def _metric(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each input's information about y. Where none shows any, as with 8 rows or fewer, all count alike."""
    information = mutual_information(dense_ranks(X), dense_ranks(y)[:, 0])
    return information if X.shape[1] > 1 and information.max() > 1e-12 else np.ones(X.shape[1])


def _copies(dataset: np.ndarray, images: np.ndarray) -> np.ndarray | None:
    """A number for each row that its copies share, or None if there are no copies.

    Where equal inputs also occur with different outputs they are replicates, and equal outputs are chance.
    """
    if len(np.unique(images)) == len(images):
        return None
    _, first, cell = np.unique(dataset, axis=0, return_index=True, return_inverse=True)
    first_of_cell, rows = first[cell.ravel()], np.arange(len(images))
    replicated = np.isin(first_of_cell, first_of_cell[images != images[first_of_cell]])
    units = np.where(replicated, rows, first_of_cell)
    return None if (units == rows).all() else units


def stored(dataset: np.ndarray, images: np.ndarray, norm: str) -> dict[str, Any]:
    """The part of the state that holds rows."""
    units = _copies(dataset, images)
    return {"dataset": dataset, "images": images, "norm": norm, "units": units, "votes": None}


def pack(state: Fields) -> Tree:
    return build_tree(state["dataset"], state["norm"])


def _other_neighbours(state: Fields, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each stored row, the nearest that lie outside its window and its unit."""
    own = np.arange(len(state["images"]))[:, None]
    reach = state["exclude"]
    units = state["units"]
    if units is None:
        return nearest(state["packed"], state["dataset"], count, own + [-reach, reach])
    spare = min(2 * reach, len(own))
    rows, distances = nearest(state["packed"], state["dataset"], count + spare, np.c_[units, units], units)
    distances[np.abs(rows - own) <= reach] = np.inf
    order = np.argsort(distances, axis=1, kind="stable")[:, :count]
    return np.take_along_axis(rows, order, axis=1), np.take_along_axis(distances, order, axis=1)


def _outputs(
    state: Fields, queries: np.ndarray, rows: np.ndarray, distances: np.ndarray, k: int, penalties: Any
) -> np.ndarray:
    """(queries, penalties) from the first k neighbours. Neighbour k + 1 only sets the bandwidth."""
    rows, power = rows[:, :k], state["power"]
    shares = (1 - (distances[:, :k] / (distances[:, k, None] + 1e-12)) ** power) ** power + 1e-12
    if state["votes"] is not None:
        shares *= state["votes"][rows]
    shares /= shares.sum(axis=1, keepdims=True)
    images = state["images"][rows]
    mean = np.einsum("qk,qk->q", shares, images)[:, None]
    if not state["linear"]:
        return mean
    offsets, roots = state["dataset"][rows] - queries[:, None], np.sqrt(shares)
    center = shares[:, None] @ offsets
    left, singular, right = np.linalg.svd(roots[:, :, None] * (offsets - center), full_matrices=False)
    amounts = np.einsum("qkc,qk->qc", left, roots * (images - mean)) * np.einsum("qcd,qd->qc", right, -center[:, 0])
    singular[singular <= 1e-12 * singular[:, :1]] = 0  # rounding, which no penalty damps where the units are large
    gains = singular[:, :, None] / (singular[:, :, None] ** 2 + np.maximum(penalties, 1e-300))
    return mean + np.einsum("qc,qcp->qp", amounts, gains)


def _in_parts(
    state: Fields, queries: np.ndarray, rows: np.ndarray, distances: np.ndarray, k: int, penalties: Any
) -> np.ndarray:
    """`_outputs` in bounded memory, and NaN for a query with fewer than k neighbours."""
    size = max(1, JOB_CELLS // (k * queries.shape[1] if state["linear"] else k))
    parts = pool.parallel_map(
        lambda at: _outputs(state, queries[at], rows[at], np.minimum(distances[at, : k + 1], 1e300), k, penalties),
        pool.chunks(len(queries), size),
    )
    return np.where(distances[:, k - 1, None] < np.inf, np.concatenate(parts), np.nan)


def leave_one_out(state: Fields) -> np.ndarray:
    """One output for each stored row. NaN where too few others are left."""
    k = min(state["k"], max(1, len(state["images"]) - 1))
    return _in_parts(state, state["dataset"], *_other_neighbours(state, k + 1), k, state["penalty"])[:, 0]


def _most_neighbours(k: int, n_rows: int) -> int:
    return min(k, int(np.ceil(0.7 * n_rows)))


def fit(params: Fields, data: Data, context: Context) -> Fitted[VicinalState]:
    params = drawn(params, context.rng)
    center, metric = np.zeros(data.X.shape[1]), _metric(data.X, data.y)
    if not params["as_original"]:
        scaler = standard_scaler(data.X, data.weights)
        center, metric = scaler["center"], metric * scaler["gain"]
    state = stored((data.X - center) * metric, data.y[:, 0], params["norm"])
    state |= {"center": center, "metric": metric, "power": params["power"], "linear": params["linear"]}
    state |= {"exclude": max(params["exclude"], data.gap), "packed": pack(state)}
    if data.weighted and not params["as_original"]:
        state["votes"] = data.weights
    if not data.independent:
        state["units"] = data.groups if data.grouped else fold_of_blocks(ORDERED_BLOCKS, len(data), None)

    rows, distances = _other_neighbours(state, _most_neighbours(params["k"][1], len(data)) + 1)
    found = np.isfinite(distances).sum(axis=1)
    most = max(1, int(found.min(initial=distances.shape[1], where=found > 0)) - 1) if found.any() else 1
    counts, penalties = range(min(params["k"][0], most), most + 1), PENALTIES if params["linear"] else np.zeros(1)

    def errors_with(k: int) -> np.ndarray:
        outputs = _in_parts(state, state["dataset"], rows, distances, k, penalties)
        return data.weights @ np.fmax(Squared(data.eps).value(data.y, outputs), 0)

    at_penalty, at_k = divmod(int(first_best(np.ravel([errors_with(k) for k in counts], order="F"))), len(counts))
    chosen = {"k": counts[at_k], "penalty": penalties[at_penalty]}
    held_out = _in_parts(state, state["dataset"], rows, distances, counts[at_k], penalties[at_penalty])
    return Fitted(cast(VicinalState, {**state, **chosen}), chosen, held_out)


def evaluate(state: VicinalState, X: np.ndarray) -> np.ndarray:
    queries, k = (X - state["center"]) * state["metric"], min(state["k"], len(state["images"]))
    compute = _in_parts if state["linear"] else _outputs
    return compute(state, queries, *nearest(state["packed"], queries, k + 1), k, state["penalty"])


def refusal(params: Fields, data: Data) -> str | None:
    count = _most_neighbours(params["k"][1] if params["k"] else 20, len(data))
    return memory_refusal(32.0 * len(data) * count, f"{count:,} neighbours of each row", "Try fewer neighbours.")


def from_version_1(state: Fields) -> Fields:
    """It held its search tree."""
    return {"norm": state["tree"]["norm"], **{key: value for key, value in state.items() if key != "tree"}}


KINDS["vicinal"] = Kind(
    vicinal,
    fit,
    evaluate,
    VicinalState,
    upgrades=[from_version_1],
    pack=pack,
    eps=True,
    outputs="each",
    blanks="filled",
    refusal=refusal,
    stored_rows=lambda state: len(state["images"]),
)
