"""Which candidates are validated. Cheap models try many windows, and dear ones then get the window that did best."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from entool.core.model import Fields, Model
from entool.core.registry import kind_of
from entool.learners.gaussian_process.rbf import rbf
from entool.learners.linear.ridge import ridge
from entool.learners.neighbours.knn import knn
from entool.learners.neural.mlp import mlp
from entool.learners.trees.extra_trees import extra_trees
from entool.series.forecast.seasonal.periods import FAMILIAR
from entool.series.forecast.smoother import (
    SEASONAL_NAIVE,
    SMOOTHING,
    STRUCTURAL,
    THETA_METHOD,
    SmoothingModel,
    structural_periods,
)
from entool.series.forecast.training_series import TrainingSeries
from entool.series.forecast.validation import Entry, Validation
from entool.series.forecast.windows import WindowedModel

LONGEST_SPAN, LONGEST_WITH_PERIOD = 128, 1000
LINEAR_DIMS, NEIGHBOUR_DIMS = (3, 10, 32), (3, 8, 32, 64)
NEIGHBOURS = (2, 4, 8, 16, 32, 64)
USUAL_FLOW_DIM = 32
RECENT = 12  # lags that a long window keeps apart
TAPER = 1.5
MOST_DIRECT_VALUES = 200  # steps x targets
KERNEL_ROWS = 1400
# Of the best smoother's squared error, over all steps and at the first. Set on short cuts of signals.
CLEARLY = np.array([0.95, 0.5])
CLEARLY_WITH_A_SEASON = np.array([0.5, 0.25])  # with a familiar period, which is likelier a season than a rhythm
NONLINEAR_WINDOWS = 40  # fewer cannot show a curve, and the first partition of a short series has no more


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

    validation: Validation
    dim: int | None
    delay: int
    seasonal: bool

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

    @property
    def forms(self) -> tuple[str, ...]:
        """Of a season. It can only multiply values that are never negative."""
        training = self.validation.training
        positive = (training.traits.limits["floor"][list(training.layout.target)] == 0).all()
        return ("added", "multiplied") if positive else ("added",)

    def adjusted(self, base: WindowedModel) -> list[WindowedModel]:
        """The model on the series without its season. That may wander where the season hid it."""
        if not self.seasonal:
            return []
        training = self.validation.training
        wanders = training.adjusted(False).traits.wanders[list(training.layout.target)].any()
        anchors = ("last",) if wanders else ("level", "last")
        bases = [replace(base, season=form, anchor=anchor) for form in self.forms for anchor in anchors]
        return [candidate for one in bases for candidate in self.windows(one, LINEAR_DIMS[:2])]

    def best_of(self, candidates: Sequence[WindowedModel]) -> WindowedModel:
        """Of those that have enough windows to train on, or else the first."""
        entered = [entry.candidate.name for entry in self.validation.entries]
        fresh = {one.name: one for one in candidates if one.name not in entered and self.validation.can_train(one)}
        entries = self.validation.enter(list(fresh.values()))
        return fresh[min(entries, key=lambda entry: entry.score).candidate.name] if entries else candidates[0]

    def score(self, candidate: WindowedModel) -> float:
        return next((one.score for one in self.validation.entries if one.candidate.name == candidate.name), math.inf)


def search(validation: Validation, choices: Fields, seasonal: bool, may_yield: bool = False) -> bool:
    """False if it yields: the series is then a signal, whose windows say more than its trend and season."""
    menu = Menu(validation, choices["dim"], choices["delay"] or 1, seasonal)
    if choices["models"]:
        for model in choices["models"]:
            _try_windows(menu, model)
        return True
    smoothers = validation.enter(_smoothers(menu)) if validation.rolling else []
    line = _try_lines(menu)
    if may_yield:
        menu.best_of(menu.windows(_flow(menu, line), LINEAR_DIMS[1:2]))
        if smoothers and _outdone(smoothers, validation.entries[len(smoothers) :], validation.training.season.period):
            return False
    _try_others(menu, line)
    return True


def _outdone(smoothers: Sequence[Entry], steppers: Sequence[Entry], period: int) -> bool:
    """A stepper on half of a short series may lose its way after some steps, and still show by the first what it is."""
    theirs, ours = (
        np.min([(entry.score, np.square(entry.errors[:, 0]).mean()) for entry in entries], axis=0)
        for entries in (steppers, smoothers)
    )
    return bool((theirs < ours * (CLEARLY_WITH_A_SEASON if period in FAMILIAR else CLEARLY)).any())


def _smoothers(menu: Menu) -> list[SmoothingModel]:
    season, multiplied = menu.validation.training.season, "multiplied" in menu.forms
    period = season.period
    forms = (False, True) if multiplied and period > 1 else (False,)
    candidates = [SmoothingModel(SMOOTHING, form, period) for form in forms]
    candidates.append(SmoothingModel(THETA_METHOD, forms[-1], period))
    if period > 1:
        candidates.append(SmoothingModel(SEASONAL_NAIVE, period=period))
    if period == 1 or structural_periods(season.periods):
        candidates.append(SmoothingModel(STRUCTURAL, multiplied, period))
    return candidates


def _try_windows(menu: Menu, model: Model) -> None:
    anchored = [WindowedModel(model, anchor=anchor) for anchor in menu.anchors("last")]
    candidates = [candidate for base in anchored for candidate in menu.windows(base, LINEAR_DIMS)]
    best = menu.best_of(candidates + menu.adjusted(WindowedModel(model)))
    if kind_of(model).outputs in (True, "each quantity"):  # the others would need a fit for each step
        menu.best_of([replace(best, block=menu.direct)])


def _try_lines(menu: Menu) -> WindowedModel:
    layout, direct = menu.validation.training.layout, menu.direct
    lines = [WindowedModel(ridge(), anchor=anchor) for anchor in menu.anchors("last")]
    candidates = [WindowedModel(), *(candidate for base in lines for candidate in menu.windows(base, LINEAR_DIMS))]
    candidates += [menu.long(replace(base, block=block)) for base in lines for block in (1, direct)]
    candidates += menu.windows(WindowedModel(ridge(), anchor="differences"), LINEAR_DIMS[1:])
    if layout.channels > 1 + len(layout.known):
        candidates += [replace(candidate, alone=True) for candidate in candidates[1:]]
    return menu.best_of(candidates)


def _try_others(menu: Menu, line: WindowedModel) -> None:
    direct = menu.direct
    adjusted = menu.best_of(menu.adjusted(WindowedModel(ridge(), alone=line.alone)) or [line])
    # Against the same window, since a longer one may hold the season itself.
    plain = [replace(adjusted, season="", anchor=anchor) for anchor in menu.anchors("last")]
    helps = bool(adjusted.season) and menu.score(adjusted) < min(map(menu.score, plain))
    if adjusted.season and (helps or menu.validation.rolling):
        menu.best_of([menu.long(replace(adjusted, block=direct))])
    if helps and not menu.validation.rolling:
        menu.validation.enter(_smoothers(menu))
    if not menu.validation.can_train(WindowedModel(ridge(), span=line.span), NONLINEAR_WINDOWS):
        return
    _try_nonlinear(menu, line)
    if helps:
        base = replace(adjusted, block=direct)
        kernel = menu.windows(replace(base, model=rbf(widths="one"), rows=KERNEL_ROWS), [10])
        menu.best_of([*kernel, *(menu.long(replace(base, model=model)) for model in (mlp(), extra_trees(64)))])


def _flow(menu: Menu, line: WindowedModel) -> WindowedModel:
    """The model for a deterministic series."""
    model, anchor = rbf("gaussian", widths="one", linear=False), "last" if menu.wanders else "level"
    return WindowedModel(model, anchor=anchor, rows=KERNEL_ROWS, alone=line.alone, label="gaussian rbf")


def _try_nonlinear(menu: Menu, line: WindowedModel) -> None:
    direct = menu.direct
    analogues = WindowedModel(
        knn(NEIGHBOURS, weighting="biweight", metric="none"), label="knn", taper=TAPER, block=direct, alone=line.alone
    )
    bases = [replace(analogues, anchor=anchor) for anchor in menu.anchors("mean")]
    near = menu.best_of([candidate for base in bases for candidate in menu.windows(base, NEIGHBOUR_DIMS)])
    dim = near.dim
    base = WindowedModel(anchor="last" if menu.wanders else "level", alone=line.alone)
    smooth = _flow(menu, line)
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
