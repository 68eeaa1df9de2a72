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
