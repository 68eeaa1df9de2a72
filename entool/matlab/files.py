"""Workspaces."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from entool.core.model import Model
from entool.storage.files import name_of_file, replacing

LEGAL_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,62}")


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

    Structs become dicts, cells lists, vectors flat arrays, and whole numbers floats. Objects need `load_model`.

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
        return {name: _as_doubles(value) for name, value in read_mat(file).items() if not name.startswith("__")}


def _as_doubles(value: Any) -> Any:
    """MATLAB stores whole doubles as small integers, whose arithmetic would wrap around in NumPy."""
    if isinstance(value, dict):
        return {name: _as_doubles(field) for name, field in value.items()}
    if isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object and value.ndim):
        return [_as_doubles(item) for item in value]
    if isinstance(value, np.ndarray) and value.dtype.kind in "iu" and value.itemsize < 8:
        return value.astype(float)
    return value


def save(path: str | os.PathLike[str], variables: Mapping[str, Any] | None = None, **more: Any) -> None:
    """Write variables for MATLAB: flat arrays as columns, dicts as structs, and lists of other than numbers as cells.

    An old file stays whole until the new one is complete. Models are stored by `entool.save`.

    Examples
    --------
    >>> ml.save(folder / "result.mat", z=[1.5, 2.5], note="first try")
    >>> ml.load(folder / "result.mat")
    {'z': array([1.5, 2.5]), 'note': 'first try'}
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
    array = np.asarray([] if value is None else value)
    if array.dtype.kind in "OU" and array.ndim:
        return np.fromiter((_for_matlab(item, where) for item in array.ravel().tolist()), object).reshape(array.shape)
    if array.dtype.kind not in "biufc":
        raise TypeError(f"{where} is a {type(value).__name__}. MATLAB takes numbers, text, lists and dicts.")
    # MATLAB's integer arithmetic rounds, so whole numbers go as doubles wherever that is exact.
    return array.astype(float) if array.dtype.kind in "iu" and np.abs(array).max(initial=0) <= 2**53 else array
