"""Pieces that messages share."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from itertools import islice
from typing import Self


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


class Refusal(str):
    """A message, whose cause can also be shown without the remedy."""

    cause: str

    def __new__(cls, cause: str, remedy: str = "") -> Self:
        message = super().__new__(cls, f"{cause} {remedy}".strip())
        message.cause = cause
        return message
