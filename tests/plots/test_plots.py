import matplotlib.pyplot as plt
import numpy as np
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
SERIES = np.sin(np.arange(150) / 2)


def forecaster():
    import pandas as pd

    return et.train_forecaster(pd.Series(SERIES[:100], name=HOSTILE), 5, models=et.ridge(), seed=0)


PLOTS = {
    "plot_predictions": lambda: (VALUES, TABLE, Y),
    "plot_decomposition": lambda: (VALUES, TABLE, Y),
    "plot_members": lambda: (VALUES, TABLE, Y),
    "plot_correlation": lambda: (VALUES, TABLE, Y),
    "plot_partitions": lambda: (VALUES,),
    "plot_curve": lambda: (et.train(et.mlp(), TABLE, Y, seed=0),),
    "plot_importance": lambda: (et.importance(VALUES, TABLE, Y),),
    "plot_partial_dependence": lambda: (et.partial_dependence(CLASSES, TABLE, "site"),),
    "plot_roc": lambda: (CLASSES,),
    "plot_calibration": lambda: (CLASSES,),
    "plot_confusion": lambda: (CLASSES,),
    "plot_forecast": lambda: (forecaster(), 10),
    "plot_backtest": lambda: (et.backtest(forecaster(), SERIES, 5),),
    "plot_gaps": lambda: (np.where(SERIES > 0.9, np.nan, SERIES), SERIES),
}


@pytest.mark.parametrize("name", [name for name in et.__all__ if name.startswith("plot_")])
def test_it_draws_on_the_given_axes_with_names_as_plain_text(name, monkeypatch):
    figure, ax = plt.subplots()
    monkeypatch.delattr(plt, "show")
    assert getattr(et, name)(*PLOTS[name](), ax=ax) is ax
    figure.canvas.draw()  # raises if a name is read as a formula
    assert ax.has_data() and ax.get_xlabel() and len(plt.get_fignums()) == 1


def test_the_curves_hold_the_right_numbers():
    E_bar, E, A_bar = (line.get_ydata()[-1] for line in et.plot_decomposition(VALUES, TABLE, Y).lines)
    assert_allclose([E, E_bar, A_bar], tuple(et.ens_decompose(VALUES, TABLE, Y)))
    roc = et.plot_roc(CLASSES, positive="well").lines[0]
    assert np.trapezoid(roc.get_ydata(), roc.get_xdata()) == pytest.approx(
        roc_auc_score(LABELS == "well", et.out_of_train(CLASSES)[:, 1])
    )
    careful = et.with_threshold(CLASSES, 0.9, "well")
    assert np.array_equal(
        et.plot_confusion(careful, TABLE, LABELS).images[0].get_array(),
        confusion_matrix(LABELS, et.predict(careful, TABLE)),
    )


def test_the_wrong_task_is_explained():
    with pytest.raises(ValueError, match="plot_predictions"):
        et.plot_roc(VALUES)


def test_names_stay_plain_text_on_shared_axes():
    figure, axes = plt.subplots(2, sharey=True)
    et.plot_importance(et.importance(VALUES, TABLE, Y), ax=axes[0])
    figure.canvas.draw()
    assert all(HOSTILE in [label.get_text().replace("\\$", "$") for label in ax.get_yticklabels()] for ax in axes)
