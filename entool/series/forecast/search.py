"""Which candidates are validated. Cheap models try many windows, and dear ones then get the window that did best."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from entool.core.model import Model
from entool.core.registry import kind_of
from entool.learners.gaussian_process.rbf import rbf
from entool.learners.linear.ridge import ridge
from entool.learners.neighbours.knn import knn
from entool.learners.neural.mlp import mlp
from entool.learners.trees.extra_trees import extra_trees
from entool.series.forecast.blocked_validation import BlockedValidation
from entool.series.forecast.stepper import TrainingSeries
from entool.series.forecast.windows import WindowedModel

LONGEST_SPAN, LONGEST_WITH_PERIOD = 128, 1000
LINEAR_DIMS, NEIGHBOUR_DIMS = (3, 10, 32), (3, 8, 32, 64)
NEIGHBOURS = (2, 4, 8, 16, 32, 64)
USUAL_FLOW_DIM = 32
RECENT = 12  # lags that a long window keeps apart
TAPER = 1.5
MOST_DIRECT_VALUES = 200  # steps x targets
KERNEL_ROWS = 1400


def shortest_span(dim: int | None, delay: int | None) -> int:
    return ((dim or 2) - 1) * (delay or 1) + 1


def longest_span(training: TrainingSeries, steps: int, least: int) -> int:
    """A few cycles of its rhythm, if the series can spare them."""
    timeline = training.timeline
    wanted = max(LONGEST_SPAN, min(LONGEST_WITH_PERIOD, 3 * training.traits.period))
    usual_stretch = int(np.median(timeline.ahead + timeline.behind))
    return max(least, min(wanted, len(timeline) // 8, (usual_stretch - steps) // 3))


@dataclass(frozen=True)
class Menu:
    """The windows and the steps that suit one series, within what the user fixed."""

    validation: BlockedValidation
    dim: int | None
    delay: int

    def windows(self, base: WindowedModel, dims: Iterable[int]) -> list[WindowedModel]:
        most = (self.validation.span - 1) // self.delay + 1
        chosen = [self.dim] if self.dim else sorted({min(dim, most) for dim in dims})
        return [replace(base, span=(dim - 1) * self.delay + 1, delay=self.delay) for dim in chosen]

    def long(self, base: WindowedModel) -> WindowedModel:
        """The longest window, with its older values pooled."""
        if self.dim or self.delay > 1:
            return self.windows(base, LINEAR_DIMS)[-1]
        period = self.validation.training.traits.period
        return replace(
            base, span=self.validation.span, recent=RECENT, period=period if period <= self.validation.span else 0
        )

    @property
    def wanders(self) -> bool:
        training = self.validation.training
        return bool(training.traits.wanders[list(training.layout.target)].any())

    def anchors(self, relative: str) -> tuple[str, ...]:
        """What a series that wanders did at one level says nothing about another."""
        return (relative,) if self.wanders else ("level", relative)

    @property
    def direct(self) -> int:
        """The steps at once. With known inputs it is one, so that a dose cannot act before it is given."""
        layout = self.validation.training.layout
        return 1 if layout.known else max(1, min(self.validation.steps, MOST_DIRECT_VALUES // len(layout.target)))

    @property
    def leader(self) -> str:
        return min(self.validation.entries, key=lambda entry: entry.score).candidate.name

    def best_of(self, candidates: Sequence[WindowedModel]) -> WindowedModel:
        entered = [entry.candidate.name for entry in self.validation.entries]
        fresh = {candidate.name: candidate for candidate in candidates if candidate.name not in entered}
        entries = self.validation.enter(list(fresh.values()))
        return min(entries, key=lambda entry: entry.score).candidate if entries else candidates[0]


def search(validation: BlockedValidation, models: Sequence[Model] | None, dim: int | None, delay: int | None) -> None:
    menu = Menu(validation, dim, delay or 1)
    for model in models or ():
        _try_windows(menu, model)
    if models is None:
        _try_defaults(menu)


def _try_windows(menu: Menu, model: Model) -> None:
    anchored = [WindowedModel(model, anchor=anchor) for anchor in menu.anchors("last")]
    best = menu.best_of([candidate for base in anchored for candidate in menu.windows(base, LINEAR_DIMS)])
    if kind_of(model).outputs in (True, "each quantity"):  # the others would need a fit for each step
        menu.best_of([replace(best, block=menu.direct)])


def _try_defaults(menu: Menu) -> None:
    layout, direct = menu.validation.training.layout, menu.direct
    lines = [WindowedModel(ridge(), anchor=anchor) for anchor in menu.anchors("last")]
    candidates = [WindowedModel(), *(candidate for base in lines for candidate in menu.windows(base, LINEAR_DIMS))]
    candidates += [menu.long(replace(base, block=block)) for base in lines for block in (1, direct)]
    candidates += menu.windows(WindowedModel(ridge(), anchor="differences"), LINEAR_DIMS[1:])
    if layout.channels > 1 + len(layout.known):
        candidates += [replace(candidate, alone=True) for candidate in candidates[1:]]
    line = menu.best_of(candidates)

    analogues = WindowedModel(
        knn(NEIGHBOURS, weighting="biweight", metric="none"), label="knn", taper=TAPER, block=direct, alone=line.alone
    )
    bases = [replace(analogues, anchor=anchor) for anchor in menu.anchors("mean")]
    near = menu.best_of([candidate for base in bases for candidate in menu.windows(base, NEIGHBOUR_DIMS)])
    dim = near.dim
    base = WindowedModel(anchor="last" if menu.wanders else "level", alone=line.alone)
    smooth = replace(base, model=rbf("gaussian", widths="one", linear=False), label="gaussian rbf", rows=KERNEL_ROWS)
    flow = menu.best_of(menu.windows(smooth, {min(dim, 10), USUAL_FLOW_DIM}))
    if menu.leader == flow.name:  # the series looks deterministic, so its dimension is worth finding
        dim = flow.dim
        menu.best_of(menu.windows(smooth, {round(dim * factor) for factor in (0.7, 1.25, 1.5)}))
    menu.best_of(
        [
            *menu.windows(replace(base, model=rbf(widths="one"), block=direct, rows=KERNEL_ROWS), [max(dim, 8)]),
            *menu.windows(replace(base, model=rbf(), residual=True, rows=KERNEL_ROWS // 2), [min(dim, 10)]),
            menu.long(replace(base, model=mlp(), block=direct)),
            menu.long(replace(base, model=extra_trees(64), block=direct)),
        ]
    )
