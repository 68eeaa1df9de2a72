"""Files of every format version keep answering as they did when they were saved."""

import json
import pickle
import re
import runpy
import zipfile
from pathlib import Path

import numpy as np
import pytest

import entool as et
from entool.core.schema import Schema
from entool.storage.version_1 import unpickled

FOLDER = Path(__file__).parent
samples = runpy.run_path(str(FOLDER / "make_samples.py"))
studies = runpy.run_path(str(FOLDER / "studies.py"))


def listed_in(index_name):
    return {
        index.with_name(f"{stem}.entool").relative_to(FOLDER).as_posix(): entry
        for index in sorted(FOLDER.rglob(index_name))
        for stem, entry in json.loads(index.read_text()).items()
    }


EXPECTED, FINDINGS = listed_in("expected.json"), listed_in("findings.json")
CORRECTED = {"novelty"}  # docs/upgrading.md says how
# What a model prints now, and its words when the samples were saved.
REWORDED = {
    r"\bfeatures\b": "inputs",
    r"out-of-(fold|bag) ": "test ",
    r"fits kept": "kept",
    r"first two folds": "first partitions",
    r" \(restricted mean\)": "",
    r"\nThe weights come from stacking\..*": "",
    r"\n[a-z]+ = .*": "",
}
pytestmark = pytest.mark.filterwarnings("ignore:.*Give new rows")  # the studies decompose their own training rows


def words_of(printed):
    return [line.split() for line in printed.splitlines()]


def in_the_old_words(printed):
    for new, old in REWORDED.items():
        printed = re.sub(new, old, printed)
    return printed


def assert_answers(found, expected):
    for question, answer in expected.items():
        if question in CORRECTED:
            assert np.shape(found[question]) == np.shape(answer)
        elif question == "print":
            assert words_of(in_the_old_words(found[question])) == words_of(in_the_old_words(answer))
        elif np.array(answer).dtype == float:
            np.testing.assert_allclose(found[question], answer, rtol=1e-6, atol=1e-9, err_msg=question)
        else:
            assert found[question] == answer, question


def test_every_kind_has_a_sample_of_its_present_version():
    paths = [
        samples["PRESENT"] / "kinds" / f"{samples['file_stem'](name)}.entool" for name in samples["sample_names"]()
    ]
    assert [path.name for path in paths if not path.exists()] == [], "Run tests/saved/make_samples.py."
    covered = {"from_sklearn"}.union(*(samples["kinds_in"](et.load(path)) for path in paths))
    assert covered >= set(samples["built_in_kinds"]())


def test_no_sample_is_forgotten_or_saved_anew():
    for path in FOLDER.rglob("*.entool"):
        name = path.relative_to(FOLDER).as_posix()
        with zipfile.ZipFile(path) as archive:
            version = json.loads(archive.read("header.json"))["version"]
        assert name in EXPECTED | FINDINGS
        assert name.startswith(f"version_{version}/") or (version == 1 and path.parent == FOLDER)


@pytest.mark.parametrize("name", EXPECTED)
def test_a_sample_predicts_as_when_it_was_saved(name):
    assert_answers(samples["answers"](et.load(FOLDER / name), EXPECTED[name]["X"]), EXPECTED[name]["answers"])


@pytest.mark.parametrize("name", FINDINGS)
def test_a_study_answers_every_question_as_when_it_was_saved_and_after_saving_again(name, tmp_path):
    studies["register_mean"]()
    et.save(model := et.load(FOLDER / name), tmp_path / "again")
    for loaded in (model, et.load(tmp_path / "again")):
        assert_answers(studies["findings"](loaded), FINDINGS[name])


@pytest.mark.parametrize("name", ["extra_trees", "boosted_extra_trees"])
def test_an_old_model_retrains_inside_another_though_its_kind_has_new_params(name):
    old, (X, y) = et.load(FOLDER / f"{name}.entool"), samples["rows"](40, 0)
    assert et.importance(old, X, y).values.argmax() == 0
    assert not et.crosstrain(X, y, [old, et.ridge()], seed=0).info["dropped"]


def test_a_pickle_of_the_first_release_keeps_its_links():
    model = pickle.loads((FOLDER / "version_1" / "boosted_classes.pickle").read_bytes())
    assert_answers(studies["findings"](model), FINDINGS["version_1/boosted_classes.entool"])


def test_a_users_kind_of_version_1_still_sees_the_entries_that_it_saw():
    et.register_kind("scaled_first_input", fit=print, evaluate=lambda state, X: X[:, 0] * 0 + state["fill"][0])
    fields = {
        "kind": "scaled_first_input",
        "params": {},
        "state": {"fill": np.ones(1)},
        "schema": Schema(1),
        "info": {},
    }
    assert et.predict(unpickled(fields), [np.nan]) == 1
