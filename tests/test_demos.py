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


def geometric_mean(ratios):
    return np.exp(np.mean(np.log(ratios)))


NEEDS = {"ecg": "sleepecg", "blood_pressure": "pyts", "survival": "sksurv"}
# The other demos get one sample, to save time. The claims below are those that so few can show.
SAMPLES = {"model_selection": 12, "improving_single_models": 5, "crosstraining": 3, "resampling": 4, "admissions": 2}

CLAIMS = {
    "learning_a_dependency": lambda d: [max(means(d.errors).values()) < 0.12, max(means(d.mistakes).values()) < 0.06],
    "model_selection": lambda d: [
        ascending(*-d.training),
        inside(d.test),
        ascending(*(-np.std(ratios) for ratios in d.ratios.values())),
    ],
    "improving_single_models": lambda d: [
        ascending(*map(np.median, d.stopping.values())),
        inside(d.by_penalty.mean(axis=0)),
        inside(d.by_C.mean(axis=0)),
        ascending(*(means(d.freedom)[name] for name in ("bic", "loo", "aic"))),
    ],
    "losses": lambda d: [
        max(d.slopes["squared"]) < 0.5 < 0.8 < min(*d.slopes["Huber"], *d.slopes["eps-insensitive"]),
        max(d.mistakes["hinge"]) < min(d.mistakes["squared"]),
    ],
    "ensembles": lambda d: [
        np.allclose(d.parts.e, d.parts.e_bar - d.parts.a_bar),
        (d.simple < d.mean_member).all(),
        geometric_mean(d.weighted / d.validated) < 1.02,
        geometric_mean(d.weighted / d.hindsight) < 1.06 < geometric_mean(d.simple / d.hindsight),
    ],
    "decorrelating_models": lambda d: [
        ascending(means(d.E)["all four"], means(d.E)["start"], 1),
        ascending(0, means(d.A_bar)["start"], means(d.A_bar)["all four"]),
    ],
    "resampling": lambda d: [
        ascending(*(means(d.errors)[name] for name in ("boosting", "bagging", "cross-validation", "one tree"))),
        means(d.errors)["bumping"] < means(d.errors)["one bootstrap sample"],
    ],
    "crosstraining": lambda d: [
        (d.equal.info["test"].sum(axis=1) == 1).all(),
        len({member.kind for member in d.equal.members}) > 1,
        means(d.errors)["equal weights"] < min(0.9 * means(d.errors)["the mean winner"], 0.03),
        abs(means(d.errors)["weights by error"] / means(d.errors)["equal weights"] - 1) < 0.1,
    ],
    "pros_and_cons": lambda d: [len(set(d.winners)) >= 3, d.relative[:, -1].mean(axis=1).max() < 1.1],
    "toolbox": lambda d: [
        means(d.errors)["crosstrain"] < 1.1 * min(list(means(d.errors).values())[:-1]),
        min(d.accuracies) > 0.9,
        means(d.active)["by disagreement"] < means(d.active)["at random"],
    ],
    "diabetes": lambda d: [
        abs(means(d.rmse)["estimated"] / means(d.rmse)["new patients"] - 1) < 0.15,
        all(abs(share - level) < 0.08 for level, share in means(d.coverage).items()),
        set(list(d.ranks)[:2]) == {"bmi", "s5"},
    ],
    "breast_cancer": lambda d: [
        d.estimate.metrics["auc"] > 0.98,
        0.7 < d.estimate.metrics["calibration_slope"] < 1.4,
        means(d.found)["missed, aiming at 98%"] < means(d.found)["missed, at 0.5"],
    ],
    "survival": lambda d: [
        d.external.interval("concordance")[0] > 0.6,
        np.searchsorted(d.external.interval("brier"), d.internal.value) == 1,
    ],
    "ecg": lambda d: [
        np.mean(d.over_naive) < 0.9,
        0.8 < means(d.coverage)["all values"] < 0.95,
        ascending(*(means(d.coverage)[name] for name in ("whole paths", "near an R peak", "elsewhere"))),
        means(d.gaps)["fill_gaps"] < 0.8 * means(d.gaps)["straight lines"],
        d.rmssd < d.raw_rmssd / 4,
        d.normal.mask.mean() < 0.2,
    ],
    "eeg_by_patient": lambda d: [
        (d.by_epoch > d.truth + 0.05).all(),
        abs(np.mean(d.by_patient - d.truth)) < np.mean(d.by_epoch - d.truth),
        d.truth.min() > 0.6,
        d.matter["O1"] > 2 * abs(d.matter["Fz"]),
    ],
    "admissions": lambda d: [
        ascending(*means(d.errors).values()),
        0.8 < np.mean(list(d.coverage.values())) < 0.99,
    ],
    "blood_pressure": lambda d: [
        d.accuracy["ensemble"] > 0.9,
        d.accuracy["raw samples"] < 0.3,
        d.accuracy["ensemble"] > max(d.accuracy["interval quantiles"], d.accuracy["signal features"]),
    ],
}


@pytest.fixture
def run(monkeypatch, tmp_path, capsys):
    """The script's variables, and what it printed. Windows redirects output in a code page, so that must be ASCII."""

    def run(path, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.syspath_prepend(path.parent)
        monkeypatch.setattr(sys, "argv", [str(path), *arguments])
        sys.modules.pop("_figure", None)
        variables = runpy.run_path(str(path), run_name="__main__")
        printed = capsys.readouterr().out
        assert printed.isascii(), [line for line in printed.splitlines() if not line.isascii()]
        assert variables["__doc__"].isascii()  # which --help prints
        return SimpleNamespace(**variables, printed=printed)

    return run


@pytest.mark.parametrize(
    "path", sorted([*DEMOS.glob("slides/[!_]*.py"), *DEMOS.glob("biomedical/[!_]*.py")]), ids=lambda path: path.stem
)
def test_a_demo_shows_its_claim(path, run, tmp_path):
    if path.stem in NEEDS:
        pytest.importorskip(NEEDS[path.stem])
    samples = SAMPLES.get(path.stem, 1)
    found = CLAIMS[path.stem](run(path, "--save", "figures", "--samples", str(samples)))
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


def test_the_plot_of_error_against_time_has_its_first_peer_as_the_unit(run, tmp_path):
    X = np.random.default_rng(0).normal(size=(45, 2))
    np.savetxt(tmp_path / "own.csv", np.column_stack([X, X.prod(axis=1)]), delimiter=",", header="a,b,y", comments="")
    options = ["--folds", "1", "--peers", "linear", "--effort", "1", "--save", "plot.png"]
    d = run(DEMOS / "benchmarks/error_against_time.py", "--folder", str(tmp_path), *options)
    assert d.median[0].tolist() == [1, 1] and d.median[1, 0] < 0.5
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_the_benchmark_of_counts_and_grades_measures_what_it_says():
    d = SimpleNamespace(**runpy.run_path(str(DEMOS / "benchmarks/counts_and_grades.py")))
    for task, measure in ("count", d.deviance), ("ordinal", d.ranked_probability_score):
        X, y, *new = d.simulated(task, "linear", 0)
        model = et.train(et.ridge(), X, y, task=task)
        assert measure(model, y, *new) == pytest.approx(et.validate(model, *new).value)


def test_the_simulation_of_coverage_runs(run):
    d = run(DEMOS / "benchmarks/coverage_of_intervals.py", "--only", "logistic noise", "--runs", "10")
    assert float(d.printed.split("missed ")[1][:5]) < 0.3
