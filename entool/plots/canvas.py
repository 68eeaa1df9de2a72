"""What all plots share: the Axes, the colours, and labels that stay plain text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes
else:
    Axes = Any

# Okabe and Ito's, which readers with each common kind of colour blindness can tell apart.
COLOURS = BLUE, RED, GREEN, ORANGE, PURPLE, SKY = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9"
GREY = "#777777"
DASHES = ("-", "--", ":", "-.")
LONGEST_LABEL = 44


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


def short(text: Any) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return text if len(text) <= LONGEST_LABEL else text[: LONGEST_LABEL - 1] + "…"


def name_ticks(axis: Any, names: Sequence[Any], places: Any = None, **style: Any) -> None:
    places = range(len(names)) if places is None else places
    # Axes that share this one make labels of their own from the same text, so the text itself has to be safe.
    axis.set_ticks(places, [short(name).replace("$", r"\$") for name in names], parse_math=True, usetex=False, **style)


def finish(ax: Axes, x: str, y: str, legend: Sequence[tuple[Any, str]] = ()) -> Axes:
    """A name with dollar signs is no formula, and one that starts with an underscore is not hidden."""
    ax.set_xlabel(x, parse_math=False, usetex=False)
    ax.set_ylabel(y, parse_math=False, usetex=False)
    if legend:
        box = ax.legend([handle for handle, _ in legend], ["." for _ in legend], fontsize="small")
        for text, (_, name) in zip(box.get_texts(), legend, strict=True):
            text.set(text=short(name), parse_math=False, usetex=False)
    return ax
