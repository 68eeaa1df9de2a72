"""The struct that `get(m, "trainparams")` returns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from entool.runtime.messages import suggestion


class Trainparams(Mapping[str, Any]):
    """A fixed set of fields, as attributes or as items. Changing them changes no model."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        vars(self).update(fields)

    def _complaint(self, name: str) -> str:
        return f"There is no trainparam {name!r}. {suggestion(name, self)}"

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(self._complaint(name))

    def __setattr__(self, name: str, value: Any) -> None:
        getattr(self, name)
        self[name] = value

    def __getitem__(self, name: str) -> Any:
        if name not in vars(self):
            raise KeyError(self._complaint(name))
        return vars(self)[name]

    def __setitem__(self, name: str, value: Any) -> None:
        self[name]
        vars(self)[name] = value

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def __len__(self) -> int:
        return len(vars(self))

    def __repr__(self) -> str:
        return "\n".join(f"{name:>24}: {value!r}" for name, value in self.items())
