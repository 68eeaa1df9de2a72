"""Trajectories of the maps and flows in `systems`."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from entool.runtime.checks import check_choice, check_count, check_number, check_values
from entool.runtime.messages import suggestion
from entool.series.dynamics.systems import SYSTEMS, State, System

__all__ = ["simulate"]

MOST_STEPS = 10**7  # of the system's usual size
TRANSIENT_STEPS = 500
TOLERANCE = 1e-9
MOST_EVALUATIONS = 2000  # for each usual step: a hundred times what the default parameters need
DELAY_GRID = 0.01


def simulate(
    system: str,
    n: int,
    *,
    dt: float | None = None,
    initial: Any = None,
    transient: float | None = None,
    **parameters: float,
) -> np.ndarray:
    """A trajectory of a well-known chaotic map or flow, for trying methods on data whose truth is known.

    Parameters
    ----------
    system : str
        The maps "henon", "baker" and "tent"; the flows "lorenz", "roessler", "chua" and "chua_five_scroll"; the driven
        oscillators "duffing", "toda", "van_der_pol" and "pendulum", whose state is position, velocity and the drive's
        phase; or the delay equation "mackey_glass".
    n : int
        The number of samples. With the transient, a trajectory covers at most ten million steps of the default size.
    dt : float, optional
        The time between the samples of a flow. The default resolves its motion: from 0.025 for "lorenz" to 1 for
        "mackey_glass". A map takes none.
    initial : array, optional
        The state at time 0; by default a fixed one. For "mackey_glass" it is one number, which also holds before time
        0.
    transient : float, optional
        The time, or for a map the number of steps, that is discarded first. By default 500 steps of the default size,
        so that the trajectory lies on the attractor. The first sample comes one step later.
    **parameters : float
        Those of the system's equations, which docs/dynamics.md gives. The defaults are:

        - "henon": a=1.4, b=0.3, limit=inf.
        - "baker": cut=0.6, left=0.25, right=0.4.
        - "tent": height=0.97, exponent=1, shift=0.
        - "lorenz": sigma=10, rho=28, beta=8/3.
        - "roessler": a=0.45, b=2, c=4.
        - "chua" and "chua_five_scroll": alpha=9, beta=14.286.
        - The oscillators' (drive, damping, frequency): "duffing" (40, 0.2, 1), "toda" (3, 0.1, 1.2), "van_der_pol" (5,
          5, 2.466), "pendulum" (1.5, 0.5, 2/3).
        - "mackey_glass": tau=17, beta=0.2, gamma=0.1, exponent=10.

    Returns
    -------
    ndarray
        The states, (n, variables), or (n,) for a system of one variable.

    References
    ----------
    - Hénon, M. (1976). A two-dimensional mapping with a strange attractor. *Communications in Mathematical Physics* 50,
      69-77. Here y is not scaled by b.
    - Lorenz, E. N. (1963). Deterministic nonperiodic flow. *Journal of the Atmospheric Sciences* 20, 130-141.
    - Rössler, O. E. (1976). An equation for continuous chaos. *Physics Letters A* 57, 397-398. The default parameters
      differ.
    - Mackey, M. C. and Glass, L. (1977). Oscillation and chaos in physiological control systems. *Science* 197,
      287-289.

    Examples
    --------
    >>> et.simulate("henon", 2, initial=[0, 0], transient=0, a=1.2)
    array([[ 1. ,  0. ],
           [-0.2,  1. ]])
    >>> et.simulate("mackey_glass", 1000, tau=30).shape
    (1000,)
    """
    chosen = SYSTEMS[check_choice("system", system, SYSTEMS)]
    n = check_count("n", n, 1, MOST_STEPS)
    rule = partial(chosen.rule, **_read_parameters(system, parameters))
    start = np.ravel(check_values("initial", chosen.initial if initial is None else initial)).tolist()
    if len(start) != len(chosen.initial):
        raise ValueError(f"initial must hold the {len(chosen.initial)} variables of {system}, not {len(start)}.")
    times = _sample_times(chosen, n, dt, transient)
    try:
        with np.errstate(all="ignore"):
            states = _SOLVERS[chosen.form](rule, start, times, chosen.dt)
    except (ArithmeticError, _Undefined):
        states = np.array(np.nan)
    if not np.isfinite(states).all():
        raise ValueError(
            f"This {system} trajectory escapes to infinity, is undefined, or changes too fast to follow. "
            "Choose parameters and an initial state nearer to the defaults."
        )
    return states[:, 0] if len(start) == 1 else states


class _Undefined(Exception):
    """The equations have no value here, or the solver gives up."""


def _read_parameters(system: str, given: dict[str, float]) -> dict[str, float]:
    known = SYSTEMS[system].rule.__kwdefaults__ or {}
    for name in given.keys() - known.keys():
        raise ValueError(f"{system} has no parameter {name!r}. {suggestion(name, known)}")
    return {name: check_number(name, value, *((1, 1000) if name == "tau" else ())) for name, value in given.items()}


def _sample_times(system: System, n: int, dt: float | None, transient: float | None) -> np.ndarray:
    if system.form == "map" and dt not in (None, 1):
        raise ValueError("A map moves in whole steps, and takes no dt. Slice the result to thin it out.")
    step = system.dt if dt is None else check_number("dt", dt, 1e-6 * system.dt)
    check = check_count if system.form == "map" else check_number
    skipped = TRANSIENT_STEPS * system.dt if transient is None else check("transient", transient, 0)
    if skipped + n * step > (MOST_STEPS + TRANSIENT_STEPS) * system.dt:
        raise ValueError(f"A trajectory may last {MOST_STEPS * system.dt:g} units of time. Lower n, dt or transient.")
    return skipped + step * np.arange(1, n + 1)


def _apply(rule: Callable[..., State], state: State) -> State:
    try:
        return rule(*state)
    except ValueError:  # how `math` reports an argument outside a function's domain
        raise _Undefined from None


def _iterate(rule: Callable[..., State], state: State, times: np.ndarray, usual_step: float) -> np.ndarray:
    states = np.empty((len(times), len(state)))
    for row in range(1 - round(times[0]), len(times)):
        states[max(row, 0)] = state = _apply(rule, state)
    return states


def _integrate(rule: Callable[..., State], state: State, times: np.ndarray, usual_step: float) -> np.ndarray:
    from scipy.integrate import solve_ivp

    evaluations = 0

    def derivative(time: float, at: np.ndarray) -> State:
        nonlocal evaluations
        evaluations += 1
        if not evaluations < MOST_EVALUATIONS * (10 + time / usual_step):
            raise _Undefined
        return _apply(rule, at.tolist())

    solution = solve_ivp(
        derivative,
        (0, times[-1]),
        state,
        "DOP853",
        times,
        rtol=TOLERANCE,
        atol=TOLERANCE / 100,
        max_step=10 * usual_step,
    )
    if not solution.success:
        raise _Undefined
    return np.ascontiguousarray(solution.y.T)


def _integrate_with_delay(rule: Callable[..., Any], state: State, times: np.ndarray, usual_step: float) -> np.ndarray:
    """The method of steps. Over one delay the production is known, and x is a linear filter of it."""
    from scipy.signal import lfilter

    tau, gamma, _ = rule(np.array(state))
    grid, step = np.linspace(0, tau, math.ceil(tau / DELAY_GRID) + 1, retstep=True)
    decay = math.exp(-gamma * step)
    x, samples = np.full(len(grid), state[0]), np.empty(len(times))
    for begin in tau * np.arange(int(times[-1] / tau) + 2):
        production = rule(x)[2]
        gains = step / 2 * (decay * production[:-1] + production[1:])  # the trapezoid rule
        x = lfilter([1], [1, -decay], np.append(x[-1], gains))
        first, last = np.searchsorted(times, [begin, begin + tau + step])
        samples[first:last] = np.interp(times[first:last] - begin, grid, x)
    return samples[:, None]


_SOLVERS = {"map": _iterate, "flow": _integrate, "delay": _integrate_with_delay}
