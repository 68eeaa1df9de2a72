"""A Model takes its kind along to a Dask worker, which has not seen the caller's `register_kind`."""

from __future__ import annotations

from typing import Any

from entool.core.model import Model
from entool.core.registry import KINDS, Kind, kind_of
from entool.runtime.dask import REDUCERS


def _arrive(kind: Kind, name: str, *fields: Any) -> Model:
    """Unpickling a built-in kind has already imported the module that registers it."""
    if not kind.built_in:
        KINDS[name] = kind
    return Model(name, *fields)


REDUCERS[Model] = lambda m: (_arrive, (kind_of(m), m.kind, m.params, m.state, m.schema, m.info, m.core, m.record))
