"""The seam: a task whose y is unlike its outputs works everywhere, with no change outside its own class."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import entool as et
from entool.core.gate.targets import checked_values
from entool.core.tasks.task import TASKS, Task
from entool.numerics.confidence import Error

LEVELS = np.array([-1.0, 0.0, 1.0])


class Exceedance(Task):
    """y has two columns, whose difference counts. The three outputs are its chances to exceed each of LEVELS."""

    name = "exceedance"
    measure = squared_measure = "ranked probability score"
    second_metric = "score"

    @classmethod
    def learn(cls, y):
        return y.training_values, {"n_outputs": len(LEVELS), "task_state": {"levels": LEVELS}}

    def encode(self, y):
        return checked_values(y.matching(self.schema.output_names, 2))

    def truth(self, y):
        return (y[..., :1] - y[..., 1:] > self.schema.task_state["levels"]) * 1.0

    def strata(self, y):
        return self.truth(y).sum(axis=1).astype(int)

    def linked(self, link, scores):
        return np.clip(scores, 0, 1)

    def row_losses(self, outputs, y):
        return np.square(outputs - self.truth(y)).mean(axis=-1)

    def metrics(self, judged, positive, decision):
        return {"score": Error(lambda weights: weights @ self.row_losses(judged.outputs, judged.y))}

    def predictions(self, outputs, decision):
        return outputs


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(TASKS, Exceedance.name, Exceedance)


def rows(count, seed):
    rng = np.random.default_rng(seed)
    X, common = rng.normal(size=(count, 3)), 5 * rng.normal(size=count)
    return X, np.c_[common + X[:, 0] + 0.3 * rng.normal(size=count), common]


(X, Y), (X_NEW, Y_NEW) = rows(120, 0), rows(2000, 1)
TRUTH = Y_NEW[:, :1] - Y_NEW[:, 1:] > LEVELS
PAIR = [et.ridge(), et.knn()]
MODELS = [
    *(kind() for kind in (et.ridge, et.lasso, et.pls, et.knn, et.rbf, et.mlp, et.mars, et.svm, et.extra_trees)),
    et.boosted_extra_trees(),
    et.pipeline([et.select_inputs(2)], et.rbf()),
    et.ensemble(PAIR),
    et.ensemble([*PAIR, et.mars()], combine="median"),
    *(kind(et.knn(), size=4) for kind in (et.bagging, et.bumping)),
    et.cv_ensemble(PAIR),
    *(et.crosstraining(PAIR, select=select) for select in ("greedy", "best", "classic")),
    et.crosstraining(partitions=2),
]


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.kind)
def test_it_trains_predicts_and_is_saved(model, tmp_path):
    trained = et.train(model, X, Y, task="exceedance", seed=0)
    et.save(trained, tmp_path / "model")
    outputs = et.predict(et.load(tmp_path / "model"), X_NEW)
    assert outputs.shape == (2000, 3) and outputs.min() >= 0 and outputs.max() <= 1 + 1e-12
    assert np.square(outputs - TRUTH).mean() < 0.65 * TRUTH.var(axis=0).mean()
    assert "exceedance" in str(trained)


def test_it_is_judged_by_its_own_loss():
    model = et.crosstrain(X, Y, PAIR, task="exceedance", seed=0)
    true_error = np.square(et.predict(model, X_NEW) - TRUTH).mean()
    E, E_bar, A_bar = et.ens_decompose(model, X_NEW, Y_NEW)
    assert_allclose([E, E_bar - A_bar], true_error)
    assert et.generalization_error(model).value == pytest.approx(true_error, rel=0.35)
    assert et.out_of_train(model).shape == (120, 3)
    assert et.importance(model, X_NEW, Y_NEW).values.argmax() == 0
    assert et.crossvalidate(et.knn(), X, Y, task="exceedance", seed=0).value == pytest.approx(true_error, rel=0.35)
    assert "ranked probability score" in str(et.compare(PAIR, X, Y, task="exceedance", seed=0))
    strata = (Y[:, :1] - Y[:, 1:] > LEVELS).sum(axis=1)
    assert np.ptp(model.info["test"].T @ np.eye(4)[strata], axis=0).max() <= 1


def test_what_needs_another_task_says_so():
    with pytest.raises(ValueError, match="lda is for classification, and this task is exceedance"):
        et.train(et.lda(), X, Y, task="exceedance")
    model = et.crosstrain(X, Y, PAIR, task="exceedance", seed=0)
    for call in (et.predict_proba, et.predict_interval):
        with pytest.raises(ValueError, match="exceedance"):
            call(model, X_NEW)
