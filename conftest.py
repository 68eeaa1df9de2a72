"""Names for the docstrings' examples, and fixtures for every test."""

import os
import sys
from importlib.util import find_spec

import numpy as np
import pytest

import entool
import entool.matlab
from entool_ext import cpu

os.environ["MPLBACKEND"] = "Agg"

if find_spec("hypothesis"):  # without it, the property tests are skipped
    from hypothesis import HealthCheck, settings

    # The same examples in every run, and no limit on time. For a wider search: --hypothesis-profile=wide
    settings.register_profile(
        "seeded",
        derandomize=True,
        database=None,
        deadline=None,
        max_examples=60,
        suppress_health_check=list(HealthCheck),
    )
    settings.register_profile("wide", settings.get_profile("seeded"), derandomize=False, max_examples=3000)
    settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def example_names(request, doctest_namespace):
    if isinstance(request.node, pytest.DoctestItem):
        folder, goldens = request.getfixturevalue("tmp_path"), request.config.rootpath / "tests/goldens"
        doctest_namespace.update(np=np, et=entool, ml=entool.matlab, folder=folder, goldens=goldens)
        entool.matlab.rng(0)


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")


@pytest.fixture(params=cpu.levels())
def vector_level(request):
    """Runs a test once for each instruction set of this machine, the portable one included."""
    before = cpu.level()
    cpu.set_level(request.param)
    yield request.param
    cpu.set_level(before)
