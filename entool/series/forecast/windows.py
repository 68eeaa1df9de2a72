"""How a member of a forecaster sees the past, and how far it steps."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from entool.core.model import Model
from entool.core.summary import name_of

PERSISTENCE = "persistence"
ANCHOR_NAMES = {"level": "", "last": "minus last value", "mean": "minus mean", "differences": "differenced"}
GROWTH = 6  # an averaged run of old values is about this many times shorter than its age


@dataclass(frozen=True)
class WindowedModel:
    model: Model | None = None  # None is persistence
    span: int = 1  # the time points that it reads
    delay: int = 1
    recent: int | None = None  # only so many lags are read singly, and older ones as means of ever longer runs
    period: int = 0  # it also reads the mean of earlier cycles at the present phase
    # "last" or "mean": that of each window is subtracted from the window and what follows it.
    # "differences": as "last", but the window is read as the changes from each value to the next.
    anchor: str = "level"
    taper: float = 0.0  # the oldest lag is scaled by exp(-taper), for models that take their inputs as they are
    block: int = 1  # the steps that it predicts at once, before it reads its own output
    residual: bool = False  # the model learns what a linear one leaves
    rows: int = 12_000  # the most windows that it trains on
    alone: bool = False  # each target has its own model, which reads that channel and the known ones
    season: str = ""  # "added" or "multiplied": it works on the series without a season of that form
    label: str = ""  # a short name for the model

    @property
    def dim(self) -> int:
        return (self.span - 1) // self.delay + 1

    @property
    def name(self) -> str:
        if self.model is None:
            return PERSISTENCE
        lags = [
            (f"{self.dim} lags", True),
            (f"{self.delay} apart", self.delay > 1),
            ("tapered", self.taper > 0),
            ("pooled", self.recent is not None and self.recent < self.span),
        ]
        model = self.label or name_of(self.model)
        traits = [
            (f"ridge + {model}" if self.residual else model, True),
            ("iterated" if self.block == 1 else "direct", True),
            (" ".join(word for word, applies in lags if applies), True),
            (f"period {self.period}", self.period > 0),
            (ANCHOR_NAMES[self.anchor], self.anchor != "level"),
            ("own channel", self.alone),
            ("multiplicative season" if self.season == "multiplied" else "additive season", bool(self.season)),
        ]
        return ", ".join(trait for trait, applies in traits if applies)

    def view(self) -> dict[str, np.ndarray]:
        """The positions in the window that are read singly, and the (means, span) weights of those that are pooled."""
        singles = min(self.span, self.recent or self.span)
        runs, age = [], singles
        while age < self.span:
            length = min(self.span - age, max(2, age // GROWTH))
            runs.append(np.arange(age, age + length))
            age += length
        if self.period:
            for phase in range(-min(singles, 4), min(self.block + 2, self.period)):
                ages = np.arange(self.period - 1 - phase, self.span, self.period)
                if len(ages):
                    runs.append(ages)
        means = np.zeros((len(runs), self.span))
        for row, ages in zip(means, runs, strict=True):
            row[self.span - 1 - ages] = 1 / len(ages)
        return {"singles": self.span - 1 - np.arange(0, singles, self.delay)[::-1], "means": means}
