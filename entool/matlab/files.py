"""Workspaces."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from entool.core.model import Model
from entool.matlab.mat_contents import PLAIN_TYPES, Path, Unreadable, contents_of
from entool.matlab.named import LEGAL_NAME, as_struct
from entool.runtime.filters import guarded_filters
from entool.runtime.masks import unmasked
from entool.runtime.warnings import warn
from entool.storage.files import name_of_file, replacing

REMEDIES = {
    "table": "use table2struct(..., 'ToScalar', true), or writetable",
    "timetable": "use writetimetable",
    "string": "use cellstr",
    "categorical": "use cellstr",
    "datetime": "use datenum or posixtime",
    "duration": "use seconds",
    "function_handle": "use func2str",
}
ANY_REMEDY = "save its contents as matrices, or as a plain struct of them"


def file_named(path: Any) -> str:
    """As in MATLAB, a name without an ending means a MAT file."""
    name = name_of_file(path)
    return name if os.path.splitext(name)[1] else f"{name}.mat"


@contextmanager
def explained(what: str, advice: str = "") -> Iterator[None]:
    """The readers object to a damaged file with many kinds of exception."""
    try:
        yield
    except (FileNotFoundError, PermissionError):
        raise
    except Exception as error:
        cause = str(error) if type(error) is ValueError else f"it is damaged ({type(error).__name__}: {error})"
        raise ValueError(f"Cannot read {what}: {cause[:300].rstrip('.')}. {advice}".strip()) from error


def load(path: str | os.PathLike[str], option: str | None = None) -> Any:
    """A MAT file of any version as a dict of its variables, or a text file of numbers as a matrix.

    Structs become dicts, cells lists, vectors flat arrays, and whole numbers floats. The original's models need
    `load_model`. Tables, strings, dates and the like cannot be read outside MATLAB: they are left out, with a warning.

    Parameters
    ----------
    path : str or Path
        As in MATLAB, any ending but ".mat" means text.
    option : "-mat" or "-ascii", optional
        Overrides the ending.

    Examples
    --------
    >>> ml.load(goldens / "ridge.mat")["X"].shape
    (40, 5)
    """
    if option not in (None, "-mat", "-ascii"):
        raise ValueError(f"The option must be '-mat' or '-ascii', not {option!r}. Pick variables from the result.")
    file = name_of_file(path) if option == "-ascii" else file_named(path)
    os.stat(file)
    if option == "-ascii" or not (option or file.lower().endswith(".mat")):
        with explained(file, "It must be UTF-8 text with numbers between spaces. For CSV use pandas.read_csv."):
            return np.loadtxt(file, comments="%", ndmin=1, encoding="utf-8-sig")
    try:
        from pymatreader import read_mat
    except ImportError:
        raise ImportError(
            "Reading MAT files needs pymatreader, of the 'matlab' extra. In entool's folder: pip install '.[matlab]'"
        ) from None
    with explained(file, "If it was saved with -ascii, use load(path, '-ascii')."):
        variables, unreadable = _readable_part(file, read_mat)
    if unreadable:
        parts = "; ".join(
            f"{part} holds the type {part.type}: {REMEDIES.get(part.type, ANY_REMEDY)}" for part in unreadable
        )
        warn(
            f"Some of {file} cannot be read outside MATLAB, and is left out. Convert it there and save again. {parts}."
        )
    return {name: _as_doubles(value) for name, value in variables.items() if not name.startswith("__")}


def _readable_part(file: str, read_mat: Callable[..., dict[str, Any]]) -> tuple[dict[str, Any], list[Unreadable]]:
    contents = contents_of(file)
    if contents is None:
        return read_mat(file), []
    unreadable = list(dict.fromkeys(contents.unreadable))
    wanted = [name for name in contents.types if (name,) not in (part.path for part in unreadable)]
    # Each pass scans the file, so the matrices go together. A struct or a cell may fail alone.
    matrices = [name for name in wanted if contents.types[name] in PLAIN_TYPES - {"char"}]
    variables = read_mat(file, variable_names=matrices) if matrices else {}
    for name in (name for name in wanted if name not in matrices):
        try:
            with guarded_filters("Complex objects"), guarded_filters("pymatreader cannot import"):
                variables |= read_mat(file, variable_names=[name])
        except (TypeError, RuntimeError, AssertionError, IndexError):
            unreadable = [part for part in unreadable if part.path[0] != name] + [
                Unreadable((name,), contents.types[name])
            ]
    for path, _ in unreadable:
        _remove(variables, path)
    return {name: variables[name] for name in wanted if name in variables}, unreadable


def _remove(value: Any, path: Path) -> None:
    """A field goes, and a cell's item becomes None, so that the others keep their places."""
    step, rest = path[0], path[1:]
    if isinstance(value, dict):
        if rest:
            _remove(value.get(step), rest)
        else:
            value.pop(step, None)
    elif isinstance(value, list):
        if isinstance(step, str):  # an array of structs
            for item in value:
                _remove(item, path)
        elif rest:
            _remove(value[step], rest)
        else:
            value[step] = None


def _as_doubles(value: Any) -> Any:
    """MATLAB stores whole doubles as small integers, whose arithmetic would wrap around in NumPy."""
    if isinstance(value, dict):
        return {name: _as_doubles(field) for name, field in value.items()}
    if isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object and value.ndim):
        return [_as_doubles(item) for item in value]
    if isinstance(value, np.ndarray) and value.dtype.kind in "iu" and value.itemsize < 8:
        return value.astype(float)
    return float(value) if type(value) is int and abs(value) < 2**32 else value


def save(path: str | os.PathLike[str], variables: Mapping[str, Any] | None = None, **more: Any) -> None:
    """Write variables for MATLAB: flat arrays as columns, dicts as structs, and lists of other than numbers as cells.

    A frame becomes a struct with a field for each column, and a result of entool one with a field for each attribute.
    Where a name has to change for MATLAB, the struct's field ``original_names`` keeps it.

    An old file stays whole until the new one is complete. Models are stored by `entool.save`.

    Examples
    --------
    >>> ml.save(folder / "result.mat", z=[1.5, 2.5], note="first try")
    >>> ml.load(folder / "result.mat")
    {'z': array([1.5, 2.5]), 'note': 'first try'}
    >>> ml.save(folder / "hrv.mat", hrv=et.hrv_features([0.8, 0.9] * 50))
    >>> round(ml.load(folder / "hrv.mat")["hrv"]["rmssd"])
    100
    """
    from scipy.io import savemat

    if not isinstance(variables, Mapping | None):
        raise TypeError("Give the variables with their names: save(path, {'z': z}), or save(path, z=z).")
    prepared = _for_matlab({**(variables or {}), **more}, "")
    with replacing(file_named(path)) as file:
        savemat(file, prepared, long_field_names=True, do_compression=True, oned_as="column")


def _for_matlab(value: Any, where: str) -> Any:
    if isinstance(value, Model):
        raise TypeError(f"{where} is a Model, which MATLAB cannot use. Store it with entool.save(model, path).")
    if not isinstance(value, str | float | np.ndarray) and (struct := as_struct(value)) is not None:
        value = struct
    if isinstance(value, Mapping):
        for name in value:
            if not (isinstance(name, str) and LEGAL_NAME.fullmatch(name)):
                raise ValueError(f"{name!r} is no name in MATLAB. Use a letter, then up to 62 letters, digits or _.")
        return {name: _for_matlab(field, f"{where}.{name}".lstrip(".")) for name, field in value.items()}
    if isinstance(value, list | tuple):
        items = [_for_matlab(item, where) for item in value]
        rows = all(isinstance(item, list | tuple) or np.isscalar(item) for item in value)
        numeric = all(isinstance(item, np.ndarray) and item.dtype != object for item in items)
        if rows and numeric and len({item.shape for item in items}) <= 1:
            return np.array(items)
        return np.fromiter(items, object, len(items))
    if isinstance(value, str):
        return value
    array = np.asarray([] if value is None else unmasked(value))
    if array.dtype.kind in "OU" and array.ndim:
        return np.fromiter((_for_matlab(item, where) for item in array.ravel().tolist()), object).reshape(array.shape)
    if array.dtype.kind not in "biufc":
        raise TypeError(f"{where} is a {type(value).__name__}. Save numbers, text, lists, dicts, frames or results.")
    # MATLAB's integer arithmetic rounds, so whole numbers go as doubles wherever that is exact.
    return array.astype(float) if array.dtype.kind in "iu" and np.abs(array).max(initial=0) <= 2**53 else array
