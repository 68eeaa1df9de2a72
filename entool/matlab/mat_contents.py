"""What a MAT file holds, and which parts of it no reader outside MATLAB can make sense of.

Tables, strings, dates and other objects of a classdef are stored as references into an undocumented workspace. The
readers return those references as if they were the data.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any, NamedTuple

import numpy as np

PLAIN_TYPES = frozenset(
    {"double", "single", "logical", "char", "sparse", "canonical empty"}
    | {f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}
)

Path = tuple[str | int, ...]


class Unreadable(NamedTuple):
    path: Path  # the variable, and the fields and the positions in cells that lead to the part
    type: str

    def __str__(self) -> str:
        """As MATLAB would index it."""
        return "".join(f".{step}" if isinstance(step, str) else f"{{{step + 1}}}" for step in self.path)[1:]


class Contents(NamedTuple):
    types: dict[str, str]  # of each variable
    unreadable: list[Unreadable]


def contents_of(file: str) -> Contents | None:
    """None for version 4, which holds only matrices."""
    from scipy.io.matlab import matfile_version

    with open(file, "rb") as stream:
        version = matfile_version(stream)[0]
        if version == 1:
            return _of_version_5(stream)
    return _of_hdf5(file) if version == 2 else None


def _of_version_5(stream: IO[bytes]) -> Contents:
    """One variable at a time: before SciPy 1.18 every object is named "None", and they overwrite each other."""
    from scipy.io.matlab import MatlabOpaque, loadmat, whosmat

    try:
        from scipy.io.matlab import varmats_from_mat
    except ImportError:  # SciPy 1.13 does not export it yet
        from scipy.io.matlab._mio5 import varmats_from_mat

    contents = Contents({}, [])
    for name, alone in varmats_from_mat(stream):
        if not name or name.startswith("__"):
            continue
        try:
            kind = whosmat(alone)[0][2]
        except TypeError:  # an object has no shape to list
            kind = "opaque"
        if kind not in PLAIN_TYPES:
            (value,) = (value for key, value in loadmat(alone).items() if not key.startswith("__"))
            if isinstance(value, MatlabOpaque) and "s0" in (value.dtype.names or ()):
                name = _text(value["s0"].item())
            contents.unreadable.extend(_unreadable_in_array(value, (name,)))
        contents.types[name] = kind
    return contents


def _unreadable_in_array(value: Any, path: Path) -> Iterator[Unreadable]:
    from scipy.io.matlab import MatlabFunction, MatlabOpaque

    if isinstance(value, MatlabOpaque):
        yield Unreadable(path, _text(value["s2" if "s2" in (value.dtype.names or ()) else "_Class"].item()))
    elif isinstance(value, MatlabFunction):
        yield Unreadable(path, "function_handle")
    elif isinstance(value, np.ndarray) and value.dtype.names:
        for name in value.dtype.names:
            for item in np.asarray(value)[name].flat:
                yield from _unreadable_in_array(item, (*path, name))
    elif isinstance(value, np.ndarray) and value.dtype == object:
        yield from _in_cell(value.shape, path, value.flat, _unreadable_in_array)


def _in_cell(
    shape: tuple[int, ...], path: Path, items: Iterable[Any], search: Callable[[Any, Path], Iterator[Unreadable]]
) -> Iterator[Unreadable]:
    """Only a row or a column is read as one flat list, from which single items can be taken."""
    if 1 < max(shape) == math.prod(shape):
        for at, item in enumerate(items):
            yield from search(item, (*path, at))
    else:
        yield from (Unreadable(path, part.type) for item in items for part in search(item, path))


def _of_hdf5(file: str) -> Contents:
    import h5py

    contents = Contents({}, [])
    with h5py.File(file, "r") as root:
        for name, node in root.items():
            if not name.startswith("#"):
                contents.types[name] = _text(node.attrs.get("MATLAB_class", "struct"))
                contents.unreadable.extend(_unreadable_in_node(node, (name,)))
    return contents


def _unreadable_in_node(node: Any, path: Path) -> Iterator[Unreadable]:
    import h5py

    kind = _text(node.attrs.get("MATLAB_class", ""))
    if isinstance(node, h5py.Group):
        if kind == "function_handle":
            yield Unreadable(path, kind)
        elif "MATLAB_sparse" not in node.attrs:
            for name, child in node.items():
                yield from _unreadable_in_node(child, (*path, name))
    elif node.dtype == object:
        items = [node.file[reference] for reference in node[()].flat]
        if kind == "cell":
            yield from _in_cell(node.shape, path, items, _unreadable_in_node)
        else:  # a field of an array of structs
            yield from (part for item in items for part in _unreadable_in_node(item, path))
    elif kind not in PLAIN_TYPES | {"", "cell", "struct"}:
        yield Unreadable(path, kind)


def _text(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)
