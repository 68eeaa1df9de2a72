"""Pieces that messages share."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from itertools import islice
from typing import Self


def listing(items: Iterable[object], most: int = 8) -> str:
    """The first few items, separated by commas."""
    first = [repr(str(item)) if isinstance(item, str) else str(item) for item in islice(items, most + 1)]
    return ", ".join(first if len(first) <= most else [*first[:most], "..."])


def plural(noun: str, count: int) -> str:
    return noun if count == 1 else f"{noun}s"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {plural(noun, number)}"


def did_you_mean(wrong: object, valid: Iterable[str]) -> str:
    """A question about the nearest valid name, and a space. Empty if none is near."""
    nearest = difflib.get_close_matches(str(wrong), list(valid), n=1, cutoff=0.4)
    return f"Did you mean {nearest[0]!r}? " if nearest else ""


def suggestion(wrong: object, valid: Iterable[str]) -> str:
    """That question, and a sentence with all valid names."""
    names = list(valid)
    return f"{did_you_mean(wrong, names)}Choose from {listing(names, 30)}." if names else "There are none."


class Refusal(str):
    """A message, whose cause can also be shown without the remedy."""

    cause: str

    def __new__(cls, cause: str, remedy: str = "") -> Self:
        message = super().__new__(cls, f"{cause} {remedy}".strip())
        message.cause = cause
        return message
