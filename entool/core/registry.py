"""The kinds of model, and what each can honour."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, NamedTuple, TypedDict, TypeVar, cast

import numpy as np

from entool.core.data import Context, Data
from entool.core.encoding import Blanks
from entool.core.frozen import Checked
from entool.core.model import CoreState, Fields, Model, models_in, untrained
from entool.core.record import Partitions
from entool.core.tasks.task import TASKS
from entool.runtime.checks import memory_refusal
from entool.runtime.messages import Refusal, suggestion
from entool.runtime.report import Report

State = TypeVar("State", bound=Fields)

FEW_COLUMNS = 1000  # up to here, a copy of X for a check costs nothing beside a fit
EVERY_TASK = TASKS.keys()  # for kinds that hand the data on to other models


class Change(NamedTuple):
    """Other values for a few columns of X, or for none."""

    columns: np.ndarray
    values: np.ndarray  # (rows, columns)

    def applied_to(self, X: np.ndarray) -> np.ndarray:
        changed = X.copy()
        changed[:, self.columns] = self.values
        return changed


class NoState(TypedDict):
    """An ensemble's members are in the core's state."""


@dataclass(frozen=True)
class Fitted(Generic[State]):
    """What a built-in kind's fit returns. What has an entry for each row has a field here, so that `strip` finds it.

    The exception is `rotating_cv`'s "sampleclasses", which the original's `strip` keeps too.
    """

    state: State
    info: Fields = field(default_factory=dict)
    held_out: np.ndarray | None = None  # (rows, outputs) from fits that did not see the row, or NaN
    partitions: Partitions | None = None
    core: CoreState = CoreState()


@dataclass(frozen=True)
class Kind(Generic[State]):
    """How to make, fit and evaluate one kind."""

    constructor: Callable[..., Model]  # its arguments are the keys of params, and it checks them
    fit: Callable[[Fields, Data, Context], Fitted[State]]
    evaluate: Callable[[State, np.ndarray], np.ndarray] | None  # None for an ensemble, whose members the core combines
    state_type: type[State] | None = None  # a TypedDict. Files hold its required keys
    # One function for each earlier version of the state, which gives the next. docs/architecture.md has the rule.
    upgrades: Sequence[Callable[[Fields], Fields]] = ()
    # The state's arrays in a kernel's layout. They are kept under "packed", and made anew when a file is loaded.
    pack: Callable[[State], Any] | None = None
    # The tasks that it fits itself. Like `weights`, it is a function where it depends on the params.
    tasks: Collection[str] | Callable[[Fields], Collection[str]] = ("regression",)
    reduces: bool = True  # whether, if it regresses, it joins other tasks as a regression with a link
    several_targets: bool = False  # further columns of y cost it next to nothing, so a Task may give it more
    weights: bool | Callable[[Fields], bool] = True
    eps: bool = False
    # For a regression. "each": the core fits one copy to each column of y. "each quantity": unless data.alike is set.
    outputs: bool | Literal["each", "each quantity"] = True
    blanks: Blanks | Callable[[Fields], Blanks] = "marked"  # how missing inputs reach it
    views: Callable[[Fields], Sequence[Fields]] | None = None  # of recordings. Without any it gets the raw samples
    # For a kind that chooses its own members: the views that it can use, the best first.
    wished_views: Callable[[Fields, Data], Sequence[Fields]] | None = None
    reads_what_it_passes: bool = False  # an ensemble that works on the columns of X itself, which a recording lacks
    inner_width: Callable[[Fields, Data], int] | None = None  # the most columns that it gives the models inside
    seconds: Callable[[Fields], float | None] | None = None  # until its training has to wind up
    # Why these params cannot train on the data that `fit` would get, or None. It is asked before any work starts.
    refusal: Callable[[Fields, Data], str | None] | None = None
    # The most tables of (rows, outputs) that a fit holds at once. These figures are peaks measured with 40 classes.
    tables: float | Callable[[Fields, Data], float] = 12
    stored_rows: Callable[[State], int] | None = None  # for kinds whose state holds training rows: how many
    constant: bool = False  # its outputs do not depend on X
    erratic: bool = False  # a single fit may err grossly on some new row, so no untested fit should weigh much
    # From a state and the number of columns: (columns + 1, outputs) slopes above intercepts, or None if not linear.
    coefficients: Callable[[State, int], np.ndarray | None] | None = None
    # `changed_outputs` of a state, for a kind that can give them in less time than it takes to read all columns.
    changed: Callable[[State, np.ndarray, Iterable[Change]], Iterator[np.ndarray]] | None = None
    report: Callable[[Model], Report] | None = None  # the table and notes of print(model)
    # For `varied`: under "structure" and "training", values that suit some of the params.
    variety: Mapping[str, Mapping[str, Sequence[Any]]] = field(default_factory=dict)
    built_in: bool = True

    @property
    def version(self) -> int:
        return 1 + len(self.upgrades)

    def own_tasks(self, params: Fields) -> Collection[str]:
        return self.tasks(params) if callable(self.tasks) else self.tasks

    def treats_blanks(self, params: Fields) -> Blanks:
        return self.blanks(params) if callable(self.blanks) else self.blanks

    def packed(self, state: State) -> State:
        return cast(State, {**state, "packed": self.pack(state)}) if self.pack else state


KINDS: dict[str, Kind[Any]] = {}


def kind_of(model: Model) -> Kind[Any]:
    try:
        return KINDS[model.kind]
    except KeyError:
        raise ValueError(
            f"No kind is registered as {model.kind!r}. If it is yours, call register_kind first. "
            + suggestion(model.kind, KINDS)
        ) from None


def with_params(model: Model, changes: Any) -> Model:
    """The untrained model with some params changed, checked by its constructor."""
    if not isinstance(changes, Mapping):
        raise TypeError(f"trainparams must be a dict of parameter names and values, not {type(changes).__name__}.")
    kind = kind_of(model)
    if not changes and isinstance(model.params, Checked):
        return untrained(model) if model.trained else model
    if kind.built_in:
        check_names(model.kind, changes, model.params)
        return kind.constructor(**{**model.params, **changes})
    params = {**kind.constructor().params, **model.params}
    check_names(model.kind, changes, params)
    return Model(model.kind, {**params, **changes})


def check_names(kind: str, given: Fields, known: Fields) -> None:
    for name in given:
        if name not in known:
            raise ValueError(f"{kind} has no parameter {name!r}. {suggestion(name, known)}")


def takes_weights(model: Model) -> bool:
    """Whether this model, and every model inside it, honours weights."""
    return _honours_weights(model) and all(map(takes_weights, models_in(model.params)))


def _honours_weights(model: Model) -> bool:
    weights = kind_of(model).weights
    return weights(model.params) if callable(weights) else weights


def tables_refusal(what: str, count: float, data: Data) -> str | None:
    """Why so many tables of (rows, outputs) are too large, or None."""
    wide = data.n_outputs > 1
    return memory_refusal(
        8.0 * count * len(data) * data.n_outputs,
        f"{what} on {len(data):,} rows" + (f" with {data.n_outputs:,} classes or outputs" if wide else ""),
        f"Use fewer rows, {'classes, ' if wide else ''}models or repeats, less effort, or a single kind such as mlp().",
    )


def _as_handed_on(kind: Kind[Any], params: Fields, data: Data) -> Data:
    """In the shape in which the models inside get recordings. A wide X is not worth a copy, and stays as it is."""
    width = kind.inner_width(params, data) if kind.inner_width else math.inf
    return data.with_inputs(data.X[:, : int(width)] if width <= FEW_COLUMNS else data.X)


def refusal(model: Model, data: Data) -> str | None:
    """Why this model, or one inside it, cannot train on these data. None if it can."""
    kind, name = kind_of(model), model.kind
    tasks = kind.own_tasks(model.params)
    if not _honours_weights(model) and data.weighted:
        return Refusal(
            f"{name} cannot honour weights.", "Leave them out, or choose another kind, such as ridge or rbf."
        )
    if data.eps > 0 and not kind.eps:
        return Refusal(f"{name} cannot honour eps.", "Use eps=0, or choose another kind, such as ridge, mlp or svm.")
    if data.schema.recordings and kind.reads_what_it_passes:
        remedy = f"Put it after a step, as in pipeline([convolutions()], {name}(...))."
        return Refusal(f"{name} needs columns, and X holds recordings.", remedy)
    seen = data.for_tasks(tasks)
    if seen is None and not (kind.reduces and "regression" in tasks):
        return data.task.refusal(name, tasks)
    data = data.as_regression(kind.several_targets) if seen is None else seen
    if data.regress and data.n_outputs > 1 and not kind.outputs:
        cause = f"{name} has one output, and {data.n_outputs} are needed."
        return Refusal(cause, "Train one model for each, or choose another kind.")
    own = kind.refusal(model.params, data) if kind.refusal else None
    own = own or tables_refusal(name, kind.tables(model.params, data) if callable(kind.tables) else kind.tables, data)
    if data.schema.recordings and kind.treats_blanks(model.params) != "passed":
        data = _as_handed_on(kind, model.params, data)
    inner = (refusal(part, data) for part in models_in(model.params) if not part.trained)
    return own or next(filter(None, inner), None)
