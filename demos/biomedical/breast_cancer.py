"""Wisconsin breast cancer diagnosis (Wolberg, Street and Mangasarian): calibration, and a threshold for sensitivity."""

import numpy as np
from _figure import panels, seeds, show, spread, tally
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

import entool as et

cancer = load_breast_cancer(as_frame=True)
diagnosis = cancer.target_names[cancer.target]
samples = seeds(10)
roc_ax, calibration_ax, confusion_ax, splits_ax = panels(
    "new patients",
    "held-out training rows",
    "new patients, aiming at 98% sensitivity",
    f"{len(samples)} splits",
    columns=2,
    width=5.5,
)

found = {}
for seed in samples:
    X, X_new, y, y_new = train_test_split(cancer.data, diagnosis, test_size=0.35, stratify=diagnosis, random_state=seed)
    model = et.crosstrain(X, y, seed=seed)

    # The threshold comes from held-out training rows, so the new patients stay unseen.
    risk = et.out_of_train(model)[:, list(model.classes).index("malignant")]
    careful = et.with_threshold(model, np.quantile(risk[y == "malignant"], 0.02), "malignant")
    for name, rule in ("at 0.5", model), ("aiming at 98%", careful):
        metrics = et.validate(rule, X_new, y_new, positive="malignant").metrics
        for mistake, metric in ("missed", "sensitivity"), ("false alarms", "specificity"):
            found.setdefault(f"{mistake}, {name}", []).append(1 - metrics[metric])
    if seed == samples[0]:
        estimate = et.generalization_error(model, positive="malignant")
        print(estimate)
        et.plot_roc(model, X_new, y_new, positive="malignant", ax=roc_ax)
        et.plot_calibration(model, positive="malignant", ax=calibration_ax)
        et.plot_confusion(careful, X_new, y_new, ax=confusion_ax)

spread(splits_ax, dict(sorted(found.items())), "share of the class")
tally(
    "The chosen threshold misses at most 2% of the cancers",
    np.less_equal(found["missed, aiming at 98%"], 0.02),
    "splits",
)
show()
