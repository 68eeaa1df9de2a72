"""Each public function explains every one of its parameters on the spot."""

import inspect
import re

import pytest

import entool as et
from entool.estimators import EntoolClassifier, EntoolRegressor

FUNCTIONS = {name: getattr(et, name) for name in et.__all__ if inspect.isfunction(getattr(et, name))}
FUNCTIONS |= {"EntoolClassifier": EntoolClassifier, "EntoolRegressor": EntoolRegressor, "fit": EntoolRegressor.fit}
POINTER = re.compile(r"(As (in|for)|The same as|See) [^.]*(\.\w[^.]*)*\.?")


def section(function, title):
    """The text under a heading, or nothing."""
    parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(function), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True)).get(title, "")


def descriptions(function):
    """By the parameter's name. Several may share an entry."""
    entries = re.findall(r"^(\S[^:\n]*).*((?:\n(?: .*)?$)*)", section(function, "Parameters"), re.MULTILINE)
    return {name.strip(" *\\"): " ".join(text.split()) for names, text in entries for name in names.split(",")}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_just_the_parameters_of_the_signature_are_explained(name):
    described = descriptions(FUNCTIONS[name])
    assert set(described) == set(inspect.signature(FUNCTIONS[name]).parameters) - {"self"}
    assert [parameter for parameter, text in described.items() if not text or POINTER.fullmatch(text)] == []


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_summary_is_one_line_and_each_reference_has_a_year_and_a_venue(name):
    summary = inspect.getdoc(FUNCTIONS[name]).split("\n\n")[0]
    assert "\n" not in summary and len(summary) <= 120
    for reference in filter(None, re.split(r"\n(?! )", section(FUNCTIONS[name], "References"))):
        assert re.fullmatch(r"- .+ \(\d{4}[a-z]?\)\. .*\*.+\*.*", " ".join(reference.split()))
