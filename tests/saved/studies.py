"""Samples of what one model of each kind does not show, and all that a user may ask of a loaded model.

Only public names are used here, so that any release can run it.
"""

import numpy as np

import entool as et
import entool.matlab as ml


def rows(count, seed, width=4):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(count, width))
    return X, X[:, 0] + np.sin(2 * X[:, 1]) + X[:, 2] * X[:, 0] + 0.1 * rng.normal(size=count)


def register_mean():
    """A user's kind, whose state is the user's own affair in every version."""
    return et.register_kind(
        "scaled_first_input",
        fit=lambda params, data, context: ({"slope": np.polyfit(data.X[:, 0], data.y[:, 0], 1)}, {"note": "mine"}),
        evaluate=lambda state, X: np.polyval(state["slope"], X[:, 0]),
    )


X, Y = rows(40, 0)
HOLED = np.where(np.arange(160).reshape(40, 4) % 11 == 0, np.nan, X)
TWO, THREE = Y > 0, np.array(["low", "middle", "high"])[np.digitize(Y, [-0.7, 0.7])]
BOTH = np.column_stack([Y, X[:, 3] - Y])
TIMES, COUNTS = np.c_[np.minimum(np.exp(Y), 3), np.exp(Y) < 3], np.floor(np.exp(Y))
GRADES = np.digitize(Y, [-0.7, 0.7])
FEW = [et.baseline(), et.ridge(), et.extra_trees(4), et.mlp(4, epochs=20), et.boosted_extra_trees(10, 2, 0.2)]


def matlab_ensemble():
    ml.rng(0)
    return ml.train(ml.cvensemble(), X, Y, [], {"nr_cv_partitions": 2})


def as_table(inputs):
    """With ranges for the third input, and one of 60 wards for the last."""
    sizes, wards = np.array(["<2", "2-5", ">5"])[np.digitize(inputs[:, 2], [-0.5, 0.5])], 100 * inputs[:, 3] // 1 % 60
    return {"lab": inputs[:, 1], "age": inputs[:, 0], "size": sizes, "ward": [f"ward {at:.0f}" for at in wards]}


def raw_table():
    inputs, y = rows(400, 0)
    inputs[y > 1, 1] = np.nan
    models = [et.ridge(), et.extra_trees(2, min_leaf=20, sharp=True), et.knn(5)]
    return et.train(et.ensemble(models), as_table(inputs), y + 100 * inputs[:, 3] // 1 % 3, seed=0)


def of_task(task, y, *more):
    """With every form of the task's link, and a recalibration."""
    model = et.train(et.cv_ensemble([*FEW, *more], partitions=2), HOLED, y, task=task, seed=0)
    return et.recalibrate(model, X + 0.3, y)


def crossing_hazards():
    inputs, y = rows(120, 0)
    outcome = np.c_[np.exp(y * inputs[:, 3]), inputs[:, 2] < 1]
    return et.crosstrain(inputs, outcome, [et.tree()], partitions=3, task="survival", keep_rows=False, seed=0)


def as_recordings(inputs):
    """Two channels of a wave whose shape follows the first two inputs, with the last two as covariates."""
    time = np.linspace(0, 1, 24)[:, None]
    waves = np.sin(7 * time * np.array([1, 2]) + inputs[:, None, :2]) + time * inputs[:, None, :2]
    return et.recordings(waves, 50, covariates=inputs[:, 2:])


def every_view():
    convolutions = [et.convolutions(pooling, 200) for pooling in ("shares", "runs", "contests")]
    others = [et.interval_quantiles(100), et.signal_features(), et.covariate_share()]
    models = [et.pipeline(convolutions, et.ridge()), et.pipeline(others, et.ridge(scaling="none")), et.ridge()]
    return et.train(et.cv_ensemble(models, partitions=2), as_recordings(HOLED), Y, seed=0)


STUDIES = {
    "recordings": every_view,
    "survival": lambda: of_task("survival", TIMES, et.aft(), et.pipeline([et.select_inputs(2)], et.cox())),
    "crossing_hazards": crossing_hazards,
    "counts": lambda: of_task("count", COUNTS),
    "grades": lambda: of_task("ordinal", GRADES, et.proportional_odds()),
    "raw_table": raw_table,
    "refitted": lambda: et.crosstrain(HOLED, THREE, [et.ridge(), et.lda()], partitions=2, refit=True, seed=0),
    "default_values": lambda: et.crosstrain(HOLED, Y, partitions=2, groups=np.arange(40) // 2, seed=0),
    "default_classes": lambda: et.crosstrain(HOLED, TWO, partitions=2, seed=0),
    "stripped": lambda: et.crosstrain(X, Y, [et.ridge(), et.mars()], partitions=2, keep_rows=False, seed=0),
    "calibrated_pipeline": lambda: et.train(et.pipeline([et.select_inputs(2)], et.logistic()), X, THREE, seed=0),
    "boosted_classes": lambda: et.train(et.boosting(et.ridge(), size=3), X, TWO, seed=0),
    "median_of_classes": lambda: et.train(
        et.ensemble([et.lda(), et.pls(), et.knn()], None, "median"), X, THREE, seed=0
    ),
    "hinge_network": lambda: et.train(et.mlp(hidden=4, epochs=20, loss="hinge"), X, THREE, seed=0),
    "anova_outputs": lambda: et.train(et.rbf("anova", warp=True), X, BOTH, seed=0),
    "users_kind": lambda: et.train(et.cv_ensemble(register_mean()(), partitions=2), HOLED, THREE, seed=0),
    "matlab_ensemble": matlab_ensemble,
    "matlab_weightless_row": lambda: ml.train(ml.ridge(), X, Y, [], [], 0, np.arange(40) % 3),
    "bounded": lambda: et.crosstrain(X, np.maximum(Y, 0), [et.ridge()], partitions=2, seed=0),
    "recalibrated": lambda: et.recalibrate(et.crosstrain(X, TWO, [et.lda()], partitions=2, seed=0), X + 0.3, TWO),
    "summarized": lambda: et.crosstrain(X, TWO, [et.lda()], keep_rows=False, seed=0),
    "retrained_classifier": lambda: et.train(et.lda(), X, TWO, seed=0),
    "untrained": lambda: et.crosstraining([et.pipeline([et.pca(2)], et.rbf()), et.knn(3)], ordered=True, gap=1),
}


def findings(model):
    """Everything that the model can answer, under the name of the question."""
    new = rows(5, 1)[0].round(3)
    new[0, 1] = np.nan
    new, known = (as_table(new), as_table(X)) if model.trained and model.schema.categories else (new, X)
    new, known = (as_recordings(new), as_recordings(X)) if model.trained and model.schema.recordings else (new, known)
    y = TWO if np.size(model.classes) == 2 else THREE if model.classes is not None else Y
    y = {"survival": TIMES, "count": COUNTS, "ordinal": GRADES}.get(model.schema and model.schema.task, y)
    questions = {
        "print": lambda: str(model),
        "predict": lambda: et.predict(model, new),
        "predict_proba": lambda: et.predict_proba(model, new),
        "predict_members": lambda: et.predict_members(model, new),
        "predict_interval": lambda: et.predict_interval(model, new, 0.8),
        "out_of_train": lambda: et.out_of_train(model),
        "generalization_error": lambda: et.generalization_error(model).value,
        "stderr": lambda: et.generalization_error(model).stderr,
        "novelty": lambda: et.novelty(model, new),
        "stored_rows": lambda: [et.stored_rows(model), et.stored_rows(et.strip(model))],
        "coefficients": lambda: et.coefficients(model).values,
        "ens_decompose": lambda: tuple(et.ens_decompose(model, known, y)),
        "test": lambda: model.info["test"],
        "left_out": lambda: ml.calc(model, []),
        "outoftraincalc": lambda: ml.outoftraincalc(model),
    }
    if getattr(model, "horizon", None):
        questions["predict_survival"] = lambda: et.predict_survival(model, new, [0.5, 1, 2])
    found = {}
    for name, ask in questions.items():
        try:
            found[name] = np.asarray(ask()).tolist()
        except (ValueError, TypeError, KeyError):  # the question does not suit this model
            continue
    return found
