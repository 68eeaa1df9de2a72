"""Several models on the same partitions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from entool.analysis.validation.estimate import Estimate
from entool.analysis.validation.folds import checked_scheme, held_out_by
from entool.core.gate.admission import admit
from entool.core.model import Model, check_models
from entool.core.summary import name_of
from entool.core.training import context_for
from entool.numerics.statistics import mean_and_stderr
from entool.runtime import pool
from entool.runtime.messages import suggestion
from entool.runtime.report import Report, Reported

__all__ = ["compare"]


class Difference(NamedTuple):
    value: float
    stderr: float


class Comparison(Reported, Mapping[str, Estimate]):
    """What `compare` returns: each model's Estimate under its name."""

    def __init__(self, estimates: dict[str, Estimate]) -> None:
        self._estimates = estimates
        self.names = tuple(estimates)
        self.best = min(estimates, key=lambda name: estimates[name].value)
        self.differences = {name: self.difference(name, self.best) for name in estimates}

    def __getitem__(self, name: str) -> Estimate:
        if name not in self._estimates:
            raise KeyError(f"No model is named {name!r}. {suggestion(name, map(str, self))}")
        return self._estimates[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._estimates)

    def __len__(self) -> int:
        return len(self._estimates)

    def difference(self, first: str, second: str) -> Difference:
        """The first model's error minus the second's, with the standard error of the row-by-row differences."""
        judged = self[first]._judged
        return Difference(*mean_and_stderr(self[first]._losses - self[second]._losses, judged.weights, judged.units))

    def _report(self) -> Report:
        best = self[self.best]
        second = best._task.second_metric
        rows = [
            (name, estimate.metrics[second], estimate.value, estimate.stderr, *self.differences[name])
            for name, estimate in sorted(self.items(), key=lambda pair: pair[1].value)
        ]
        header = ("model", second, best.measure, "+-", "above best", "+- paired")
        note = "A difference of less than twice its paired standard error may be chance."
        return Report(f"Comparison on the same partitions of {best._scope()}", header, rows, [note])


def compare(
    models: Mapping[str, Model] | Sequence[Model],
    X: Any,
    y: Any,
    *,
    partitions: Any = None,
    repeats: int = 1,
    ordered: bool = False,
    gap: int = 0,
    positive: Any = None,
    sampleclass: Any = None,
    eps: float = 0.0,
    weights: Any = None,
    groups: Any = None,
    task: str | None = None,
    seed: int | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Comparison:
    """Cross-validate several models on the same partitions, and pair their errors row by row.

    Parameters
    ----------
    models : dict of name and Model, or list of Models
    X, y, partitions, repeats, ordered, gap, positive, sampleclass, eps, weights, groups, task, seed, n_jobs, progress
        As in `crossvalidate`.

    Returns
    -------
    Comparison
        ``result[name]`` is what `crossvalidate` gives for that model and seed. ``best`` is a name, and
        ``difference(first, second)`` has a ``value`` and a paired ``stderr``. ``differences`` holds each model's
        difference from the best.

    Examples
    --------
    >>> X = np.linspace(0, 1, 40)
    >>> et.compare({"constant": et.baseline(), "line": et.ridge()}, X, 3 * X + np.cos(99 * X), seed=0).best
    'line'
    """
    checked = check_models(list(models.values()) if isinstance(models, Mapping) else models)
    names = list(models) if isinstance(models, Mapping) else [name_of(model) for model in checked]
    if len(set(names)) < len(names):
        raise ValueError(f"Two of the models are both {max(names, key=names.count)}. Name them: {{name: model}}.")
    context = context_for(seed)
    data = admit(X, y, sampleclass, eps, weights, groups, task)
    scheme = checked_scheme(checked, data, partitions, repeats, ordered, gap)
    column = data.task.positive_column(positive)
    judged = pool.run(lambda: held_out_by(scheme, context, "compare"), n_jobs=n_jobs, progress=progress, long=True)
    pairs = zip(names, judged, strict=True)
    return Comparison({name: Estimate(f"Cross-validation of {name}", data.schema, own, column) for name, own in pairs})
