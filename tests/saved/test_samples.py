"""Files of earlier releases keep predicting as they did, and so does every kind after a round trip."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest

import entool as et

FOLDER = Path(__file__).parent
samples = runpy.run_path(str(FOLDER / "make_samples.py"))
EXPECTED = json.loads(samples["EXPECTED"].read_text()) if samples["EXPECTED"].exists() else {}


def test_every_kind_has_a_sample():
    covered = {"from_sklearn"}.union(*(samples["kinds_in"](et.load(FOLDER / f"{name}.entool")) for name in EXPECTED))
    lacking = set(samples["built_in_kinds"]()) - covered
    assert not lacking, f"Run tests/saved/make_samples.py, to add {sorted(lacking)}."


@pytest.mark.parametrize("name", EXPECTED)
def test_a_sample_predicts_as_when_it_was_saved(name):
    found = samples["answers"](et.load(FOLDER / f"{name}.entool"), EXPECTED[name]["X"])
    for call, expected in EXPECTED[name]["answers"].items():
        if np.array(expected).dtype == float:
            np.testing.assert_allclose(found[call], expected, rtol=1e-6, atol=1e-9)
        else:
            assert found[call] == expected


studies = runpy.run_path(str(FOLDER / "studies.py"))
FINDINGS = {path.parent.name: json.loads(path.read_text()) for path in sorted(FOLDER.glob("version_*/findings.json"))}


def assert_finds(model, expected):
    found = studies["findings"](model)
    for question, answer in expected.items():
        if np.array(answer).dtype == float:
            np.testing.assert_allclose(found[question], answer, rtol=1e-6, atol=1e-9, err_msg=question)
        else:
            assert found[question] == answer, question


@pytest.mark.parametrize(("version", "name"), [(version, name) for version in FINDINGS for name in FINDINGS[version]])
def test_a_sample_answers_every_question_as_when_it_was_saved(version, name):
    studies["register_mean"]()
    assert_finds(et.load(FOLDER / version / f"{name}.entool"), FINDINGS[version][name])
