"""What all plots share: the Axes, the colours, and labels that fit and stay plain text."""

from __future__ import annotations

import os.path
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes
else:
    Axes = Any

# Okabe and Ito's, which readers with each common kind of colour blindness can tell apart.
COLOURS = BLUE, RED, GREEN, ORANGE, PURPLE, SKY = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9"
GREY = "#777777"
DASHES = ("-", "--", ":", "-.")
# The sizes below were set by eye, on panels from 4.6 by 3.6 inches up, with names of 80 letters and 35 inputs.
SHORTEST_NAME, LONGEST_NAME = 22, 44  # the bounds on a name's letters, between which the width of the Axes decides
SMALLEST_FONT = 5
LETTER, LINE = 0.55, 1.15  # a letter's mean width and a line's height, in font sizes
NAMES_SHARE = 0.55  # of the width that the Axes have before the layout
MOST_LINES = 3
MOST_SLANTED = 12
MOST_INSIDE = 5  # a legend of more entries finds no empty corner
HEADROOM = 0.16


def axes(ax: Any, rows: int = 0) -> Axes:
    """The user's, or new ones that are high enough for so many labelled rows."""
    if ax is None:
        from matplotlib import pyplot

        return pyplot.subplots(figsize=(6.4, max(4.2, 1.2 + 0.22 * rows)), layout="constrained")[1]
    if not hasattr(ax, "set_xlabel"):
        raise TypeError(f"ax must be one matplotlib Axes, not {type(ax).__name__}.")
    return ax


def line_style(number: int) -> dict[str, Any]:
    return {"color": COLOURS[number % len(COLOURS)], "linestyle": DASHES[number // len(COLOURS) % len(DASHES)]}


def _plain(text: Any) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in str(text))


def short(text: Any, length: int) -> str:
    """Without its middle, since units and numbers come last."""
    text, head = _plain(text), length // 2
    return text if len(text) <= length else f"{text[:head]}…{text[head + 1 - length :]}"


def _shortened(names: Sequence[Any], length: int) -> list[str]:
    """Names that would come out alike show the first word in which they differ."""
    alike: dict[str, list[str]] = {}
    for name in map(_plain, names):
        alike.setdefault(short(name, length), []).append(name)
    shown = {}
    for cut, group in alike.items():
        shared, head = os.path.commonprefix(group), length // 3
        start = max(shared.rfind(" ") + 1, len(shared) - head)
        for name in group:
            telling = f"{name[:head]}…{name[start:]}" if start > head else name
            telling = telling if len(telling) <= length else f"{telling[: length - 1]}…"
            shown[name] = telling if len(set(group)) > 1 else cut
    return [shown[_plain(name)] for name in names]


def _wrapped(text: Any, length: int) -> str:
    if len(text := _plain(text)) <= length:
        return text
    lines = textwrap.wrap(text, length)
    if len(lines) > MOST_LINES:
        lines[MOST_LINES - 1 :] = [short(" ".join(lines[MOST_LINES - 1 :]), length)]
    return "\n".join(lines)


def _room(ax: Axes) -> tuple[float, float]:
    """The width and the height, in points."""
    return 72 * ax.bbox.width / ax.figure.dpi, 72 * ax.bbox.height / ax.figure.dpi


def _letters(points: float, font: float) -> int:
    return int(points / (LETTER * font))


def _longest(labels: Sequence[Any]) -> float:
    """In points."""
    return max((len(label.get_text()) * LETTER * label.get_fontsize() for label in labels), default=0.0)


def name_ticks(axis: Any, names: Sequence[Any], places: Any = None, notes: Sequence[str] | None = None) -> None:
    """Names along an axis, shrunk, shortened or turned until they fit. The notes follow them, and are never cut."""
    (width, height), font = _room(axis.axes), axis.label.get_fontsize()
    places = np.arange(len(names)) if places is None else np.asarray(places)
    slots = np.ptp(places) / np.diff(places).min() + 1 if len(places) > 1 else 1
    style: dict[str, Any] = {}
    if axis.axis_name == "y":
        font = max(SMALLEST_FONT, min(font, height / (LINE * slots)))
        length = min(max(_letters(NAMES_SHARE * width, font), SHORTEST_NAME), LONGEST_NAME)
        labels = _shortened(names, length)
    else:
        length = max(1, _letters(NAMES_SHARE * width / slots, font))
        labels = [_plain(name) for name in names]
        lines = [textwrap.wrap(label, length, break_long_words=False) for label in labels]
        if all(len(own) <= MOST_LINES and all(len(line) <= length for line in own) for own in lines):
            labels = ["\n".join(own) for own in lines]
        else:
            font = max(SMALLEST_FONT, min(font, NAMES_SHARE * width / (LINE * slots)))
            labels = _shortened(names, SHORTEST_NAME)
            style = {"rotation": 45 if slots <= MOST_SLANTED else 90, "ha": "right", "va": "center"}
            style["rotation_mode"] = "anchor"
    if notes is not None:
        labels = [label + note for label, note in zip(labels, notes, strict=True)]
    # Axes that share this one make labels of their own from the same text, so the text itself has to be safe.
    safe = [label.replace("$", r"\$") for label in labels]
    axis.set_ticks(places, safe, parse_math=True, usetex=False, fontsize=font, **style)


def finish(ax: Axes, x: str, y: str, legend: Sequence[tuple[Any, str]] = (), *, on_top: bool = False) -> Axes:
    """A name with dollar signs is no formula, and one that starts with an underscore is not hidden.

    With `on_top` the legend gets a strip of its own above the data, for plots that leave no corner empty.
    """
    (width, height), font = _room(ax), float(ax.xaxis.label.get_fontsize())
    width -= _longest(ax.get_yticklabels())
    height -= _longest([tick for tick in ax.get_xticklabels() if tick.get_rotation()])
    for set_label, text, points in (ax.set_xlabel, x, width), (ax.set_ylabel, y, height):
        set_label(_wrapped(text, max(_letters(points, font), SHORTEST_NAME)), parse_math=False, usetex=False)
    if ax.xaxis.get_major_formatter().get_offset():
        ax.xaxis.labelpad = 1.5 * font  # below a factor such as 1e8, which takes the label's line
    if legend:
        _legend(ax, legend, on_top)
    return ax


def _legend(ax: Axes, entries: Sequence[tuple[Any, str]], on_top: bool) -> None:
    place: dict[str, Any] = {}
    length = LONGEST_NAME
    if on_top:
        bottom, top = ax.get_ylim()
        ax.set_ylim(bottom, top + HEADROOM * (top - bottom))
        place = {"loc": "upper center", "ncols": len(entries), "borderaxespad": 0.3}
        place |= {"columnspacing": 0.8, "handlelength": 1.3, "handletextpad": 0.4}
    elif len(entries) > MOST_INSIDE and ax.figure.figure.get_layout_engine():  # without one it would be cut off
        place, length = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}, SHORTEST_NAME + 6
    box = ax.legend([handle for handle, _ in entries], ["." for _ in entries], fontsize="small", **place)
    for text, name in zip(box.get_texts(), _shortened([name for _, name in entries], length), strict=True):
        text.set(text=name, parse_math=False, usetex=False)
