"""The one struct."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from entool.core.frozen import Checked, FrozenDict, freeze, frozen_inside
from entool.core.record import Record
from entool.core.schema import Schema
from entool.runtime.report import Reported

__all__ = ["Model"]

Fields = Mapping[str, Any]
Spans = tuple[tuple[int, int], ...]  # of columns: each one's first and its end
PLAIN = frozenset({str, int, float, bool, type(None), np.ndarray})  # nothing inside these needs a search


@frozen_inside
class Combination(NamedTuple):
    """What makes a Model an ensemble."""

    members: tuple[Model, ...]
    weights: np.ndarray  # those of a mean or a median sum to 1
    rule: str  # "mean", "median", "sum", or "product": a sum on the Task's linear scale, such as log odds


@frozen_inside
class Decision(NamedTuple):
    """From `with_threshold`."""

    positive: int
    threshold: float


@frozen_inside
class Encoding(NamedTuple):
    """The columns that follow those of X, and what stands for numbered categories. See core/encoding.py."""

    columns: np.ndarray  # the column of X that each further one repeats
    blanks: np.ndarray  # its value where that is missing
    gains: np.ndarray  # elsewhere the factor on it: 0 or 1
    # A column of X, and its (categories + 1, effects). The first effect takes its place, and the others come last.
    effects: tuple[tuple[int, np.ndarray], ...] = ()
    limits: np.ndarray | None = None  # (2, columns of X): new values are kept between them

    @property
    def sources(self) -> np.ndarray:
        """For every column that follows those of X, the one that it was made from."""
        of_effects = [column for column, table in self.effects for _ in range(table.shape[1] - 1)]
        return np.r_[self.columns, np.array(of_effects, dtype=np.intp)]


@frozen_inside
class CoreState(NamedTuple):
    """What the core does around a kind's own functions."""

    fill: np.ndarray | None = None  # what stands in for a missing value in each column
    copies: tuple[Fields, ...] = ()  # for a kind with one output, its state for each column of y
    combination: Combination | None = None
    link: Fields | None = None  # from the kind's outputs to the Task's
    temperature: float | None = None  # an ensemble's recalibration of this member
    decision: Decision | None = None
    encoding: Encoding | None = None  # goes with `fill`
    floor: np.ndarray | None = None  # for each output 0, if it is never negative, or else -inf
    recalibrations: tuple[Fields, ...] = ()  # from `recalibrate`, in turn: a "slope" and "offsets"
    spans: Spans | None = None  # the covariates and the views of recordings that it reads. `fill` is for those


_SHARED: dict[str, Any] = {"core": CoreState(), "record": Record()}  # the defaults, which hold nothing to freeze


@dataclass(frozen=True, eq=False, repr=False)
class Model(Reported):
    """Every model: single or ensemble, trained or not. It is read-only, and constructors such as `ridge` make it.

    Attributes
    ----------
    kind : str
        The type of model, named after its constructor, such as "ridge".
    params : dict
        The hyperparameters that the constructor was given, with its defaults.
    state : dict or None
        What the kind found in training. Its contents may change between releases.
    schema : Schema or None
        The features' names and categories, the task and the classes.
    info : dict
        What training saw: tuned hyperparameters, curves, the seed, the folds, dropped members.
    core : Core
        What entool applies around the kind, such as imputation and calibration. It may change between releases.
    record : Record
        What entool keeps about single training rows. It may change between releases.

    Examples
    --------
    >>> model = et.train(et.baseline(), [[0.0], [1.0]], [2.5, 3.5])
    >>> model.kind, model.trained, model.members
    ('baseline', True, ())
    """

    kind: str
    params: Fields = field(default_factory=dict)
    state: Fields | None = None
    schema: Schema | None = None
    info: Fields = field(default_factory=dict)
    core: CoreState = _SHARED["core"]
    record: Record = _SHARED["record"]

    def __post_init__(self) -> None:
        self._settle(vars(self))

    def _settle(self, changes: dict[str, Any]) -> None:
        """Take on these fields, frozen, and show the record in `info`."""
        for name, value in changes.items():
            vars(self)[name] = value if value is _SHARED.get(name) or name == "schema" else freeze(value)
        if shown := self.record.shown():
            vars(self)["info"] = FrozenDict({**self.info, **shown})

    def __setstate__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields if "core" in fields else vars(UNPICKLERS[1](fields)))
        self.__post_init__()

    @property
    def trained(self) -> bool:
        """Whether it can predict."""
        return self.state is not None

    @property
    def classes(self) -> np.ndarray | None:
        """The sorted labels, or the grades in their order. None for other tasks, and before training."""
        return None if self.schema is None else self.schema.classes

    @property
    def horizon(self) -> float | None:
        """For survival, the time up to which `predict` and the Brier score go."""
        return None if self.schema is None else (self.schema.task_state or {}).get("horizon")

    @property
    def members(self) -> tuple[Model, ...]:
        """The trained members of an ensemble, each a whole Model."""
        return self.core.combination.members if self.core.combination else ()

    @property
    def weights(self) -> np.ndarray:
        """One weight for each member."""
        return self.core.combination.weights if self.core.combination else np.empty(0)


def models_in(value: Any) -> Iterator[Model]:
    """The Models that nested dicts and tuples hold, without those inside them."""
    if isinstance(value, Model):
        yield value
    elif isinstance(value, dict | tuple):  # what `freeze` makes of every mapping and list
        for item in value.values() if isinstance(value, dict) else value:
            if type(item) not in PLAIN:
                yield from models_in(item)


# For pickles of earlier releases: by format version, what makes a Model of their fields. entool.storage fills it.
UNPICKLERS: dict[int, Callable[[dict[str, Any]], Model]] = {}


def trained_parts(model: Model) -> Iterator[Model]:
    """The members, and the models that a wrapper holds."""
    return models_in((model.state, model.core))


def states_of(model: Model) -> tuple[Fields, ...]:
    """The kind's state, or one for each column of y."""
    return model.core.copies or (check_trained(model)[0],)


def constructed(kind: str, params: Fields) -> Model:
    """What the constructor of a single kind returns, once it has checked the params: `train` need not do so again."""
    return Model(kind, Checked(freeze(params)))


def untrained(model: Model) -> Model:
    return Model(model.kind, model.params)


def evolved(model: Model, **changes: Any) -> Model:
    """As `dataclasses.replace`, which would freeze every field again."""
    new = object.__new__(Model)
    vars(new).update(vars(model))
    new._settle(changes)
    return new


def with_core(model: Model, **changes: Any) -> Model:
    return evolved(model, core=model.core._replace(**changes))


def own_info(model: Model) -> dict[str, Any]:
    """`info` without its views of the record."""
    shown = model.record.shown()
    return {key: value for key, value in model.info.items() if key not in shown}


def with_record(model: Model, record: Record) -> Model:
    return evolved(model, info=own_info(model), record=record)


def as_member(model: Model) -> Model:
    """Without the record of single rows, which only the outermost model needs."""
    return with_record(model, Record())


def with_info(model: Model, **changes: Any) -> Model:
    return evolved(model, info={**model.info, **changes})


def check_model(model: Any, name: str = "model") -> Model:
    if not isinstance(model, Model):
        if hasattr(model, "fit"):
            hint = "Wrap a scikit-learn estimator in from_sklearn(...)."
        elif callable(model):
            hint = f"Call the constructor: {getattr(model, '__name__', 'ridge')}()."
        else:
            hint = "Make one with a constructor such as ridge(), or with crosstrain(X, y)."
        raise TypeError(f"{name} must be a Model, not {type(model).__name__}. {hint}")
    return model


def check_models(models: Any, name: str = "models") -> tuple[Model, ...]:
    """One Model or a list of them, as a tuple."""
    several = models if isinstance(models, list | tuple) else [models]
    if not several:
        raise ValueError(f"{name} is empty. Give at least one Model, such as [ridge(), knn()].")
    return tuple(check_model(model, f"each of {name}") for model in several)


def check_trained(model: Any) -> tuple[Fields, Schema]:
    """The state and schema of a trained Model."""
    check_model(model)
    if model.state is None or model.schema is None:
        raise ValueError(f"This {model.kind} is not trained. train returns a new Model: model = train(model, X, y).")
    return model.state, model.schema
