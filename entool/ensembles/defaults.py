"""The default population and partitions, from the shape of the data alone. docs/method.md gives the reasons."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from entool.core.data import Data
from entool.core.model import Model
from entool.learners.baseline import baseline
from entool.learners.boosted_extra_trees import boosted_extra_trees
from entool.learners.extra_trees import extra_trees
from entool.learners.knn import knn
from entool.learners.lasso import lasso
from entool.learners.lda import lda
from entool.learners.logistic import logistic
from entool.learners.mars import mars
from entool.learners.mlp import mlp
from entool.learners.pipeline import pipeline
from entool.learners.pls import pls
from entool.learners.rbf import rbf
from entool.learners.ridge import ridge
from entool.learners.steps import pca, ranks, select_inputs, snv
from entool.learners.unskewed import unskewed

FEWEST_ROWS = 5
TINY, LONG = 20, 2500  # rows
NARROW, WIDE, VERY_WIDE = 30, 100, 2000  # columns
COMPONENTS = 16


@dataclass(frozen=True)
class Plan:
    models: list[Model]  # the cheapest first, so that a time limit cuts the dearest
    partitions: int
    repeats: int


def _after(steps: Any, model: Model) -> Model:
    return pipeline(steps, model, calibrate=False)  # the ensemble calibrates


def _for_values(n: int, d: int, more: bool) -> list[tuple[Model, bool]]:
    wide, whole = d > WIDE or d > n, d <= VERY_WIDE
    return [
        (ridge(), True),
        (mlp(), whole),
        (boosted_extra_trees(depth=5), True),
        (mars(), whole),
        (extra_trees(), n <= LONG or more),
        (lasso(), wide),
        (pls(), more and d > NARROW),
        (_after(select_inputs(), rbf()), wide),
        (_after(pca(COMPONENTS), rbf()), d > NARROW),
        (_after([snv(), pca(COMPONENTS)], rbf()), d > NARROW and n <= LONG),
        (rbf(), whole),
        (unskewed(_after(ranks(), rbf())), whole and (n <= LONG or more)),
        (rbf("anova", warp=True), d <= NARROW),
        (unskewed(mlp()), more and whole),
        (boosted_extra_trees(depth=3), more),
        (knn(), more and whole),
    ]


def _for_classes(n: int, d: int, more: bool) -> list[tuple[Model, bool]]:
    wide, whole = d > WIDE or d > n, d <= VERY_WIDE
    return [
        (lda(), True),
        (mlp(regularization=0.4), whole),
        (boosted_extra_trees(), True),
        (extra_trees(), True),
        (lasso(), wide),
        (pipeline(select_inputs(20), lda()), wide),
        (rbf(widths="one"), True),
        (_after(ranks(), rbf()), whole),
        (rbf(), whole and more),
        (logistic(), more),
        (_after(ranks(), mlp()), more and whole),
        (boosted_extra_trees(depth=2), more),
        (knn(), more and whole),
    ]


def default_plan(data: Data, effort: int) -> Plan:
    n, d = data.X.shape
    offered = (_for_classes if data.classify else _for_values)(n, d, effort > 1)
    models = [baseline(), *(model for model, suits in offered if suits)]
    partitions = 8 if n <= 500 else 6 if n <= 1200 else 5 if n <= LONG else 4
    return Plan(models, partitions, max(1, round(effort / 1.5)))
