"""Wisconsin breast cancer diagnosis (Wolberg, Street and Mangasarian): calibration, and a threshold for sensitivity."""

import numpy as np
from _figure import panels, show
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split

import entool as et

cancer = load_breast_cancer(as_frame=True)
diagnosis = cancer.target_names[cancer.target]
X, X_new, y, y_new = train_test_split(cancer.data, diagnosis, test_size=0.35, stratify=diagnosis, random_state=0)

model = et.crosstrain(X, y, seed=0)
estimate = et.generalization_error(model, positive="malignant")
print(estimate)

# The threshold comes from held-out training rows, so the new patients stay unseen.
risk = et.out_of_train(model)[:, list(model.classes).index("malignant")]
threshold = np.quantile(risk[y == "malignant"], 0.02)
careful, sensitivity = et.with_threshold(model, threshold, "malignant"), {}
for level, rule in (0.5, model), (threshold, careful):
    metrics = et.validate(rule, X_new, y_new, positive="malignant").metrics
    sensitivity[level] = metrics["sensitivity"]
    print(f"At {level:.2f}: sensitivity {sensitivity[level]:.1%}, specificity {metrics['specificity']:.1%}")

roc_ax, calibration_ax, confusion_ax = panels(
    "new patients", "held-out training rows", f"new patients, threshold {threshold:.2f}"
)
et.plot_roc(model, X_new, y_new, positive="malignant", ax=roc_ax)
et.plot_calibration(model, positive="malignant", ax=calibration_ax)
et.plot_confusion(careful, X_new, y_new, ax=confusion_ax)
show()
