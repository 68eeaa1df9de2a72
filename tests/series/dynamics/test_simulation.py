from pathlib import Path

import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp

import entool as et
from entool.series.dynamics.systems import SYSTEMS

GOLDEN = scipy.io.loadmat(Path(__file__).parents[2] / "goldens/generators.mat", squeeze_me=True)


def test_maps_match_the_goldens():
    a, b, *start = GOLDEN["henon_params"]
    assert_allclose(et.simulate("henon", 25, initial=start, transient=0, a=-a, b=b), GOLDEN["henon"], atol=1e-6)
    cut, left, right, *start = GOLDEN["baker_params"]
    states = et.simulate("baker", 25, initial=start, transient=0, cut=cut, left=left, right=right)
    assert_allclose(states, GOLDEN["baker"], atol=1e-6)
    for name in ("tentmap", "tentmap_general"):
        shift, exponent, height, start = GOLDEN[f"{name}_params"]
        states = et.simulate("tent", 25, initial=start, transient=0, shift=shift, exponent=exponent, height=height)
        assert_allclose(states, GOLDEN[name], atol=1e-6)


@pytest.mark.parametrize("name", ["lorenz", "roessler", "duffing", "chua_double_scroll", "chua_five_scroll"])
def test_flows_match_the_goldens(name):
    system = name.removesuffix("_double_scroll")
    states = et.simulate(system, 60, dt=GOLDEN["ode_step"], initial=GOLDEN["ode_initial"], transient=0)
    assert_allclose(states, GOLDEN[name], atol=1e-5)


@pytest.mark.parametrize(
    ("system", "potential"), [("pendulum", lambda x: -np.cos(x)), ("toda", lambda x: np.exp(x) - x)]
)
def test_free_oscillators_keep_their_energy(system, potential):
    x, v, _ = et.simulate(system, 100, initial=[1, 0, 0], transient=0, drive=0, damping=0).T
    assert_allclose(v**2 / 2 + potential(x), potential(1.0), atol=1e-6)
    assert x.min() < -0.9


def test_the_free_van_der_pol_cycle_has_amplitude_two():
    assert et.simulate("van_der_pol", 200, drive=0, damping=0.3)[:, 0].max() == pytest.approx(2, abs=0.01)


def test_mackey_glass_follows_its_equation_over_two_delays():
    def production(x):
        return 0.2 * x / (1 + x**10)

    def early(t):
        return 10 * production(1.2) + (1.2 - 10 * production(1.2)) * np.exp(-0.1 * t)

    times = np.arange(1.0, 18)
    later = solve_ivp(
        lambda t, x: production(early(t)) - 0.1 * x, (0, 17), [early(17)], t_eval=times, rtol=1e-10, atol=1e-12
    )
    assert_allclose(et.simulate("mackey_glass", 34, transient=0), np.r_[early(times), later.y[0]], atol=1e-6)


@pytest.mark.parametrize("system", SYSTEMS)
def test_defaults_keep_moving(system):
    assert et.simulate(system, 200).reshape(200, -1)[100:, 0].std() > 0.05


def test_the_transient_is_the_start_of_the_same_trajectory():
    assert_allclose(et.simulate("henon", 5, transient=7), et.simulate("henon", 12, transient=0)[7:])
    assert_allclose(et.simulate("lorenz", 5, transient=0.5), et.simulate("lorenz", 25, transient=0)[20:], atol=1e-6)


@pytest.mark.parametrize(
    ("system", "arguments", "message"),
    [
        ("lorentz", {}, "lorenz"),
        ("lorenz", {"sigmaa": 1}, "sigma"),
        ("lorenz", {"initial": [1, 2]}, "3 variables"),
        ("lorenz", {"dt": 1e9}, "Lower n"),
        ("lorenz", {"sigma": 1e12}, "too fast"),
        ("lorenz", {"initial": [1e200] * 3}, "infinity"),
        ("henon", {"a": 3}, "infinity"),
        ("henon", {"dt": 0.1}, "whole steps"),
        ("tent", {"exponent": 0}, "undefined"),
        ("tent", {"exponent": 0.5, "shift": -1}, "undefined"),
        ("mackey_glass", {"tau": 0}, "tau"),
    ],
)
def test_bad_requests_are_refused(system, arguments, message):
    with pytest.raises(ValueError, match=message):
        et.simulate(system, 50, **arguments)
