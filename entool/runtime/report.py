"""Short reports that read well in a terminal and in a notebook."""

from __future__ import annotations

import html
from collections.abc import Sequence
from dataclasses import dataclass
from functools import singledispatch
from numbers import Integral, Real
from typing import Any


def _cell(value: object) -> str:
    if isinstance(value, Real) and not isinstance(value, Integral):
        return f"{float(value):.4g}"
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in str(value))


@dataclass(frozen=True)
class Report:
    """A title, a table whose first column holds names, and notes below it."""

    title: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[object]] = ()
    notes: Sequence[str] = ()

    def text(self) -> str:
        table = [[_cell(value) for value in row] for row in [self.header, *self.rows] if len(row)]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ["  ".join(["", row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in table]
        return "\n".join([_cell(self.title), *lines, *map(_cell, self.notes)])

    def html(self) -> str:
        def wrap(tag: str, values: Sequence[object]) -> str:
            return "".join(f"<{tag}>{html.escape(_cell(value))}</{tag}>" for value in values)

        rows = [wrap("th", self.header), *(wrap("td", row) for row in self.rows)]
        table = "".join(f"<tr>{row}</tr>" for row in rows if row)
        # The classes keep MathJax from reading a user's dollar signs as a formula.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore">{wrap("b", [self.title])}'
            f"<table>{table}</table>{wrap('p', self.notes)}</div>"
        )


@singledispatch
def report_of(value: Any) -> Report:
    """Its `_report()`. A class whose report needs code that imports it registers a function here instead."""
    return value._report()


class Reported:
    """Makes a class print and display as its report."""

    def __repr__(self) -> str:
        return report_of(self).text()

    def _repr_html_(self) -> str:
        return report_of(self).html()
