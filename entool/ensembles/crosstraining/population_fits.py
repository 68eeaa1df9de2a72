"""The members that have been trained so far, by partition and model."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from entool.core.data import Context, Data
from entool.core.evaluation import floored
from entool.core.model import Model
from entool.core.summary import name_of
from entool.ensembles.crosstraining.out_of_fold import OutOfFold
from entool.ensembles.member_fits import MemberFit, Outcome, attempt, fit_members, report_failures
from entool.numerics.splits import Split
from entool.runtime.deadlines import seconds_left

Cell = tuple[int, int]  # the numbers of a partition and of a model


class PopulationFits:
    """A cell's seed follows from its place, so a member is the same whenever it is trained."""

    def __init__(
        self,
        models: Sequence[Model],
        splits: Sequence[Split],
        data: Data,
        context: Context,
        floor: np.ndarray | None = None,
    ) -> None:
        self.floor = floor
        self.models, self.splits, self.data, self.context = list(models), list(splits), data, context
        self.outcomes: dict[Cell, Outcome] = {}

    def train(self, cells: Iterable[Cell]) -> None:
        """Those that have not been tried. The models are listed cheapest first."""
        new = sorted(set(cells) - self.outcomes.keys())
        if math.isinf(seconds_left()):  # small jobs at the end keep every core busy; a limit should cut the dear ones
            new.sort(key=lambda cell: -cell[1])
        self.outcomes |= zip(new, fit_members(self.data, list(map(self._job, new)), "crosstraining"), strict=True)
        for cell in new:  # however short the time, there has to be one member
            if not self.outcomes[cell].failure and not self._any_member():
                self.outcomes[cell] = attempt(self.data, replace(self._job(cell), optional=False))
        if not self._any_member():
            self.failures()

    def train_everywhere(self, models: Iterable[int]) -> None:
        self.train(product(range(len(self.splits)), models))

    def _job(self, cell: Cell) -> MemberFit:
        return MemberFit(self.models[cell[1]], self.context.child(*cell), *self.splits[cell[0]], optional=True)

    def _any_member(self) -> bool:
        return any(outcome.member for outcome in self.outcomes.values())

    def failures(self) -> list[str]:
        return report_failures([self.outcomes[cell] for cell in sorted(self.outcomes)])

    def cut(self) -> Counter[str]:
        """How many fits of each model the time limit ended."""
        ended = (cell for cell, outcome in self.outcomes.items() if not outcome.member and not outcome.failure)
        return Counter(name_of(self.models[model]) for _, model in sorted(ended))

    def present(self) -> np.ndarray:
        """(partitions, models): whether there is a member."""
        present = np.zeros((len(self.splits), len(self.models)), dtype=bool)
        for cell, outcome in self.outcomes.items():
            present[cell] = outcome.member is not None
        return present

    def out_of_fold(self) -> OutOfFold:
        outputs = [np.full((len(test), len(self.models), self.data.n_outputs), np.nan) for _, test in self.splits]
        for (at, model), outcome in self.outcomes.items():
            if outcome.outputs is not None:
                outputs[at][:, model] = floored(outcome.outputs, self.floor)
        return OutOfFold(self.data, [test for _, test in self.splits], outputs, self.present())
