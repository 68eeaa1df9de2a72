"""Between a Model and its fields as a file of the present format holds them."""

from __future__ import annotations

import inspect
from functools import cache
from typing import Any, NotRequired, get_origin, get_type_hints

from entool.core.frozen import RECORDS, freeze
from entool.core.model import Combination, CoreState, Decision, Encoding, Fields, Model, own_info
from entool.core.record import Partitions, Record, Site, TrainingRows
from entool.core.registry import KINDS, Kind, kind_of
from entool.runtime.messages import listing
from entool.storage.archive import Refused


def fields_of_model(model: Model) -> dict[str, Any]:
    """Plain dicts, without what is derived: the kernels' layouts, and the views of the record in `info`."""
    kind, core = kind_of(model), model.core
    if kind.pack and model.state is not None:
        core = core._replace(copies=tuple(map(_unpacked, core.copies)))
    return {
        "kind": model.kind,
        "version": kind.version,
        "params": model.params,
        "state": _unpacked(model.state) if kind.pack and model.state is not None else model.state,
        "schema": model.schema,
        "info": own_info(model),
        "core": _as_dicts(core),
        "record": _as_dicts(model.record),
    }


def model_from(fields: Fields) -> Model:
    name, version, state = fields["kind"], fields["version"], fields["state"]
    core, record = dict(fields["core"]), dict(fields["record"])
    kind = registered_kind(name)
    if type(version) is not int or version < 1:
        raise Refused(f"it is damaged: a {name} has the version {version!r:.40}.")
    if version > kind.version:
        raise Refused(
            f"it holds version {version} of {name}, and this entool reads up to {kind.version}. Upgrade entool."
        )
    if core.get("copies"):
        core["copies"] = tuple(_current(name, version, copy) for copy in core["copies"])
    elif state is not None:
        state = _current(name, version, state)
    for holder, key, struct in (
        (core, "combination", Combination),
        (core, "decision", Decision),
        (core, "encoding", Encoding),
        (record, "rows", TrainingRows),
        (record, "partitions", Partitions),
    ):
        if holder.get(key) is not None:
            holder[key] = struct(**holder[key])
    if (site := record.get("site")) is not None:
        record["site"] = Site(TrainingRows(**site["rows"]), site["held_out"], Partitions(**site["partitions"]))
    params = {
        **fields["params"],
        **{key: value for key, value in _defaults(name).items() if key not in fields["params"]},
    }
    return Model(name, params, state, fields["schema"], fields["info"], CoreState(**core), Record(**record))


@cache
def _defaults(name: str) -> dict[str, Any]:
    """A file lacks the params that its kind has gained since. Retraining the model, or one inside it, reads them."""
    parameters = inspect.signature(KINDS[name].constructor).parameters.values() if KINDS[name].built_in else ()
    return {one.name: one.default for one in parameters if one.default is not one.empty}


def registered_kind(name: str) -> Kind[Any]:
    if name not in KINDS:
        raise Refused(
            f"no kind is registered as {name!r:.60}. Call register_kind for it first, as its author did. "
            "If it is one of entool's own, upgrade entool."
        )
    return KINDS[name]


def _current(name: str, version: int, state: Fields) -> Fields:
    """Upgraded, checked for its keys, and with its kernel's layout."""
    kind = KINDS[name]
    for upgrade in kind.upgrades[version - 1 :]:
        state = upgrade(state)
    if kind.state_type is not None and (lacking := required_keys(name) - state.keys()):
        raise Refused(f"it is damaged: the state of a {name} lacks {listing(sorted(lacking))}.")
    return kind.packed(freeze(state))


@cache
def required_keys(name: str) -> frozenset[str]:
    # With postponed annotations, a TypedDict's own __required_keys__ overlooks NotRequired.
    hints = get_type_hints(KINDS[name].state_type, include_extras=True)
    return frozenset(key for key, hint in hints.items() if get_origin(hint) is not NotRequired)


def _unpacked(state: Fields) -> Fields:
    return {key: value for key, value in state.items() if key != "packed"}


def _as_dicts(struct: Any) -> dict[str, Any]:
    """Fields that are at their default are left out."""
    pairs = (
        (key, value) for key, value in struct._asdict().items() if value is not struct._field_defaults.get(key, ...)
    )
    return {key: _as_dicts(value) if type(value) in RECORDS else value for key, value in pairs}
