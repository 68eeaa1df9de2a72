"""Do the 95% intervals of generalization_error hold the trained classifier's AUC and log loss on new patients?

An interval that is merely wide fails too: its width is compared with 3.92 times the estimate's RMS error.
"""

import argparse
import warnings
from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from sklearn.metrics import log_loss, roc_auc_score

import entool as et

FEWEST_EVENTS = 5


@dataclass(frozen=True)
class Study:
    groups: int  # patients, or centres
    rows_each: int = 1
    intercept: float = -0.7
    slope: float = 1.0
    group_effect: float = 0.0

    def draw(self, rng: np.random.Generator, groups: int, rows_each: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        group = np.repeat(np.arange(groups), rows_each)
        X = rng.normal(size=(len(group), 5))
        if self.group_effect:
            X = 0.7 * X + 0.7 * rng.normal(size=(groups, 5))[group]
        odds = self.intercept + self.slope * (X[:, 0] + 0.5 * X[:, 1])
        odds += self.group_effect * rng.normal(size=groups)[group]
        return X, rng.random(len(group)) < expit(odds), group


STUDIES = {
    "300 patients": Study(300),
    "50 patients": Study(50),
    "rare events": Study(200, intercept=-3.4),
    "noise": Study(60, slope=0.0),
    "four visits": Study(50, 4, group_effect=1.5),
    "six centres": Study(6, 40, group_effect=0.7),
}


def trial(study: Study, model: et.Model, seed: int) -> dict[str, tuple[float, float, float, float]]:
    """For each measure: the truth, the estimate and its bounds."""
    rng = np.random.default_rng(seed)
    X, y, group = study.draw(rng, study.groups, study.rows_each)
    while min(y.sum(), (~y).sum()) < FEWEST_EVENTS:
        X, y, group = study.draw(rng, study.groups, study.rows_each)
    trained = et.train(model, X, y, groups=group if study.rows_each > 1 else None, seed=seed)
    estimate = et.generalization_error(trained)
    X_new, y_new, _ = study.draw(rng, 4000, 1)
    risk = et.predict_proba(trained, X_new)[:, 1]
    truths = {"auc": roc_auc_score(y_new, risk), "log_loss": log_loss(y_new, risk)}
    return {name: (truth, estimate.metrics[name], *estimate.interval(name)) for name, truth in truths.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="part of the name of a kind or a study")
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    warnings.simplefilter("ignore", et.EntoolWarning)

    misses, widths, biases = [], [], []
    for model in (et.logistic(), et.crosstraining()):
        for name, study in STUDIES.items():
            if args.only not in f"{model.kind} {name}":
                continue
            trials = [trial(study, model, args.first_seed + run) for run in range(args.runs)]
            for measure in ("auc", "log_loss"):
                truth, estimate, low, high = np.array([one[measure] for one in trials]).T
                misses.append(np.mean(~((low <= truth) & (truth <= high))))
                widths.append(np.median(high - low) / (3.92 * np.sqrt(np.mean((estimate - truth) ** 2))))
                bias = np.mean(estimate - truth)
                biases += [abs(bias)] if measure == "auc" else []
                print(
                    f"{model.kind:14} {name:13} {measure:9} covers {1 - misses[-1]:.2f}",
                    f"width {widths[-1]:.2f}  bias {bias:+.3f}",
                    flush=True,
                )
    print(f"missed {np.mean(misses):.3f}, at worst {max(misses):.2f}")
    print(f"at worst: width {max(widths):.2f}, bias of the AUC {max(biases):.3f}")


if __name__ == "__main__":
    main()
