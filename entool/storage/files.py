"""save and load."""

from __future__ import annotations

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from entool.core.model import Model, check_model
from entool.runtime import pool
from entool.storage.archive import Refused, read_archive, write_archive
from entool.storage.encoding import TOO_DEEP, decode, encode
from entool.storage.soundness import check_sound

__all__ = ["load", "save"]


def save(model: Model, path: str | os.PathLike[str]) -> None:
    """Write a model to a file: a zip of JSON and .npy, with a format version and no code.

    The file holds as many training rows as `stored_rows` says. See `strip` before you share it. A scikit-learn splitter
    is stored as its partitions, and a `from_sklearn` model is refused.

    Parameters
    ----------
    model : Model
        The model to save, of any registered kind, trained or not.
    path : str or Path
        The file to write. No ending is added; ".entool" is the usual one. An old file stays whole until the new one is
        complete.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     et.save(et.ridge(penalty=2), f"{folder}/model.entool")
    ...     et.load(f"{folder}/model.entool")
    ridge(penalty=2), not trained
    """
    check_model(model, "The first argument of save(model, path)")
    name = name_of_file(path)
    try:
        document, arrays = encode(model)
        with replacing(name) as file:
            write_archive(file, document, arrays)
    except Refused as cause:
        raise ValueError(f"Cannot save this {model.kind} to {name}: {cause}") from None
    except OSError as error:  # it would name the temporary file, or none
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, name) from None


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model that `save` wrote. It predicts exactly as before, also if an earlier release wrote it.

    Unlike a pickle, a file cannot make it import or run anything. A kind of your own must be registered first.

    Parameters
    ----------
    path : str or Path
        The file to read.

    Returns
    -------
    Model
        As it was saved, trained or not.

    Raises
    ------
    ValueError
        If the file is truncated, altered, oversized, too deeply nested or of a newer version.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     et.save(et.train(et.baseline(), [1, 2], [1.5, 2.5]), f"{folder}/model.entool")
    ...     et.predict(et.load(f"{folder}/model.entool"), [3])
    array([2.])
    """
    name = name_of_file(path)
    with open(name, "rb") as file:
        try:
            contents = read_archive(file)
            model = pool.run(lambda: decode(*contents))
            check_sound(model)
        except Refused as cause:
            raise ValueError(f"Cannot load {name}: {cause}") from None
        except RecursionError:
            raise ValueError(f"Cannot load {name}: {TOO_DEEP}") from None
        except Exception as error:  # zip, JSON, NumPy and each kind object to damage in ways of their own
            raise ValueError(f"Cannot load {name}: it is damaged ({type(error).__name__}: {error!s:.200}).") from error
    return model


def name_of_file(path: Any) -> str:
    if not isinstance(path, str | bytes | os.PathLike):
        raise TypeError(f"path must be the name of a file, as text or a Path, not {type(path).__name__}.")
    name = os.path.expanduser(os.fsdecode(path))
    # Reading a pipe could wait for ever, and saving would replace a device.
    if not os.path.basename(name) or (os.path.exists(name) and not os.path.isfile(name)):
        raise ValueError(f"'{name}' is a folder or a device. Give the name of a file, such as 'model.entool'.")
    return name


@contextmanager
def replacing(name: str) -> Iterator[IO[bytes]]:
    """A new file, which takes the place and the permissions of the old one once all of it is on the disk."""
    target = Path(os.path.realpath(name))
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    temporary = target.with_name(f".entool-{secrets.token_hex(8)}.tmp")
    try:
        with open(temporary, "xb") as file:
            if target.exists():
                shutil.copymode(target, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)
