"""Fixtures for the tests that compare with the MATLAB toolbox."""

from types import SimpleNamespace

import pytest
import scipy.io

import entool.matlab as ml


@pytest.fixture(autouse=True)
def seeded():
    ml.rng(0)


@pytest.fixture
def goldens(request):
    return request.config.rootpath / "tests/goldens"


@pytest.fixture
def golden(goldens):
    return lambda name: SimpleNamespace(**scipy.io.loadmat(goldens / f"{name}.mat", squeeze_me=True))
