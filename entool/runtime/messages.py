"""The warning class, and pieces that messages share."""

from __future__ import annotations

import difflib
import sys
import warnings
from collections.abc import Iterable
from itertools import islice

__all__ = ["EntoolWarning"]


class EntoolWarning(UserWarning):
    """A result is doubtful, or the data look like a mistake.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", et.EntoolWarning)
    """


def warn_caller(message: str) -> None:
    """Warn at the nearest line outside entool. Code that may run in a task calls `pool.warn` instead."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("entool."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, EntoolWarning, stacklevel=level)


def listing(items: Iterable[object], most: int = 8) -> str:
    """The first few items, separated by commas."""
    first = [repr(str(item)) if isinstance(item, str) else str(item) for item in islice(items, most + 1)]
    return ", ".join(first[:most] + ["..."] * (len(first) > most))


def suggestion(wrong: object, valid: Iterable[str]) -> str:
    """A sentence with the nearest valid name, and one with all of them."""
    names = list(valid)
    nearest = difflib.get_close_matches(str(wrong), names, n=1, cutoff=0.4)
    hint = f"Did you mean {nearest[0]!r}? " if nearest else ""
    return f"{hint}Choose from {listing(names, 30)}." if names else "There are none."
