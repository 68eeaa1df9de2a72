from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import confusion_matrix, roc_auc_score

import entool as et

HOSTILE = r"_cost $\broken{$ <b>"
RNG = np.random.default_rng(0)
TABLE = {HOSTILE: RNG.normal(size=120), "site": RNG.choice([HOSTILE, "b"], 120)}
Y = TABLE[HOSTILE] + 0.3 * RNG.normal(size=120)
LABELS = np.where(Y > 0, HOSTILE, "well")
VALUES = et.crosstrain(TABLE, {HOSTILE: Y}, [et.ridge(), et.knn()], seed=0)
CLASSES = et.crosstrain(TABLE, LABELS, [et.lda()], seed=0)
NEW = {**TABLE, HOSTILE: TABLE[HOSTILE] + 0.01}
SERIES = np.sin(np.arange(150) / 2)


def forecaster():
    return et.train_forecaster(pd.Series(SERIES[:100], name=HOSTILE), 5, models=et.ridge(), seed=0)


PLOTS = {
    "plot_predictions": lambda: (VALUES, NEW, Y),
    "plot_decomposition": lambda: (VALUES, NEW, Y),
    "plot_members": lambda: (VALUES, NEW, Y),
    "plot_correlation": lambda: (VALUES, NEW, Y),
    "plot_partitions": lambda: (VALUES,),
    "plot_curve": lambda: (et.train(et.mlp(), TABLE, Y, seed=0),),
    "plot_importance": lambda: (et.importance(VALUES, TABLE, Y),),
    "plot_partial_dependence": lambda: (et.partial_dependence(CLASSES, TABLE, "site"),),
    "plot_roc": lambda: (CLASSES,),
    "plot_calibration": lambda: (CLASSES,),
    "plot_confusion": lambda: (CLASSES,),
    "plot_decision_curve": lambda: (et.with_threshold(CLASSES, 0.3, HOSTILE),),
    "plot_explanation": lambda: (et.explain(CLASSES, TABLE, positive=HOSTILE),),
    "plot_survival": lambda: (et.train(et.cox(), TABLE, {HOSTILE: np.exp(Y), "died": Y < 1}, task="survival"),),
    "plot_forecast": lambda: (forecaster(), 10),
    "plot_backtest": lambda: (et.backtest(forecaster(), SERIES, 5),),
    "plot_gaps": lambda: (np.where(SERIES > 0.9, np.nan, SERIES), SERIES),
    "plot_anomalies": lambda: (pd.Series(SERIES, name=HOSTILE), et.anomaly_score(SERIES, 12)),
}


@pytest.mark.parametrize("name", [name for name in et.__all__ if name.startswith("plot_")])
def test_it_draws_on_the_given_axes_with_names_as_plain_text(name, monkeypatch):
    figure, ax = plt.subplots()
    monkeypatch.delattr(plt, "show")
    assert getattr(et, name)(*PLOTS[name](), ax=ax) is ax
    figure.canvas.draw()  # raises if a name is read as a formula
    assert ax.has_data() and ax.get_xlabel() and len(plt.get_fignums()) == 1


def test_the_curves_hold_the_right_numbers():
    E_bar, E, A_bar = (line.get_ydata()[-1] for line in et.plot_decomposition(VALUES, NEW, Y).lines)
    assert_allclose([E, E_bar, A_bar], tuple(et.ens_decompose(VALUES, NEW, Y)))
    roc = et.plot_roc(CLASSES, positive="well").lines[0]
    assert np.trapezoid(roc.get_ydata(), roc.get_xdata()) == pytest.approx(
        et.generalization_error(CLASSES).metrics["auc"]
    )
    roc = et.plot_roc(CLASSES, NEW, LABELS, positive="well").lines[0]
    assert np.trapezoid(roc.get_ydata(), roc.get_xdata()) == pytest.approx(
        roc_auc_score(LABELS == "well", et.predict_proba(CLASSES, NEW)[:, 1])
    )
    careful = et.with_threshold(CLASSES, 0.9, "well")
    assert np.array_equal(
        et.plot_confusion(careful, NEW, LABELS).images[0].get_array(),
        confusion_matrix(LABELS, et.predict(careful, NEW)),
    )


def test_a_long_name_of_y_is_labelled_as_any_other():
    name = "systolic blood pressure at one year"
    dependence = et.partial_dependence(et.train(et.ridge(), TABLE, {name: Y}), TABLE, "site")
    assert et.plot_partial_dependence(dependence).get_ylabel().replace("\n", " ") == f"mean predicted {name}"


def test_the_wrong_task_is_explained():
    with pytest.raises(ValueError, match="plot_predictions"):
        et.plot_roc(VALUES)


def test_names_stay_plain_text_on_shared_axes():
    figure, axes = plt.subplots(2, sharey=True)
    et.plot_importance(et.importance(VALUES, TABLE, Y), ax=axes[0])
    figure.canvas.draw()
    assert all(HOSTILE in [label.get_text().replace("\\$", "$") for label in ax.get_yticklabels()] for ax in axes)


@pytest.mark.parametrize("plot", [et.plot_roc, et.plot_calibration, et.plot_decision_curve])
def test_the_training_rows_are_drawn_by_their_held_out_outputs(plot):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100, 4)), rng.random(100) < 0.3
    model, shuffled = et.crosstrain(X, y, [et.extra_trees()], seed=0), rng.permutation(100)
    honest = plot(model).lines[0].get_xydata()
    assert_allclose(plot(model, X[shuffled].astype("float32"), y[shuffled]).lines[0].get_xydata(), honest)
    assert_allclose(plot(et.generalization_error(model)).lines[0].get_xydata(), honest)
    with pytest.warns(et.EntoolWarning, match="About 50% of these rows"):
        plot(model, np.r_[X, X + 0.1], np.r_[y, y])


def test_the_calibration_curve_follows_the_truth_over_the_range_of_a_rare_event():
    rng = np.random.default_rng(0)
    x = rng.normal(size=4000)
    model = et.train(et.logistic(), x, rng.random(4000) < 1 / (1 + np.exp(3 - x / 2)), seed=0)
    x = rng.normal(size=20_000)
    risk = et.predict_proba(model, x)[:, 1]
    ax = et.plot_calibration(model, x, rng.random(20_000) < 8 * risk**2)
    predicted, observed = ax.lines[0].get_xydata().T
    assert risk.min() < predicted[0] and predicted[-1] < risk.max() and ax.get_xlim()[1] < 0.25
    assert_allclose(observed, 8 * predicted**2, atol=0.02)


def test_a_waterfall_leads_from_the_base_to_the_prediction():
    result = et.explain(VALUES, NEW)
    ax = et.plot_explanation(result, row=3, top=1)
    ax.figure.canvas.draw()
    first, rest = ax.patches
    assert_allclose([rest.get_x(), first.get_x() + first.get_width()], [result.base, et.predict(VALUES, NEW)[3, 0]])


@pytest.mark.parametrize("plot", [et.plot_roc, et.plot_calibration, et.plot_decision_curve])
def test_a_second_model_gets_a_colour_and_a_line_in_the_legend(plot):
    ax = plot(CLASSES, positive=HOSTILE)
    before = len(ax.get_legend().get_texts())
    first, second = (
        plot(et.train(et.knn(), TABLE, LABELS, seed=0), positive=HOSTILE, ax=ax).get_legend().get_lines()[:2]
    )
    assert len(ax.get_legend().get_texts()) == before + 1 and first.get_color() != second.get_color()


def test_anomalies_are_marked_where_the_score_passes_the_threshold():
    scores = np.linspace(0, 1, 150)
    ax = et.plot_anomalies(pd.DataFrame({"a": -SERIES, HOSTILE: SERIES}), scores, threshold=0.5, channel=HOSTILE)
    ax.figure.canvas.draw()
    assert ax.get_ylabel() == HOSTILE
    assert_allclose(ax.lines[1].get_ydata(), np.r_[np.full(75, np.nan), SERIES[75:]])
    assert_allclose(ax.child_axes[0].lines[0].get_ydata(), scores)
    with pytest.raises(ValueError, match="same rows"):
        et.plot_anomalies(SERIES, scores[1:])
    et.plot_anomalies(SERIES, np.full(150, np.nan)).figure.canvas.draw()  # a part that lies in a gap


def test_partial_dependence_is_that_of_the_class_with_a_threshold():
    first = CLASSES.classes[0]
    dependence = et.partial_dependence(et.with_threshold(CLASSES, 0.3, positive=first), TABLE, HOSTILE)
    assert np.array_equal(et.plot_partial_dependence(dependence).lines[0].get_ydata(), dependence.values[:, 0])


def test_two_classes_get_one_curve_of_partial_dependence():
    dependence = et.partial_dependence(CLASSES, TABLE, HOSTILE)
    for positive, column in (None, 1), (HOSTILE, 0):
        ax = et.plot_partial_dependence(dependence, positive=positive)
        (line,) = ax.lines
        assert_allclose(line.get_ydata(), dependence.values[:, column])
        assert ax.get_ylabel() == f"mean probability of {CLASSES.classes[column]}"
    with pytest.raises(ValueError, match="positive"):
        et.plot_partial_dependence(dependence, positive="ill")
    two_values = et.partial_dependence(et.train(et.ridge(), TABLE, {"a": Y, "b": -Y}), TABLE, HOSTILE)
    assert len(et.plot_partial_dependence(two_values).lines) == 2
    with pytest.raises(ValueError, match="Leave it out"):
        et.plot_partial_dependence(two_values, positive="a")


@pytest.mark.parametrize("size", [None, (4.6, 3.6)])
@pytest.mark.parametrize("name", ["importance", "swarm", "waterfall", "confusion"])
def test_long_names_stay_apart_distinct_and_inside_the_figure(name, size):
    names = [f"Laboratory value at the first admission, analyte {at} in the serum (mmol/L)" for at in range(30)]
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 30)), columns=names)
    y = pd.Series(1e4 * X.sum(axis=1), name="Total cost of treatment in the twelve months after the first admission")
    model, ax = et.train(et.ridge(), X, y), size and plt.subplots(figsize=size, layout="constrained")[1]
    if name == "importance":
        ax = et.plot_importance(et.importance(model, X + 0.1, y), 30, ax=ax)
    elif name == "confusion":
        ax = et.plot_confusion(et.train(et.lda(), X, names[:8] * 15), X + 0.1, names[:8] * 15, ax=ax)
    else:
        ax = et.plot_explanation(et.explain(model, X[:5]), 0 if name == "waterfall" else None, ax=ax)
    ax.figure.canvas.draw()
    labels = ax.get_yticklabels()
    assert len({label.get_text().split(" = ")[0] for label in labels}) == len(labels)
    boxes = [label.get_window_extent() for label in labels]
    assert not any(above.padded(-1).overlaps(below) for above, below in pairwise(boxes))
    for box in boxes + [axis.label.get_window_extent() for axis in (ax.xaxis, ax.yaxis) if axis.label.get_text()]:
        assert all(ax.figure.bbox.padded(1).contains(*corner) for corner in box.corners())


def test_the_legend_of_anomalies_covers_neither_series_nor_scores():
    ax = et.plot_anomalies(SERIES, np.linspace(0, 1, 150), threshold=0.5)
    ax.figure.canvas.draw()
    assert ax.get_legend().get_window_extent().y0 > ax.transData.transform((0, SERIES.max()))[1]
