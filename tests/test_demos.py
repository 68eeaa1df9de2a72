"""Each demo runs, saves its figure, and shows what it claims."""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import entool as et

DEMOS = Path(__file__).parents[1] / "demos"


def means(samples):
    return {name: np.mean(values) for name, values in samples.items()}


def ascending(*values):
    return bool((np.diff(values) > 0).all())


def inside(errors):
    """Whether the least lies between the ends."""
    return 0 < np.argmin(errors) < len(errors) - 1


CLAIMS = {
    "learning_a_dependency": lambda d: [max(d.errors.values()) < 0.2, min(d.accuracies.values()) > 0.94],
    "model_selection": lambda d: [
        ascending(*-d.training),
        inside(d.test),
        ascending(*(-np.std(ratios) for ratios in d.ratios.values())),
    ],
    "improving_single_models": lambda d: [
        ascending(*means(d.stopping).values()),
        inside(d.by_penalty.mean(axis=0)),
        inside(d.by_C.mean(axis=0)),
        ascending(*(means(d.freedom)[name] for name in ("bic", "loo", "aic"))),
    ],
    "losses": lambda d: [
        d.slopes["squared"] < 0.5 < 0.9 < min(d.slopes["Huber"], d.slopes["ε-insensitive"]),
        d.accuracies["squared"] < d.accuracies["hinge"],
    ],
    "ensembles": lambda d: [
        np.allclose(d.parts.e, d.parts.e_bar - d.parts.a_bar),
        means(d.errors)["simple average"] < 0.8 * means(d.errors)["mean member"],
        means(d.errors)["weighted average"] < 1.2 * means(d.errors)["best member in hindsight"],
    ],
    "decorrelating_models": lambda d: [
        ascending(*(means(d.A_bar)[name] for name in ("none", "start", varied)))
        for varied in ("structure", "training", "ε")
    ],
    "resampling": lambda d: [
        ascending(*(means(d.errors)[name] for name in ("boosting", "bagging", "cross-validation", "one tree"))),
        means(d.errors)["bumping"] < means(d.errors)["one bootstrap sample"],
    ],
    "crosstraining": lambda d: [
        (d.equal.info["test"].sum(axis=1) == 1).all(),
        len({member.kind for member in d.equal.members}) > 1,
        *(min(part.E_bar, 0.03) > part.E for part in d.parts.values()),
    ],
    "pros_and_cons": lambda d: [len(set(d.winners)) >= 3, d.relative[:, -1].mean(axis=1).max() < 1.1],
    "toolbox": lambda d: [
        d.errors["crosstrain"][0] < 1.1 * np.min(list(d.errors.values())[:-1]),
        d.accuracy > 0.9,
        means(d.active)["by disagreement"] < means(d.active)["at random"],
    ],
    "diabetes": lambda d: [
        abs(d.estimate.metrics["rmse"] / d.rmse - 1) < 0.1,
        0.84 < d.coverage < 0.96,
        {d.ranking.names[at] for at in np.argsort(d.ranking.values)[-2:]} == {"bmi", "s5"},
    ],
    "breast_cancer": lambda d: [
        d.estimate.metrics["auc"] > 0.98,
        0.7 < d.estimate.metrics["calibration_slope"] < 1.4,
        d.sensitivity[d.threshold] >= d.sensitivity[0.5],
    ],
    "survival": lambda d: [
        d.external.interval("concordance")[0] > 0.6,
        np.searchsorted(d.external.interval("brier"), d.internal.value) == 1,
    ],
    "ecg": lambda d: [
        (d.tested.rmse < 0.9 * d.tested.naive_rmse).all(),
        0.8 < d.tested.coverage.mean() < 0.95,
        d.gap_rmse < 0.8 * d.lines_rmse,
        d.rmssd < d.raw_rmssd / 4,
        d.normal.mask.mean() < 0.2,
    ],
    "eeg_by_patient": lambda d: [
        ascending(0.6, d.accuracy["60 new patients"], d.accuracy["estimate, split by epoch"]),
        ascending(0.6, d.accuracy["estimate, split by patient"], d.accuracy["estimate, split by epoch"]),
        d.matter["O1"] > 2 * abs(d.matter["Fz"]),
    ],
    "blood_pressure": lambda d: [
        d.accuracy["ensemble"] > 0.9,
        d.accuracy["raw samples"] < 0.3,
        d.accuracy["ensemble"] > max(d.accuracy["interval quantiles"], d.accuracy["signal features"]),
    ],
}


@pytest.fixture
def run(monkeypatch, tmp_path):
    def run(path, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.syspath_prepend(path.parent)
        monkeypatch.setattr(sys, "argv", [str(path), *arguments])
        sys.modules.pop("_figure", None)
        return SimpleNamespace(**runpy.run_path(str(path), run_name="__main__"))

    return run


@pytest.mark.parametrize(
    "path", sorted([*DEMOS.glob("slides/[!_]*.py"), *DEMOS.glob("biomedical/[!_]*.py")]), ids=lambda path: path.stem
)
def test_a_demo_shows_its_claim(path, run, tmp_path):
    found = CLAIMS[path.stem](run(path, "--save", "figures"))
    assert all(found), found
    assert (tmp_path / "figures" / f"{path.stem}.png").read_bytes().startswith(b"\x89PNG")


def test_the_quickstart(run):
    d = run(DEMOS / "quickstart.py")
    assert pytest.approx(d.E_bar - d.A_bar) == d.E < d.y_new.var()


def test_a_benchmark_runs_on_a_folder_of_the_users(run, tmp_path):
    X = np.random.default_rng(0).normal(size=(45, 2))
    np.savetxt(tmp_path / "own.csv", np.column_stack([X, X.sum(axis=1)]), delimiter=",", header="a,b,y", comments="")
    d = run(DEMOS / "benchmarks/accuracy.py", "--folder", str(tmp_path), "--peer", "forest", "--folds", "1")
    assert d.ratios[0][0] < 0.5


def test_the_benchmark_of_counts_and_grades_measures_what_it_says():
    d = SimpleNamespace(**runpy.run_path(str(DEMOS / "benchmarks/counts_and_grades.py")))
    for task, measure in ("count", d.deviance), ("ordinal", d.ranked_probability_score):
        X, y, *new = d.simulated(task, "linear", 0)
        model = et.train(et.ridge(), X, y, task=task)
        assert measure(model, y, *new) == pytest.approx(et.validate(model, *new).value)


def test_the_simulation_of_coverage_runs(run, capsys):
    run(DEMOS / "benchmarks/coverage_of_intervals.py", "--only", "logistic noise", "--runs", "10")
    assert float(capsys.readouterr().out.split("missed ")[1][:5]) < 0.3
