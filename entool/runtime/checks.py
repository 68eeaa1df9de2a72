"""Checks of single arguments. Each returns the value in its plain Python form."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from entool.runtime.masks import unmasked
from entool.runtime.messages import Refusal, suggestion

MEMORY_LIMIT = 4 * 2**30


def check_count(name: str, value: Any, low: int = 1, high: int | None = None) -> int:
    """A whole number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a whole number, not {value!r}.")
    if not isinstance(value, Integral) and not float(value).is_integer():
        raise ValueError(f"{name} must be a whole number, not {value}.")
    count = int(value)  # type: ignore[call-overload]
    if count < low or (high is not None and count > high):
        allowed = f"at least {low}" if high is None else f"from {low} to {high:,}"
        raise ValueError(f"{name} must be {allowed}, not {count}.")
    return count


def check_number(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf, *, strict: bool = False
) -> float:
    """A finite number from `low` to `high`, or between them if `strict`."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}.")
    number = float(value)
    if not math.isfinite(number) or not (low < number < high if strict else low <= number <= high):
        words = ("above", "below") if strict else ("at least", "at most")
        bounds = [f" {word} {bound:g}" for word, bound in zip(words, (low, high), strict=True) if math.isfinite(bound)]
        raise ValueError(f"{name} must be a finite number{' and'.join(bounds)}, not {value}.")
    return number


def check_values(name: str, values: Any, low: float = -math.inf, *, blanks: bool = False) -> np.ndarray:
    """Finite numbers of at least `low`, and NaN with `blanks`, as a float array of any shape."""
    try:
        array = np.asarray(unmasked(values))
        array = array.astype(float, casting="unsafe" if array.dtype == object else "same_kind", copy=False)
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be a number or an array of numbers, not {values!r:.60}.") from None
    valid = (np.isfinite(array) & (array >= low)) | (blanks & np.isnan(array))
    if not valid.all():
        bound = f" of at least {low:g}" if math.isfinite(low) else ""
        where = f" at position {np.argwhere(~valid)[0, 0]}" if array.ndim else ""
        raise ValueError(f"{name} must hold finite numbers{bound}, and has {array[~valid][0]}{where}.")
    return array


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    """One of a few names."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} cannot be {value!r}. {suggestion(value, choices)}")
    return str(value)


def position_of(what: str, wanted: Any, names: Sequence[str]) -> int:
    """From a name, or from a position."""
    if not isinstance(wanted, str):
        return check_count(f"The position of the {what}", wanted, 0, len(names) - 1)
    if wanted not in names:
        raise ValueError(f"There is no {what} {wanted!r}. {suggestion(wanted, names)}")
    return names.index(wanted)


def check_flag(name: str, value: Any) -> bool:
    """True or False."""
    if not isinstance(value, bool | np.bool_ | Integral) or value not in (0, 1):
        raise TypeError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def memory_refusal(n_bytes: float, what: str, remedy: str) -> str | None:
    """Why one piece of work is too large, or None if it is within the limit."""
    if n_bytes <= MEMORY_LIMIT:
        return None
    cause = f"{what} would need {n_bytes / 2**30:,.1f} GiB of memory; the limit is {MEMORY_LIMIT // 2**30} GiB."
    return Refusal(cause, remedy)


def check_memory(n_bytes: float, what: str, remedy: str) -> None:
    """Refuse work that is past the limit, before its memory is spent."""
    if refusal := memory_refusal(n_bytes, what, remedy):
        raise ValueError(refusal)


def check_share(name: str, value: Any) -> float:
    if check_number(name, value, 0, strict=True) > 1:
        raise ValueError(f"{name} is a share, so it must be at most 1, not {value}.")
    return float(value)
