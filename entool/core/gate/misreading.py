"""Signs that a file was read carelessly, each with its remedy. The options named are those of pandas' readers."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from numbers import Number

import numpy as np

from entool.core.gate.columns import NUMBER_TYPES, TIME_TYPES, Column, Labels, as_numbers
from entool.core.gate.tables import Table
from entool.runtime.messages import listing
from entool.runtime.warnings import warn

_DIGITS = r"[-+\u2212]?(\d[\d.,'\u2019\s]{0,30}|[.,]\d{1,30})([eEdD][-+]?\d{1,3})?"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
NUMBER = re.compile(rf"['(=\"]{{0,2}}[<>\u2264\u2265~]?=?\s?-?[$\u20ac\u00a3]?\s?{_DIGITS}\s?[-%$\u20ac\u00a3)\"]?")
WITH_UNIT = re.compile(rf"{_DIGITS}[^\d]{{1,10}}\d?")
DECIMAL_COMMA = re.compile(r"[-+]?[\d.]*,\d+([eE][-+]?\d+)?")
THOUSANDS_COMMA = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
DATE = re.compile(
    rf"(\d{{4}}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d\d){{1,2}}|(19|20)\d\d-[01]\d|\d\d?:\d\d(:[\d.]+)?"
    rf"|\d\d?\.?[- ]{_MONTH}[- ,]+\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})([ T].*)?",
    re.IGNORECASE,
)
UNNAMED = re.compile(r"(Unnamed: |_duplicated_|__UNNAMED__)\d+|\s*")  # what pandas and polars call a blank heading
IDENTIFIER_NAME = re.compile(r"(?i:(.*[\s_.])?(id|index|rowid|rownames|no\.?|nr\.?)|row|level_0|#)|.*[a-z]I[dD]")
SEPARATORS = ";\t,|"

FEW_LEVELS = 10  # up to this many distinct values are believable as categories, however few the rows
NEARLY_UNIQUE = 0.8
EXAMINED_LEVELS, EXAMINED_LETTERS = 2000, 60
AS_CATEGORIES = "If they are categories, say so with .astype('category')."


def header_advice(table: Table) -> str | None:
    """What the column names say about the way that the file was read."""
    names = table.names or ()
    if len(names) == 1 and (separator := _separator(names[0], table.column(0))):
        return (
            f"The table has the single column {names[0]!r:.80}, so the file seems to have been read with the wrong "
            f"separator. Read it with sep={separator!r}."
        )
    if names and names[0].lower().startswith("sep="):
        return f"The first column is named {names[0]!r}, which is Excel's note of the separator. Read with skiprows=1."
    unnamed = [at for at, name in enumerate(names) if UNNAMED.fullmatch(name)]
    with_text = [names[at] for at in unnamed if isinstance(as_numbers(table.column(at)), Labels)]
    if len(with_text) >= 2 or (with_text and with_text[0] != names[0] and len(unnamed) >= len(names) - 1):
        return (
            f"The columns {listing(with_text, 3)} have no names, so the file seems to have a title or empty lines "
            "above its header. Skip those with skiprows= or header=."
        )
    return None


def _separator(name: str, column: Column) -> str | None:
    first = str(column.values[0]) if len(column.values) else ""
    found = (mark for mark in SEPARATORS if mark in name and (mark in first or name.count(mark) > 2))
    return next(found, None)


def check_row_numbers(name: str, column: Column, numbers: np.ndarray) -> None:
    """Files are often sorted by y, and then a model can read y from the number of the row."""
    unnamed = UNNAMED.fullmatch(name)
    if not (unnamed or (IDENTIFIER_NAME.fullmatch(name) and len(numbers) > FEW_LEVELS)):
        return
    if (numbers != np.round(numbers)).any() or len(np.unique(numbers)) < len(numbers):
        return
    if unnamed:
        raise ValueError(
            f"{column.title} has no name and numbers the rows: it is an index that was saved with the file. "
            "Drop it, or read the file with index_col=0."
        )
    warn(f"{column.title} has another whole number in every row. If it is an identifier, drop it.")


def refuse_objects(column: Column, labels: Labels) -> None:
    """Refuse what is neither a number nor text."""
    for kind in set(map(type, labels.levels)):
        if issubclass(kind, TIME_TYPES) or kind.__name__ == "Period":
            raise ValueError(_about_dates(column, next(level for level in labels.levels if type(level) is kind)))
        if issubclass(kind, Number) and not issubclass(kind, NUMBER_TYPES):
            raise ValueError(f"{column.title} holds complex numbers. Use their real and imaginary parts.")


def _about_dates(column: Column, example: object) -> str:
    return (
        f"{column.title} holds dates or times, such as {str(example)!r}. Drop it, or turn it into a number, "
        "such as the days since the start of the study."
    )


def refuse_misread_text(column: Column, labels: Labels) -> None:
    """Refuse text that stands for dates or numbers."""
    step = -(-len(labels.levels) // EXAMINED_LEVELS)
    texts = {at: str(labels.levels[at]).strip()[:EXAMINED_LETTERS] for at in range(0, len(labels.levels), step)}
    dates = [text for text in texts.values() if DATE.fullmatch(text)]
    if 2 * len(dates) > len(texts):
        raise ValueError(_about_dates(column, dates[0]))
    patterns = (NUMBER, WITH_UNIT) if len(texts) > FEW_LEVELS else (NUMBER,)
    numbers = {at: text for at, text in texts.items() if any(pattern.fullmatch(text) for pattern in patterns)}
    if 2 * len(numbers) >= len(texts):
        others = [at for at in texts if at not in numbers]
        raise ValueError(f"{column.title} {_about_numbers(column, labels, list(numbers.values()), others)}")


def _about_numbers(column: Column, labels: Labels, numbers: Sequence[str], others: Sequence[int]) -> str:
    commas = [text for text in numbers if DECIMAL_COMMA.fullmatch(text) or THOUSANDS_COMMA.fullmatch(text)]
    remedies = []
    if decimal := [text for text in commas if not THOUSANDS_COMMA.fullmatch(text)]:
        remedies.append('Read the file with decimal=",".')
    elif commas:
        remedies.append('Read the file with decimal="," or with thousands=",", whichever its commas mean.')
    if others:
        found = np.isin(labels.codes, others)
        word = str(labels.levels[labels.codes[found.argmax()]])
        remedies.append(
            f"In {column.first_row(found)} it has {word!r:.60}, which is no number. If that marks a missing value, "
            "name it in na_values=. If the row holds headings, units or totals, leave it out (skiprows=, skipfooter=)."
        )
    example = (decimal or commas or [text for text in numbers if not text.replace(".", "", 1).isdigit()] or numbers)[0]
    remedies = remedies or ["Remove any units and marks, and convert it with pandas.to_numeric."]
    return " ".join([f"is text that holds numbers, such as {example!r}.", *remedies, AS_CATEGORIES])


def nearly_unique(labels: Labels) -> bool:
    return len(labels.levels) > max(FEW_LEVELS, NEARLY_UNIQUE * np.count_nonzero(labels.codes >= 0))


def plain_spelling(text: object) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(text)).replace("\ufeff", "").split()).casefold()


def warn_of_spellings(column: Column, levels: Iterable[object]) -> None:
    """Point out labels that differ only in letter case or spaces."""
    seen: dict[str, object] = {}
    for level in levels:
        if (first := seen.setdefault(plain_spelling(level), level)) is not level:
            warn(
                f"{column.title} has both {first!r:.60} and {level!r:.60}, which differ only in letter case or spaces, "
                "and count as different. If they are the same, clean it with .str.strip().str.lower()."
            )
            return
