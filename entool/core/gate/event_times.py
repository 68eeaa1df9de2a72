"""From the user's y to a time and an event for each row."""

from __future__ import annotations

import re

import numpy as np

from entool.core.gate.columns import TIME_TYPES, Column, Labels, as_numbers
from entool.core.gate.magnitudes import refuse_huge
from entool.core.gate.new_rows import refuse_non_numbers
from entool.core.gate.targets import Targets, refuse_missing
from entool.runtime.messages import listing
from entool.runtime.warnings import warn

LAYOUT = "two columns: the time, and then the event (1 or True where it happened, 0 or False where the row is censored)"
CENSORING_NAMES = re.compile(r"(is|was)?[ ._]?(censored|censoring|censor|cnsr|alive|survived)", re.IGNORECASE)
MOST_EVENT_CODES = 6
DATES = 1900_01_01, 2099_12_31


def is_structured_pair(y: Targets) -> bool:
    """As scikit-survival's: a structured array of one boolean and one number."""
    return (
        y.structured
        and sorted(column.values.dtype.kind in "iuf" for column in y.columns) == [False, True]
        and any(column.values.dtype == bool for column in y.columns)
    )


def look_like_event_times(values: np.ndarray) -> bool:
    """Whether one of two columns of numbers has just two or three codes, and the other many that are not negative."""
    if values.shape[1] != 2 or values.min() < 0 or not any(value in (0, 1, 2) for value in values[0].tolist()):
        return False
    few, many = sorted((np.unique(column).tolist() for column in values.T), key=len)
    return few in ([0, 1], [1, 2], [0, 1, 2]) and len(many) > 3


def read_event_times(y: Targets, names: tuple[str, ...] | None = None) -> tuple[np.ndarray, tuple[str, ...] | None]:
    """(rows, 2), and the names of the time and the event. A y that has the `names` is read by them."""
    columns, own = y.columns, y.names
    if names and own and set(names) <= set(own):
        order = [own.index(name) for name in names]
    elif len(columns) != 2:
        raise ValueError(
            f"For survival y needs {LAYOUT}, as in table[['time', 'event']]. It has {len(columns)}."
            + (" Late entry and inputs that vary over time are not covered." if len(columns) == 3 else "")
        )
    else:
        order = [1, 0] if is_structured_pair(y) and columns[0].values.dtype == bool else [0, 1]
    of_time, of_event = (columns[at] for at in order)
    time, event = _times(of_time), as_numbers(of_event)
    if isinstance(event, Labels):
        raise ValueError(
            f"{of_event.title} holds {listing(event.levels.tolist(), 6)}, and must say whether the event happened. "
            "Make it 1 or True for the event and 0 or False for a censored row, as in table['status'] == 'dead'."
        )
    matrix = np.column_stack([time, event]).astype(float)
    refuse_missing(np.isnan(matrix).any(axis=1), of_time.rows)
    refuse_huge(matrix, lambda at: columns[order[at]].title, of_time.rows)
    _check_events(matrix, of_time, of_event)
    if (negative := matrix[:, 0] < 0).any():
        raise ValueError(
            f"{of_time.title} has the negative time {matrix[negative, 0][0]:g} in {of_time.first_row(negative)}. Count "
            "each time from the start of that row's follow-up, and correct or drop rows whose dates are out of order."
        )
    return matrix, own and tuple(own[at] for at in order)


def _times(column: Column) -> np.ndarray:
    if column.values.dtype.kind in "mM" or isinstance(column.values[0], TIME_TYPES):
        raise ValueError(
            f"{column.title} holds dates or durations, and the time must be a number. Choose its unit: "
            "(end - start).dt.days gives days."
        )
    time = as_numbers(column)
    if isinstance(time, Labels):
        refuse_non_numbers(column, time, f"For survival y needs {LAYOUT}.")
    return time


def _check_events(matrix: np.ndarray, of_time: Column, of_event: Column) -> None:
    codes = np.unique(matrix[:, 1]).tolist()
    if set(codes) <= {0, 1}:
        return
    if len(codes) > len(times := np.unique(matrix[:, 0])) and len(times) <= MOST_EVENT_CODES and not (times % 1).any():
        raise ValueError(f"The columns of y look swapped. It needs {LAYOUT}. Exchange them.")
    found = f"{of_event.title} holds {listing([int(code) if code.is_integer() else code for code in codes], 6)}"
    if codes == [1, 2]:
        remedy = "If 2 is the event and 1 is censored, as in R's survival package, pass event == 2."
    elif len(codes) <= MOST_EVENT_CODES:
        remedy = (
            "Competing risks are not covered. For the first event of any kind pass event != 0, with the code for "
            "censored in the place of 0. Censoring the other kinds instead, as with event == 1, overstates the risk."
        )
    else:
        remedy = f"y needs {LAYOUT}."
    raise ValueError(f"{found}, and the event must be 1 or True, or 0 or False for a censored row. {remedy}")


def check_for_training(matrix: np.ndarray, names: tuple[str, ...] | None) -> None:
    if not matrix[:, 1].any():
        raise ValueError(f"y has no events in the rows that train: all are censored. It needs {LAYOUT}.")
    if not matrix[:, 0].any():
        raise ValueError(f"Every time in y is 0. It needs {LAYOUT}.")
    if DATES[0] <= matrix[:, 0].min() and matrix[:, 0].max() <= DATES[1]:
        warn("The times in y look like dates, such as 20220416. Give the time since each row's start, as in days.")
    if names and CENSORING_NAMES.fullmatch(names[1]):
        warn(
            f"In column {names[1]!r} of y, 1 is read as the event and 0 as censored. If it means the opposite, as its "
            "name suggests, pass 1 minus it. If not, rename it to 'event'."
        )
