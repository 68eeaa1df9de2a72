"""Results as pandas tables. Only they need pandas."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

DataFrame = Any  # pandas.DataFrame


def pandas_for(what: str) -> Any:
    try:
        import pandas
    except ImportError:
        raise ImportError(f"{what} needs pandas. Install it with: pip install pandas") from None
    return pandas


def frame(rows: Any, columns: Sequence[Any], n_labels: int = 0) -> DataFrame:
    """The first `n_labels` columns become the index. They are taken by position, since a user's names may repeat."""
    table = pandas_for("to_frame").DataFrame(rows, columns=range(len(columns)), copy=True)
    if n_labels:
        table = table.set_index(list(range(n_labels)))
        table.index.names = list(columns[:n_labels])
    return table.set_axis(list(columns[n_labels:]), axis=1)
