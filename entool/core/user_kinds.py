"""register_kind: a user's two functions as a Kind."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal, cast

import numpy as np

from entool.core.data import Context, Data
from entool.core.encoding import Blanks
from entool.core.model import Fields, Model
from entool.core.registry import KINDS, Fitted, Kind, check_names
from entool.runtime.checks import check_choice

__all__ = ["register_kind"]


def register_kind(
    name: str,
    *,
    fit: Callable[[Fields, Data, Context], tuple[Fields, Fields]],
    evaluate: Callable[[Fields, np.ndarray], np.ndarray],
    defaults: Fields | None = None,
    weights: bool = False,
    eps: bool = False,
    classes: bool | Literal["own"] = True,
    outputs: bool | Literal["each"] = "each",
    stored_rows: Callable[[Fields], int] | None = None,
    blanks: Literal["filled", "marked", "sided"] = "filled",
) -> Callable[..., Model]:
    """Add a kind (a learning algorithm) of your own. It then works in every ensemble, and in `save` and `load`.

    For a scikit-learn estimator, `from_sklearn` is simpler.

    Parameters
    ----------
    name : str
        What the kind is called in prints and in saved files. Registering a name of your own again replaces it.
    fit : callable
        ``fit(params, data, context)`` returns the dicts ``(state, info)``, which hold arrays, numbers, strings and
        Models, under any keys. ``data.X`` is (rows, columns) with nothing missing, ``data.y`` is (rows, outputs), and
        there are ``data.weights`` and ``data.eps``. Random numbers come from ``context.rng``.
    evaluate : callable
        ``evaluate(state, X)`` returns the predictions, as (rows, outputs), or (rows,) for one output.
    defaults : dict, optional
        The kind's hyperparameters and their default values. Without it, the constructor accepts any names.
    weights : bool, default False
        Whether `fit` honours the sample weights in ``data.weights``. If not, `train` refuses weights.
    eps : bool, default False
        Whether `fit` honours ``data.eps``, the size of errors that cost nothing. If not, `train` refuses it.
    classes : bool or "own", default True
        True classifies by regressing on class indicators and calibrating the predictions, and handles survival, counts
        and grades in the same way. False only regresses. With "own", `fit` reads ``data.classify`` and `evaluate`
        returns probabilities.
    outputs : bool or "each", default "each"
        For a y of several columns, "each" calls `fit` once for each, True passes all at once, and False refuses.
    stored_rows : callable, optional
        If the state holds training rows, ``stored_rows(state)`` says how many.
    blanks : {"filled", "marked", "sided"}, default "filled"
        What missing values become. "filled" imputes the mean. With the others, further columns may follow those of X:
        "marked" adds 0/1 missing-value indicators, and "sided", for trees, adds copies in which missing values lie
        above all others, while in the originals they lie below.

    Returns
    -------
    callable
        The constructor, which takes the hyperparameters by name and returns an untrained Model.

    Examples
    --------
    >>> median = et.register_kind(
    ...     "median",
    ...     fit=lambda params, data, context: ({"value": np.median(data.y)}, {}),
    ...     evaluate=lambda state, X: np.full(len(X), state["value"]),
    ... )
    >>> et.predict(et.train(median(), [1, 2, 3], [0.5, 1.5, 9.0]), [7])
    array([1.5])
    """
    if not isinstance(name, str) or not name:
        raise TypeError(f"The name of a kind must be text, not {name!r}.")
    if name in KINDS and KINDS[name].built_in:
        raise ValueError(f"{name!r} is already a built-in kind. Choose another name.")
    if not callable(fit) or not callable(evaluate):
        raise TypeError("fit and evaluate must be functions: fit(params, data, context) and evaluate(state, X).")
    if classes not in (True, False, "own") or outputs not in (True, False, "each"):
        raise ValueError("classes must be True, False or 'own', and outputs must be True, False or 'each'.")
    known = dict(defaults or {})

    def constructor(**params: Any) -> Model:
        if defaults is not None:
            check_names(name, params, known)
        return Model(name, {**known, **params})

    KINDS[name] = Kind(
        constructor,
        partial(_fit, fit),
        partial(_evaluate, evaluate),
        tasks=("regression", "classification") if classes == "own" else ("regression",),
        reduces=bool(classes),
        weights=weights,
        eps=eps,
        outputs=outputs,
        stored_rows=stored_rows,
        blanks=cast(Blanks, check_choice("blanks", blanks, ("filled", "marked", "sided"))),
        built_in=False,
    )
    return constructor


def _fit(fit: Callable[..., Any], params: Fields, data: Data, context: Context) -> Fitted[Fields]:
    result = fit(params, data, context)
    if not (isinstance(result, tuple) and len(result) == 2 and all(isinstance(part, Mapping) for part in result)):
        raise TypeError("A kind's fit must return two dicts, (state, info). info may be empty.")
    info = dict(result[1])
    held_out = info.pop("held_out", None)
    if held_out is not None:
        held_out = _one_row_each(held_out, len(data), "fit must put in info['held_out']")
        if held_out.shape[1] != data.n_outputs:
            raise ValueError(f"info['held_out'] must have {data.n_outputs} columns, as y has, not {held_out.shape[1]}.")
    return Fitted(result[0], info, held_out)


def _evaluate(evaluate: Callable[..., Any], state: Fields, X: np.ndarray) -> np.ndarray:
    return _one_row_each(evaluate(state, X), len(X), "evaluate must return")


def _one_row_each(given: Any, n_rows: int, demand: str) -> np.ndarray:
    outputs = np.asarray(given, dtype=float)
    if outputs.ndim not in (1, 2) or len(outputs) != n_rows:
        raise ValueError(f"A kind's {demand} one row for each of {n_rows}, not the shape {outputs.shape}.")
    return outputs[:, None] if outputs.ndim == 1 else outputs
