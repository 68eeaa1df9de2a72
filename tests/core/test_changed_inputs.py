"""The shortcuts of `importance` give what evaluating anew would."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import entool as et
from entool.core.changed_inputs import changed_outputs
from entool.core.evaluation import evaluate_model
from entool.core.gate.admission import admit
from entool.core.registry import Change, refusal

RNG = np.random.default_rng(0)
X = np.where(RNG.random((60, 6)) < 0.03, np.nan, RNG.normal(size=(60, 6)))
SIGNAL = np.nan_to_num(X[:, 0] + X[:, 1] * X[:, 2])
TARGETS = {
    "skewed": np.exp(SIGNAL),
    "two": np.c_[SIGNAL, SIGNAL**2],
    "classes": np.digitize(SIGNAL, [-1, 1]).astype(str),
}
STEPS = [et.select_inputs(3), et.pca(2), et.ranks(), et.snv()]
MODELS = [
    *(kind() for kind in (et.ridge, et.lasso, et.pls, et.lda, et.logistic, et.mars, et.polynomial, et.tree, et.knn)),
    *(kind(size=10) for kind in (et.forest, et.extra_trees, et.boosted_trees, et.boosted_extra_trees)),
    *(et.pipeline([step], et.ridge()) for step in STEPS),
    et.pipeline(STEPS[::-1][1:3], et.rbf()),
    et.pipeline([et.snv(), et.pca(3)], et.ridge()),
    et.baseline(),
    et.mlp(hidden=(5, 4), epochs=5),
    et.mlp(hidden=(), epochs=5),
    et.rbf("anova"),
    et.unskewed(et.ridge()),
    et.subspaces(et.ridge(), size=3),
    et.boosting(et.tree(2), size=3),
    et.ensemble([et.ridge(), et.tree(), et.pls()], combine="median"),
    et.crosstraining([et.ridge(), et.mars()], partitions=2),
]


@pytest.mark.parametrize(
    ("model", "target"),
    [(model, name) for model in MODELS for name, y in TARGETS.items() if not refusal(model, admit(X, y))],
    ids=lambda value: getattr(value, "kind", value),
)
def test_each_change_alone_gives_what_evaluation_does(model, target):
    trained, order = et.train(model, X, TARGETS[target], seed=0), np.random.default_rng(1).permutation(60)
    column_sets = [[0], [], [5], [1, 2], [3], [0]]
    changes = [Change(np.array(columns, dtype=np.intp), X[order][:, columns]) for columns in column_sets]
    for (columns, values), found in zip(changes, list(changed_outputs(trained, X, changes)), strict=True):
        changed = X.copy()
        changed[:, columns] = values
        assert_allclose(found, evaluate_model(trained, changed), rtol=1e-6, atol=1e-9)


def test_inputs_that_a_pipeline_drops_cost_no_evaluation():
    cells = []
    counting = et.register_kind(
        "counting", fit=lambda *_: ({}, {}), evaluate=lambda state, X: cells.append(X.size) or X[:, 0]
    )

    def cost(width):
        inputs = np.random.default_rng(0).normal(size=(50, width))
        y = inputs[:, :2].sum(axis=1)
        model = et.train(et.pipeline(et.select_inputs(2), counting()), inputs, y, seed=0)
        cells.clear()
        et.importance(model, inputs + 0.1, y, seed=0, n_jobs=1)
        return sum(cells)

    assert cost(800) <= 4 * cost(200) < 50 * 200 * 5


@pytest.mark.parametrize("wild", [0.0, 1e9])
@pytest.mark.parametrize(
    "model",
    [
        et.rbf(),
        et.rbf("gaussian", centers=20, scaling="robust", warp=True),
        et.rbf(widths="full"),
        et.pipeline([et.snv(), et.pca(4)], et.ridge()),
    ],
    ids=str,
)
def test_wide_rows_get_what_evaluation_gives_also_if_one_is_wild_or_flat(model, wild, vector_level):
    rng = np.random.default_rng(2)
    inputs = 100 + rng.normal(size=(45, 50))
    trained = et.train(model, inputs, np.sin(inputs[:, :2]), seed=0)
    inputs[0, 1] += wild
    inputs[1] = 100.0
    changes = [
        Change(np.arange(*ends), inputs[::-1, slice(*ends)]) for ends in [(0, 0), (1, 2), (0, 2), (0, 30), (7, 8)]
    ]
    changes.append(Change(np.array([1]), inputs[:, [1]]))
    for (columns, values), found in zip(changes, list(changed_outputs(trained, inputs, changes)), strict=True):
        changed = inputs.copy()
        changed[:, columns] = values
        assert_allclose(found, evaluate_model(trained, changed), rtol=1e-6, atol=1e-6)
