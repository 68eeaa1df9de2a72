"""The equations of some well-known maps and flows. Keyword arguments are a system's parameters."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

State = Sequence[float]


def henon(x: float, y: float, *, a: float = 1.4, b: float = 0.3, limit: float = math.inf) -> State:
    """An orbit that passes `limit` in size is put back at it."""
    image = 1 - a * x * x + b * y
    return limit if abs(image) > limit else image, x


def baker(x: float, y: float, *, cut: float = 0.6, left: float = 0.25, right: float = 0.4) -> State:
    return (left * x, y / cut) if y < cut else (0.5 + right * x, (y - cut) / (1 - cut))


def tent(x: float, *, height: float = 0.97, exponent: float = 1.0, shift: float = 0.0) -> State:
    """An exponent of 1 gives straight flanks, and 2 the logistic map. `shift` keeps a corner at the top."""
    top, here, foot = (math.pow(distance + 2 * shift, exponent) for distance in (0, abs(2 * x - 1), 1))
    return (height * (1 - (here - top) / (foot - top)),)


def lorenz(x: float, y: float, z: float, *, sigma: float = 10.0, rho: float = 28.0, beta: float = 8 / 3) -> State:
    return sigma * (y - x), x * (rho - z) - y, x * y - beta * z


def roessler(x: float, y: float, z: float, *, a: float = 0.45, b: float = 2.0, c: float = 4.0) -> State:
    return -y - z, x + a * y, b + z * (x - c)


def _chua(x: float, y: float, z: float, alpha: float, beta: float, slopes: State, corners: State) -> State:
    """The diode's curve is odd and piecewise linear, with `slopes` in sevenths from the origin outwards."""
    bends = zip(slopes, slopes[1:], corners, strict=False)
    diode = slopes[-1] * x + sum((inner - outer) * (abs(x + at) - abs(x - at)) / 2 for inner, outer, at in bends)
    return alpha * (y - diode / 7), x - y + z, -beta * y


def chua(x: float, y: float, z: float, *, alpha: float = 9.0, beta: float = 14.286) -> State:
    return _chua(x, y, z, alpha, beta, (-1, 2), (1,))


def chua_five_scroll(x: float, y: float, z: float, *, alpha: float = 9.0, beta: float = 14.286) -> State:
    return _chua(x, y, z, alpha, beta, (0.9, -3, 3.5, -2.7, 4, -2.4), (1, 2.15, 3.6, 6.2, 9))


# The state of a driven oscillator is its position, its velocity and the phase of the drive.


def duffing(
    x: float, v: float, phase: float, *, drive: float = 40.0, damping: float = 0.2, frequency: float = 1.0
) -> State:
    return v, drive * math.cos(phase) - damping * v - x - x**3, frequency


def toda(
    x: float, v: float, phase: float, *, drive: float = 3.0, damping: float = 0.1, frequency: float = 1.2
) -> State:
    return v, drive * math.cos(phase) - damping * v - math.expm1(x), frequency


def van_der_pol(
    x: float, v: float, phase: float, *, drive: float = 5.0, damping: float = 5.0, frequency: float = 2.466
) -> State:
    return v, drive * math.cos(phase) - damping * (x * x - 1) * v - x, frequency


def pendulum(
    x: float, v: float, phase: float, *, drive: float = 1.5, damping: float = 0.5, frequency: float = 2 / 3
) -> State:
    return v, drive * math.cos(phase) - damping * v - math.sin(x), frequency


def mackey_glass(
    x: float, *, tau: float = 17.0, beta: float = 0.2, gamma: float = 0.1, exponent: float = 10.0
) -> tuple[float, float, Any]:
    """dx/dt = production(x(t - tau)) - gamma x(t). Returns tau, gamma and the production; x may be an array."""
    return tau, gamma, beta * x / (1 + x**exponent)


@dataclass(frozen=True)
class System:
    rule: Callable[..., Any]  # the next state of a map, or the derivative of a flow
    form: Literal["map", "flow", "delay"]
    initial: State
    dt: float = 1.0  # a step that resolves the motion


SYSTEMS = {
    "henon": System(henon, "map", (0.1, 0.1)),
    "baker": System(baker, "map", (0.3, 0.43)),
    "tent": System(tent, "map", (0.3,)),
    "lorenz": System(lorenz, "flow", (1.0, 1.0, 1.0), 0.025),
    "roessler": System(roessler, "flow", (1.0, 0.0, 0.0), 0.2),
    "chua": System(chua, "flow", (0.1, -0.1, 0.02), 0.1),
    "chua_five_scroll": System(chua_five_scroll, "flow", (0.1, -0.1, 0.02), 0.1),
    "duffing": System(duffing, "flow", (0.1, 0.0, 0.0), 0.05),
    "toda": System(toda, "flow", (0.1, 0.0, 0.0), 0.2),
    "van_der_pol": System(van_der_pol, "flow", (0.1, 0.0, 0.0), 0.1),
    "pendulum": System(pendulum, "flow", (0.1, 0.0, 0.0), 0.2),
    "mackey_glass": System(mackey_glass, "delay", (1.2,)),
}
