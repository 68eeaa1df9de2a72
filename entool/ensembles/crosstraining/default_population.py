"""The default population and partitions, from the shape of the data alone. docs/method.md gives the reasons."""

from __future__ import annotations

from dataclasses import dataclass

from entool.core.data import Data
from entool.core.model import Model
from entool.ensembles.crosstraining.recording_population import for_recordings
from entool.learners.additive.mars import mars
from entool.learners.baseline import baseline
from entool.learners.compose.pipeline import pipeline
from entool.learners.compose.steps import pca, ranks, select_inputs, snv
from entool.learners.compose.unskewed import unskewed
from entool.learners.gaussian_process.rbf import rbf
from entool.learners.linear.aft import aft
from entool.learners.linear.cox import cox
from entool.learners.linear.lasso import lasso
from entool.learners.linear.lda import lda
from entool.learners.linear.logistic import logistic
from entool.learners.linear.pls import pls
from entool.learners.linear.proportional_odds import proportional_odds
from entool.learners.linear.ridge import ridge
from entool.learners.neighbours.knn import knn
from entool.learners.neural.mlp import mlp
from entool.learners.trees.boosted_extra_trees import boosted_extra_trees
from entool.learners.trees.extra_trees import extra_trees

FEWEST_ROWS = 5
# These borders, and the settings below, were chosen on the data sets that docs/method.md and survival.md name.
SHORT, MIDDLE, LONG, VERY_LONG = 150, 1200, 2500, 30_000  # rows
FEW, NARROW, WIDE, WIDER, VERY_WIDE = 12, 30, 100, 300, 2000  # columns
COMPONENTS = 16
WIDER_POPULATION = 3.0  # its cost, with the variants, over that of the usual one
VARIANTS, MOST_VARIANTS = 2, 40  # for each further unit of effort


@dataclass(frozen=True)
class Population:
    models: list[Model]  # the cheapest first, so that a time limit cuts the dearest
    partitions: int
    repeats: int
    variants: int = 0  # how many other settings of its leading models to try


def _rotated(model: Model) -> Model:
    """Principal components give a length scale to directions that no single input shows."""
    return pipeline([ranks(), pca(NARROW)], model)


def _for_values(n: int, d: int, more: bool) -> list[tuple[Model, bool]]:
    wide, whole = d > WIDE or d > n, d <= VERY_WIDE
    return [
        (ridge(), True),
        (unskewed(ridge()), True),
        (pls(), d > NARROW),
        (lasso(), d > 1000 or more),
        (mars(), whole),
        (extra_trees(64, sharp=True), True),
        (mlp(), whole),
        (_rotated(mlp()), 1 < d <= WIDER),
        (boosted_extra_trees(depth=6, sharp=True), True),
        (pipeline(select_inputs(), rbf()), d > WIDER or (wide and more)),
        (pipeline(pca(COMPONENTS), rbf()), d > NARROW),
        (pipeline([snv(), pca(COMPONENTS)], rbf()), d > NARROW and n <= LONG),
        (_rotated(rbf("gaussian", widths="one")), 1 < d <= WIDER),
        (_rotated(rbf()), 1 < d <= NARROW),
        (unskewed(rbf()), whole),
        (rbf("anova", warp=True), d <= NARROW),
        (unskewed(rbf("anova", warp=True)), more and d <= NARROW),
        (knn(), more and whole),
        (unskewed(mlp()), more and whole),
        (unskewed(pipeline(ranks(), rbf())), whole and (d > NARROW or more)),
    ]


def _for_classes(n: int, d: int, more: bool) -> list[tuple[Model, bool]]:
    wide, whole = d > WIDE or d > n, d <= VERY_WIDE
    return [
        (lda(), True),
        (ridge(), wide or more),
        (pipeline(select_inputs(20), lda(), calibrate=False), d > 50),
        (pipeline(select_inputs(8), logistic(), calibrate=False), wide or (d > 20 and more)),
        (lasso(), wide),
        (extra_trees(64, columns=0.15), d <= 1000 and (n <= LONG or more)),
        (extra_trees(64, columns=0.5 if d <= WIDE else None, shrinkage=0, sharp=True), True),
        (pipeline(select_inputs(20), mlp(regularization=0.4), calibrate=False), d > 50),
        (mlp(regularization=0.2), whole),
        (pipeline(ranks(), mlp(regularization=0.4)), whole and (n <= LONG or more)),
        (boosted_extra_trees(depth=1), n <= MIDDLE or more),
        (boosted_extra_trees(), d > NARROW or more),
        (boosted_extra_trees(sharp=True), True),
        (rbf("gaussian", widths="one"), True),
        (_rotated(rbf("gaussian", widths="one")), 1 < d <= WIDER),
        (rbf(), whole and (SHORT < n <= MIDDLE or more)),
        (knn(), whole and ((d <= NARROW and n <= MIDDLE) or more)),
        (logistic(), more),
    ]


def _for_survival(n: int, d: int, more: bool) -> list[tuple[Model, bool]]:
    whole, narrow = d <= VERY_WIDE, d <= WIDE
    return [
        (ridge(), True),
        (pipeline(select_inputs(10), aft("loglogistic"), calibrate=False), d > 10),
        (cox(), True),
        (aft(), True),
        (pipeline(ranks(), aft("loglogistic")), narrow or more),
        (boosted_extra_trees(200, depth=2, rate=0.03 if n <= SHORT else 0.04 if n <= MIDDLE else 0.06), True),
        (extra_trees(128 if n <= MIDDLE else 64, columns=0.3, min_leaf=max(5, n // 400), sharp=True), True),
        (boosted_extra_trees(depth=3, sharp=True), n > SHORT or more),
        (mlp(), narrow or (whole and more)),
        (pipeline(ranks(), rbf("gaussian", widths="one")), whole),
        (rbf(), narrow or (whole and more)),
        (lasso(), more),
    ]


def _for_counts(n: int, d: int, more: bool) -> list[tuple[Model, bool]]:
    """Ranks are bounded, so that no outlying input sends the exp of a linear model astray."""
    wide, whole = d > WIDE or d > n, d <= VERY_WIDE
    return [
        (pipeline(ranks(), ridge()), True),
        (unskewed(ridge()), True),
        (lasso(), True),
        (pipeline([select_inputs(8), ranks()], ridge()), d > 20),
        (extra_trees(64, sharp=True), True),
        (boosted_extra_trees(depth=2), True),
        (boosted_extra_trees(sharp=True), True),
        (mlp(), whole and (not wide or more)),
        (mlp(regularization=0.3), not wide and (n > SHORT or more)),
        (unskewed(mars()), whole),
        (pipeline(select_inputs(), unskewed(rbf())), wide),
        (unskewed(_rotated(rbf("gaussian", widths="one"))), 1 < d <= WIDER),
        (rbf(), not wide),
        (unskewed(rbf()), whole),
        (unskewed(rbf("anova", warp=True)), d <= NARROW),
    ]


def _for_grades(n: int, d: int, more: bool) -> list[tuple[Model, bool]]:
    """Some take the grades for cuts of one quantity, and some for classes, as where one grade is unlike the rest."""
    wide, whole = d > WIDE or d > n, d <= VERY_WIDE
    return [
        (proportional_odds(), True),
        (pipeline(ranks(), proportional_odds()), not wide or more),
        (lda(), True),
        (lasso(), d > NARROW or more),
        (pipeline(select_inputs(8), proportional_odds(), calibrate=False), d > 20),
        (mars(), whole),
        (extra_trees(64, sharp=True), True),
        (boosted_extra_trees(sharp=True), True),
        (mlp(regularization=0.4), whole and (d <= FEW or n > LONG or more)),
        (pipeline(select_inputs(), rbf(), calibrate=False), wide),
        (pipeline(ranks(), rbf("gaussian", widths="one")), whole),
        (rbf(), whole),
        (pipeline(ranks(), rbf()), not wide),
        (rbf("anova", warp=True), d <= NARROW),
    ]


def _partitions_for_values(n: int) -> tuple[int, int]:
    return 10 if n <= SHORT else 5, 1


def _partitions_for_classes(n: int) -> tuple[int, int]:
    """Repeats steady the weights and the temperatures more than larger training sets do."""
    return 5, 2 if n <= SHORT else 1


def _partitions_for_survival(n: int) -> tuple[int, int]:
    return 5, 1


# The models, each with whether it suits the shape, and for short data the partitions and repeats.
BY_TASK = {
    "regression": (_for_values, _partitions_for_values),
    "classification": (_for_classes, _partitions_for_classes),
    "survival": (_for_survival, _partitions_for_survival),
    "count": (_for_counts, _partitions_for_values),
    "ordinal": (_for_grades, _partitions_for_classes),
}


def default_population(data: Data, effort: int) -> Population:
    n, d = data.X.shape
    offer, partitioning = BY_TASK.get(data.schema.task, BY_TASK["regression"])
    offered = for_recordings(data, effort > 1) if data.schema.recordings else offer(n, d, effort > 1)
    models = [baseline(), *(model for model, suits in offered if suits)]
    if n > MIDDLE:
        partitions, repeats = 3 if n > VERY_LONG else 4 if n > LONG else 5, 1
    else:
        partitions, repeats = partitioning(n)
    repeats = max(repeats, round(repeats * effort / WIDER_POPULATION))
    return Population(models, partitions, repeats, min(MOST_VARIANTS, VARIANTS * (effort - 1)))
