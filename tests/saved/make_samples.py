"""Write the samples that the present file format lacks, and what each of them answers.

    python tests/saved/make_samples.py

It never replaces a file: the old ones are the test. A kind's sample has the version of its state in its name, so a new
version gets a new one. A new kind needs no change here, unless it requires an argument that REQUIRED lacks.
The kinds of format version 1 are beside this script, and its studies in version_1.
"""

import inspect
import json
import runpy
from functools import partial
from pathlib import Path

import numpy as np

import entool as et
from entool.core.gate.admission import admit
from entool.core.model import trained_parts
from entool.core.registry import KINDS, refusal
from entool.storage.archive import FORMAT_VERSION

FOLDER = Path(__file__).parent
PRESENT = FOLDER / f"version_{FORMAT_VERSION}"

REQUIRED = {"model": et.ridge(), "models": [et.ridge(), et.tree()], "steps": [et.select_inputs(3), et.pca(2)]}
# These replace a default that is None or larger.
SMALL = {"size": 4, "partitions": 3, "epochs": 20, "repeats": 1}
# save refuses the first, and the others are made by train_forecaster.
NOT_FROM_A_TABLE = {"from_sklearn", "forecaster", "smoother", "stepper"}
OF_ONE_TASK = {"cox": "survival", "aft": "survival", "proportional_odds": "ordinal"}


def built_in_kinds():
    return sorted(name for name, kind in KINDS.items() if kind.built_in)


def table_kinds():
    return [name for name in built_in_kinds() if name not in NOT_FROM_A_TABLE]


def kinds_in(model):
    return {model.kind}.union(*map(kinds_in, trained_parts(model)))


def small(name):
    """The kind, untrained, with settings that keep it quick."""
    constructor, arguments = KINDS[name].constructor, {}
    for key, parameter in inspect.signature(constructor).parameters.items():
        if key in REQUIRED and parameter.default in (parameter.empty, None):
            arguments[key] = REQUIRED[key]
        elif key in SMALL:
            arguments[key] = SMALL[key]
    return constructor(**arguments)


def rows(count, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(count, 4))
    return X, X[:, 0] + np.sin(2 * X[:, 1]) + X[:, 2] * X[:, 0] + 0.1 * rng.normal(size=count)


def sample_names():
    return [*table_kinds(), "forecaster", "seasonal_forecaster", "classifier", "local_planes", "two_outputs"]


def trained(name):
    """The last three samples hold what the defaults do not: a link, a temperature, a threshold, copies for outputs."""
    X, y = rows(40, 0)
    if name == "forecaster":
        series = np.sin(np.arange(150) / 3) + 0.05 * rows(150, 0)[1]
        return et.train_forecaster(series, 2, models=[et.ridge()], dim=4, delay=1, seed=0)
    if name == "seasonal_forecaster":
        counts = np.random.default_rng(0).poisson(50 + 20 * np.cos(np.pi * np.arange(28) / 2))
        return et.train_forecaster(counts, 2, period=4, seed=0)
    if name == "classifier":
        labels = np.array(["low", "middle", "high"])[np.digitize(y, [-0.7, 0.7])]
        return et.with_threshold(et.crosstrain(X, labels, [et.ridge(), et.lda()], partitions=2, seed=0), 0.3, "high")
    if name == "local_planes":
        return et.train(et.knn(linear=True), X, y, seed=0)
    if name == "two_outputs":
        return et.train(et.pls(), X, np.column_stack([y, X[:, 3] - y]), seed=0)
    if name in OF_ONE_TASK:
        return et.train(small(name), X, as_outcome(y, OF_ONE_TASK[name]), task=OF_ONE_TASK[name], seed=0)
    if not can_regress(small(name), X, y):
        y = y > 0
    return et.train(small(name), X, y, seed=0)


def as_outcome(y, task):
    return np.c_[np.minimum(np.exp(y), 3), np.exp(y) < 3] if task == "survival" else np.digitize(y, [-0.7, 0.7])


def can_regress(model, X, y):
    return refusal(model, admit(X, y)) is None


def queries(model):
    return np.random.default_rng(1).normal(size=(5, model.schema.n_inputs)).round(3)


def answers(model, X):
    found = {"predict": et.predict(model, X).tolist()}
    if model.classes is not None:
        found["predict_proba"] = et.predict_proba(model, X).tolist()
    if model.horizon:
        found["predict_survival"] = et.predict_survival(model, X, [0.5, 1, 2]).tolist()
    if model.kind == "forecaster":
        found["forecast"] = et.forecast(model, 5).tolist()
    return found


def file_stem(name):
    return f"{name}_{KINDS[name].version}" if name in KINDS else name


def add_samples(index, makers, describe):
    """Save beside the index each model that it lacks."""
    index.parent.mkdir(parents=True, exist_ok=True)
    entries = json.loads(index.read_text()) if index.exists() else {}
    for stem in sorted(makers.keys() - entries.keys()):
        model = makers[stem]()
        et.save(model, index.with_name(f"{stem}.entool"))
        entries[stem] = describe(model)
    lines = [f"{json.dumps(stem)}: {json.dumps(entry)}" for stem, entry in sorted(entries.items())]
    index.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    add_samples(
        PRESENT / "kinds" / "expected.json",
        {file_stem(name): partial(trained, name) for name in sample_names()},
        lambda model: {"X": queries(model).tolist(), "answers": answers(model, queries(model))},
    )
    studies = runpy.run_path(str(FOLDER / "studies.py"))
    add_samples(PRESENT / "findings.json", studies["STUDIES"], studies["findings"])
