"""The original's maps and flows. Each returns the states after the initial one."""

from __future__ import annotations

from typing import Any

import numpy as np

from entool.matlab.arguments import given, is_empty, vector
from entool.runtime.checks import check_count
from entool.series.dynamics.simulation import simulate

DRIVEN = ("drive", "damping", "frequency")
FLOWS = (
    ("lorenz", ("sigma", "rho", "beta")),
    ("chua", ("alpha", "beta")),
    ("chua_five_scroll", ("alpha", "beta")),
    ("duffing", DRIVEN),
    ("roessler", ("a", "b", "c")),
    ("toda", DRIVEN),
    ("van_der_pol", DRIVEN),
    ("pendulum", DRIVEN),
)
LORENZ = (-10, 28, -2.6666666)


def _listed(params: Any, default: tuple[float, ...]) -> list[float]:
    return vector("params", given(params, default), len(default)).tolist()


def henon(n: int, params: Any = None) -> np.ndarray:
    """n states of (x, y) -> (1 + a x² + b y, x), for params = [a, b, x, y]. The usual map has a = -1.4.

    Examples
    --------
    >>> ml.henon(2, [-1.4, 0.3, 0, 0])
    array([[ 1. ,  0. ],
           [-0.4,  1. ]])
    """
    a, b, x, y = _listed(params, (-1.4, 0.3, 0.1, 0.1))
    return simulate("henon", given(n, None), initial=[x, y], transient=0, a=-a, b=b, limit=1e6)


def baker(n: int, params: Any = None) -> np.ndarray:
    """n states of the baker's map, for params = [eta, l1, l2, x, y].

    Examples
    --------
    >>> ml.baker(1, [0.5, 0.25, 0.25, 1, 0.25])
    array([[0.25, 0.5 ]])
    """
    cut, left, right, x, y = _listed(params, (0.6, 0.25, 0.4, 0.3, 0.43))
    return simulate("baker", given(n, None), initial=[x, y], transient=0, cut=cut, left=left, right=right)


def tentmap(n: int, params: Any = None) -> np.ndarray:
    """n states of the generalized tent map, for params = [h, e, s, x].

    Examples
    --------
    >>> ml.tentmap(2, [0, 1, 1, 0.125])
    array([0.25, 0.5 ])
    """
    shift, exponent, height, x = _listed(params, (0, 1, 0.97, 0.3))
    return simulate("tent", given(n, None), initial=[x], transient=0, shift=shift, exponent=exponent, height=height)


def chaosys(n: int, dt: float = 0.025, initial: Any = None, mode: int = 0, params: Any = None) -> np.ndarray:
    """n states of a flow, dt apart.

    Parameters
    ----------
    n : int
        The number of states.
    dt : float
        The time between them.
    initial : list, optional
        The state at time 0.
    mode : int
        0 Lorenz, 1 and 2 Chua with two and five scrolls, 3 Duffing, 4 Rössler, 5 Toda, 6 van der Pol, 7 pendulum.
    params : list, optional
        In the original's order. The driven oscillators take [drive, damping, frequency].

    Examples
    --------
    >>> ml.chaosys(100, 0.025, [0.1, -0.1, 0.02]).shape
    (100, 3)
    """
    if given(mode, 0) in (8, 9):
        raise ValueError("The Baier-Sahle and Colpitts flows are not ported. Integrate them with SciPy's solve_ivp.")
    system, names = FLOWS[check_count("mode", given(mode, 0), 0, len(FLOWS) - 1)]
    if system == "lorenz":
        values = np.multiply(_listed(params, LORENZ), [-1, 1, -1]).tolist()
    else:
        values = [] if is_empty(params) else vector("params", params, len(names)).tolist()
    start = None if is_empty(initial) else initial
    chosen = dict(zip(names, values, strict=False))
    return simulate(system, given(n, None), dt=given(dt, 0.025), initial=start, transient=0, **chosen)
