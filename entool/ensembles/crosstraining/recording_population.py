"""The default population for recordings: members see them in several ways. docs/recordings.md gives the reasons."""

from __future__ import annotations

from collections.abc import Sequence

from entool.core.data import Data
from entool.core.model import Fields, Model
from entool.core.views import OUTLINE, usual_size
from entool.learners.compose.pipeline import pipeline
from entool.learners.compose.pipeline import views as views_of
from entool.learners.compose.recording_steps import (
    convolutions,
    covariate_share,
    interval_quantiles,
    raw_samples,
    signal_features,
)
from entool.learners.compose.steps import pca, ranks, snv
from entool.learners.gaussian_process.rbf import rbf
from entool.learners.linear.cox import cox
from entool.learners.linear.lda import lda
from entool.learners.linear.pls import pls
from entool.learners.linear.ridge import ridge
from entool.learners.trees.boosted_extra_trees import boosted_extra_trees
from entool.learners.trees.extra_trees import extra_trees

SHARES, RUNS, CONTESTS = map(convolutions, ("shares", "runs", "contests"))
QUANTILES, FEATURES = interval_quantiles(), signal_features()

# Chosen on the data sets that docs/recordings.md names.
MOST_FOR_ALL_VIEWS = 2500  # recordings. Beyond, a factorization of all views together takes too much time and memory
MOST_OUTPUTS_OF_RBF = 12
COMPONENTS, ROWS_FOR_A_COMPONENT = 32, 4  # as many components as rows would set all rows equally far apart

Offer = list[tuple[Model, bool]]  # the cheapest first, each with whether it suits the data


def _samples(data: Data) -> Fields:
    return raw_samples(usual_size("raw_samples", len(data)))


def default_views(data: Data) -> list[Fields]:
    """The most useful for their time first."""
    aligned = data.schema.recordings is not None and data.schema.recordings["aligned"]
    return [SHARES, QUANTILES, *([_samples(data)] if aligned else []), FEATURES, RUNS, CONTESTS]


def for_recordings(data: Data, more: bool) -> Offer:
    """Only what needs no other views than the gate has fitted."""
    # The gate has sized the samples for all rows, of which these may be some.
    fitted = [view["step"] for view in data.schema.views]
    samples = next((step for step in reversed(fitted) if step["step"] == "raw_samples"), _samples(data))
    together = [view for view in (SHARES, RUNS, CONTESTS, QUANTILES) if view in fitted]
    offered = _with_covariates(data) if data.schema.n_inputs > 1 else []
    if FEATURES not in fitted:  # a time limit has cut the views short, and may leave no time for a factorization
        offered.append((pipeline(OUTLINE, extra_trees(64)), True))
    offered += _of_the_signals(data, samples, together, more)
    return [(model, suits) for model, suits in offered if all(view in fitted for view in views_of(model.params))]


def _components(data: Data) -> int:
    return max(1, min(COMPONENTS, len(data) // ROWS_FOR_A_COMPONENT))


def _has_few_outputs(data: Data) -> bool:
    return data.schema.classes is None or data.n_outputs <= MOST_OUTPUTS_OF_RBF


def _of_the_signals(data: Data, samples: Fields, together: Sequence[Fields], more: bool) -> Offer:
    classes, values, curves = data.schema.classes is not None, data.task.quantities, data.schema.task == "survival"
    few_outputs = _has_few_outputs(data)
    short, count = len(data) <= MOST_FOR_ALL_VIEWS, _components(data)
    shrinkage, smooth = 0 if data.indicators else None, rbf("gaussian", widths="one")
    return [
        (pipeline([FEATURES, ranks()], ridge()), True),
        (pipeline(samples, lda() if classes else ridge()), True),
        (pipeline(samples, pls()), values),
        (pipeline(FEATURES, extra_trees(columns=0.3, shrinkage=shrinkage, sharp=True)), True),
        (pipeline([samples, pca(-(-count // 2), standardize=False)], rbf() if values else smooth), few_outputs),
        (pipeline([samples, snv(), pca(-(-count // 2))], rbf()), values and data.schema.n_inputs == 1),
        (pipeline([FEATURES, ranks()], smooth), few_outputs and (more or not classes)),
        (pipeline(QUANTILES, extra_trees(columns=0.1, shrinkage=shrinkage)), True),
        (pipeline(QUANTILES, boosted_extra_trees()), few_outputs and more),
        (pipeline(CONTESTS, ridge()), True),
        (pipeline([QUANTILES, ranks()], ridge()), True),
        (pipeline(RUNS, ridge()), True),
        (pipeline(SHARES, lda() if classes else ridge()), True),
        (pipeline([SHARES, pca(-(-count // 4))], cox()), curves),
        (pipeline([SHARES, pca(count)], smooth), few_outputs),
        (pipeline(together, ridge()), short and len(together) > 1),
    ]


def _with_covariates(data: Data) -> Offer:
    """Every member gets them, but among thousands of features they count for little."""
    alone, halved = [OUTLINE, covariate_share(1)], covariate_share(0.5)
    few_outputs = _has_few_outputs(data)
    components = pca(data.schema.n_inputs + _components(data) // 2, standardize=False)
    return [
        (pipeline(alone, ridge()), True),
        (pipeline(alone, boosted_extra_trees()), few_outputs),
        (pipeline([FEATURES, halved], ridge(scaling="none")), True),
        (pipeline([SHARES, halved], ridge(scaling="none")), True),
        (pipeline([SHARES, halved, components], rbf()), few_outputs),
    ]
