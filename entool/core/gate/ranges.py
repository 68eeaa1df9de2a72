"""Text such as "<30", "30-59" and ">=60": categories that have an order."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

MOST_RANGES = 200
LONGEST = 60  # letters
# Counts are often kept as 0, 1, 2 and ">=3". With more or other numbers, the column is a measurement with a limit.
LARGEST_COUNT = 10

_NUMBER = r"[$\u20ac\u00a3]?(-?(?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)|\d+(?:[.,]\d+)?|\.\d+))"
# Lazy, or in "-2 to -1" the unit would be "to" and the second sign a dash.
_UNIT = r"\s*(?:[^\W\d_][^\d<>=]{0,20}?|[%\u20ac\u00a3$\u00b0][^\d<>=]{0,5}?)??"
_LESS, _MORE = r"(?:<=?|=<|\u2264)", r"(?:>=?|=>|\u2265)"
_NAME = r"(?:[^\W\d]+|\.\.\.)"  # as in "0<=X<200"
BETWEEN = [
    re.compile(rf"{_MORE}?\s*{_NUMBER}{_UNIT}\s*(?:-|\u2013|\u2014|to|and|\.\.)\s*{_LESS}?\s*{_NUMBER}{_UNIT}"),
    re.compile(rf"{_NUMBER}\s*{_LESS}\s*{_NAME}\s*{_LESS}\s*{_NUMBER}{_UNIT}"),
    re.compile(r"[(\[]\s*(-?(?:\d+\.?\d*|inf))\s*[,;]\s*(-?(?:\d+\.?\d*|inf))\s*[)\]]"),
]
BELOW = [
    re.compile(rf"(?:{_NAME}?\s*{_LESS}|under|below|less than|up to)\s*{_NUMBER}{_UNIT}"),
    re.compile(rf"{_NUMBER}{_UNIT}\s(?:or|and) (?:less|fewer|under|below|younger)"),
]
ABOVE = [
    re.compile(rf"(?:{_NAME}?\s*{_MORE}|over|above|more than)\s*{_NUMBER}{_UNIT}"),
    re.compile(rf"{_NUMBER}{_UNIT}(?:\+{_UNIT}|\s(?:or|and) (?:more|over|above|older))"),
]
PLAIN = re.compile(_NUMBER)
UNIT_NAME = re.compile(r"\d\+?\s*(?!(?:to|and|or)\b)([^\W\d_]+?)s?\b")
THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+")

Range = tuple[float, float]


def order_of_ranges(levels: Sequence[object]) -> list[int]:
    """The positions of the levels that are ranges, lowest first. Empty unless the column is one of ranges.

    Fewer words than ranges may stand among them, such as "none" or "unknown".
    """
    if len(levels) > MOST_RANGES:
        return []
    found = {at: ends for at, level in enumerate(levels) if (ends := _ends(str(level)))}
    numbers = [low for low, high in found.values() if low == high]
    counts = all(number.is_integer() and 0 <= number <= LARGEST_COUNT for number in numbers)
    if len(numbers) == len(found) or not counts or len(found) < 2 or 2 * len(found) < len(levels):
        return []
    units = {unit for at in found for unit in UNIT_NAME.findall(str(levels[at]).lower())}
    if len(units) > 1:  # "1-11 months" comes before "1-4 years"
        return []
    order = sorted(found, key=found.__getitem__)
    rising = all(found[one][1] <= found[next_one][1] for one, next_one in pairwise(order))
    return order if rising and not _is_detection_limit([found[at] for at in order]) else []


def _is_detection_limit(ranges: list[Range]) -> bool:
    """Whether single numbers stand beside open ends only, and do not count on from 0 or 1."""
    numbers = [low for low, high in ranges if low == high]
    closed = any(-math.inf < low < high < math.inf for low, high in ranges)
    return bool(numbers) and not closed and (ranges[0][0] == -math.inf or numbers[0] > 1)


def _ends(text: str) -> Range | None:
    if len(text) > LONGEST:
        return None
    text = unicodedata.normalize("NFKC", text).replace("\u2212", "-").strip().lower()
    if numbers := _numbers(text, [PLAIN]):
        return numbers[0], numbers[0]
    if numbers := _numbers(text, BETWEEN):
        return (numbers[0], numbers[1]) if numbers[0] < numbers[1] else None
    if numbers := _numbers(text, BELOW):
        return -math.inf, numbers[0]
    if numbers := _numbers(text, ABOVE):
        return numbers[0], math.inf
    return None


def _numbers(text: str, patterns: Sequence[re.Pattern[str]]) -> list[float]:
    match = next(filter(None, (pattern.fullmatch(text) for pattern in patterns)), None)
    parts = match.groups() if match else ()
    return [float(part.replace(",", "" if THOUSANDS.fullmatch(part) else ".")) for part in parts]
