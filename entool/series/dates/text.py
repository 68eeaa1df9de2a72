"""Timestamps as text. Only forms that begin with the year are read, as 01/02/2024 is two different days."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

import numpy as np

from entool.series.dates.stamps import Stamps, of_times
from entool.series.dates.zones import offset_name, zone_named

_ZONE = r" ?(Z|UTC|[+-]\d\d(?::?\d\d)?)"
_TIME = r"\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
NAIVE = re.compile(rf"\d{{4}}(?:[-/]\d\d(?:[-/]\d\d(?:[T ]{_TIME})?)?)?")
ZONED = re.compile(rf"(\d{{4}}[-/]\d\d[-/]\d\d[T ]{_TIME}){_ZONE}")
OF_DAY = re.compile(r"\d?\d:\d\d(?::\d\d(?:\.\d{1,9})?)?")
LIKE_A_TIME = re.compile(
    r"(?:[a-z]{3,9},? )?(?:"  # the day of the week
    r"\d{1,2}([-/.])\d{1,2}\1(?:\d\d|\d{4})\b|\d{4}([-/.])\d{1,2}\2\d{1,2}(?!\d)|\d{1,2}[-/.](?:19|20)\d\d$"
    rf"|\d{{1,4}}[-/. ]*{_MONTH}(?:[-/, ]*\d|$)|{_MONTH}[-/ ]+\d"
    r"|(?:18|19|20)\d\d(?:$|[-/](?:0?[1-9]|1[0-2])$|[- ]?[qwm]\d)|q[1-4][-/ ]\d{4}"
    r"|(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d(?:$|[T ]\d)|(?:\d+ days? )?\d?\d:\d\d)",
    re.IGNORECASE,
)


def look_like_times(sample: Sequence[Any]) -> bool:
    """Whether most of a few labels do."""
    texts = [item.strip() for item in sample if isinstance(item, str) and item.strip()]
    return 2 * sum(1 for text in texts if LIKE_A_TIME.match(text)) > len(texts)


def is_iso(example: str) -> bool:
    return any(form.fullmatch(example.strip()) for form in (NAIVE, ZONED, OF_DAY))


def parse(items: Sequence[Any], what: str) -> Stamps:
    """What is not text, or is empty, is a missing stamp."""
    texts = [item.strip() if isinstance(item, str) else "" for item in items]
    first = next(filter(None, texts), "")
    form = next((form for form in (ZONED, OF_DAY) if form.fullmatch(first)), NAIVE)
    if not all(map(form.fullmatch, filter(None, texts))):
        row = next(row for row, text in enumerate(texts) if text and not form.fullmatch(text))
        raise ValueError(_unread(what, f"{texts[row]!r} in row {row} is not in one ISO form such as 2024-03-01 08:00"))
    if form is OF_DAY:
        padded = [text and f"1970-01-01 {text if text[2] == ':' else '0' + text}" for text in texts]
        return replace(of_times("datetime", _datetimes(padded, what)), kind="time")
    if form is NAIVE:
        return of_times("datetime", _datetimes(texts, what))
    parts = [match.groups() if (match := ZONED.fullmatch(text)) else ("", "Z") for text in texts]
    wall = _datetimes([local for local, _ in parts], what)
    offsets = {name: zone_named(name).utcoffset(None) or timedelta() for name in {name for _, name in parts}}
    seconds = {name: int(offset.total_seconds()) for name, offset in offsets.items()}
    utc = wall - np.array([seconds[name] for _, name in parts], dtype="timedelta64[s]")
    latest = parts[int(utc.view(np.int64).argmax())][1]
    return of_times("datetime", utc, wall, offset_name(offsets[latest]))


def written_like(example: str, wall: np.ndarray, zone: str | None) -> list[str]:
    """datetime64 on the local clock, as text in the form of a stamp that `parse` has read."""
    example = example.strip()
    texts = [text.ljust(29, "0") for text in np.datetime_as_string(wall, unit="ns" if wall.dtype == "M8[ns]" else "us")]
    if OF_DAY.fullmatch(example):
        width = len(example) - example.index(":") + 2
        return [text[11 : 11 + width] for text in texts]
    suffix = ""
    if zone and (match := ZONED.fullmatch(example)):
        example = match[1]
        suffix = "Z" if match[2] == "Z" and zone == "UTC" else zone.removeprefix("UTC") or "+00:00"
    separators = str.maketrans({"-": example[4:5], "T": example[10:11]})
    return [text[: len(example)].translate(separators) + suffix for text in texts]


def _datetimes(texts: list[str], what: str) -> np.ndarray:
    if any("/" in text for text in texts):
        texts = [text.replace("/", "-") for text in texts]
    try:
        return np.array(texts, dtype="datetime64[us]")
    except ValueError as error:
        raise ValueError(_unread(what, f"one is no real time ({error})")) from None


def _unread(what: str, cause: str) -> str:
    return (
        f"{what} holds timestamps as text, and {cause}. Convert them with pd.to_datetime(..., format=...), which "
        "settles whether the day or the month comes first. For weeks such as 2024-W09, add '-1' and use '%G-W%V-%u'."
    )
