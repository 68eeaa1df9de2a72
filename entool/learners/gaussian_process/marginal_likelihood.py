"""Learning a covariance from the marginal likelihood of a Gaussian process, with a prior on every parameter.

The exact likelihood costs rows³. The product over blocks of nearby rows costs rows x BLOCK², and loses little, because
distant rows say little about each other.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from entool.learners.gaussian_process.covariance import BENDS, FAMILIES, OFFSET, place_bends, warp_basis
from entool.learners.gaussian_process.lbfgs import minimize
from entool_ext import rbf

BLOCK = 256  # rows, within a factor of √2. Smaller blocks are quicker, and clearly worse on data with little noise
MOST_ROWS = 1400
MOST_CELLS = 600_000  # rows x inputs
LEAST_NOISE = 1e-7  # over the kernel's variance; keeps the factorization safe
EVALUATIONS = 24
# The search ends once it gains less log likelihood than this for each value of y. Noisy data get there in half the
# evaluations, and predict no worse. This and the priors' spreads were set on the data that docs/method.md names.
LEAST_GAIN = 0.01


@dataclass(frozen=True)
class Form:
    """Which parts of the covariance there are."""

    kernel: str = "matern"
    widths: str = "each"
    warp: bool = False
    linear: bool = True


@dataclass(frozen=True)
class Prior:
    """Normal, for `size` unbounded parameters. `unit` is the length of the optimizer's steps along them."""

    size: int
    mean: float
    spread: float
    unit: float


def priors(form: Form, n_rows: int, d: int) -> dict[str, Prior]:
    """Gains, noise and trend are logarithms, and the shares of the kernels are logits."""
    anova, smooth = form.kernel == "anova", form.kernel == "gaussian"
    own_spread = 0.7 if n_rows > 4 * d else 0.42  # wide data would overfit with freer gains
    return {
        "gain": Prior(1, np.log(0.7 if anova else d**-0.5), 1.5, 0.5),
        "own_gains": Prior(0 if form.widths == "one" else d, 0.0, own_spread, own_spread),
        "noise": Prior(1, -2.5, 3.0, 1.0),
        "trend": Prior(int(form.linear), -2.0, 3.0, 2.0),
        "smooth": Prior(int(not smooth), 1.5, 1.5, 1.5),
        "smoother": Prior(int(not smooth), 0.0, 1.5, 1.5),
        "share": Prior(int(anova), -np.log(d / 3), 2.0, 0.7),
        "own_shares": Prior(d if anova else 0, 0.0, 1.0, 1.0),
        "warp": Prior((1 + BENDS) * d if form.warp else 0, 0.0, 0.25, 0.25),
        "mixing": Prior(d * d if form.widths == "full" else 0, 0.0, 0.3 / d**0.5, 0.3 / d**0.5),
    }


class Posterior:
    """Minus the log posterior of the covariance's parameters, for rows that come as (blocks, size, ...)."""

    def __init__(self, form: Form, S: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        self.form, self.d, self.n_outputs = form, S.shape[2], y.shape[2]
        self.blocks = rbf.Blocks(y, S / self.d**0.5 if form.linear else S[..., :0])
        self.S, self.noisiness = S.reshape(-1, self.d), 1 / weights.ravel()
        self.bends = place_bends(self.S) if form.warp else {}
        self.basis = warp_basis(self.bends, self.S) if form.warp else self.S[None]
        parts = priors(form, len(self.S), self.d)
        sizes = [prior.size for prior in parts.values()]
        self.where = {
            name: slice(end - parts[name].size, end) for name, end in zip(parts, np.cumsum(sizes), strict=True)
        }
        self.mean, self.spread, self.unit = np.repeat([(p.mean, p.spread, p.unit) for p in parts.values()], sizes, 0).T

    def covariance(self, steps: np.ndarray) -> dict[str, Any]:
        """At these distances from the priors' means."""
        values, d = self.mean + self.unit * steps, self.d
        p = {name: values[where] for name, where in self.where.items()}
        b = expit(p["smooth"])  # 1 >= b >= c >= 0 makes a mixture of Matern functions
        shape = [b, b * expit(p["smoother"]), expit(p["share"] + p["own_shares"])]
        found = {
            "family": FAMILIES[self.form.kernel],
            "shape": np.concatenate(shape) if len(b) else np.zeros(2),
            "gains": np.exp(p["gain"] + (p["own_gains"] if len(p["own_gains"]) else np.zeros(d))),
            "noise": LEAST_NOISE + np.exp(p["noise"][0]),
            "trend": np.exp(p["trend"]).sum(),
        }
        if self.form.warp:
            found |= {"bends": self.bends, "warp": p["warp"].reshape(-1, d) + np.eye(1 + BENDS, 1)}
        if len(p["mixing"]):
            found["mixing"] = np.eye(d) + p["mixing"].reshape(d, d)
        return found

    def __call__(self, steps: np.ndarray) -> tuple[float, np.ndarray]:
        c = self.covariance(steps)
        unmixed = (np.einsum("bij,bj->ij", self.basis, c["warp"]) if "warp" in c else self.S) * c["gains"]
        Z = unmixed @ c["mixing"] if "mixing" in c else unmixed
        log_determinant, misfit, by_z, by_noise, by_shape = self.blocks.likelihood(
            c["family"], c["shape"], Z, c["noise"] * self.noisiness, OFFSET, c["trend"]
        )
        by = {"noise": (c["noise"] - LEAST_NOISE) * (by_noise @ self.noisiness), "trend": c["trend"] * by_shape[2]}
        if "mixing" in c:
            by["mixing"], by_z = (unmixed.T @ by_z).ravel(), by_z @ c["mixing"].T
        if "warp" in c:
            by["warp"] = (np.einsum("bij,ij->bj", self.basis, by_z) * c["gains"]).ravel()
        by["own_gains"] = np.einsum("ij,ij->j", unmixed, by_z)
        by["gain"] = by["own_gains"].sum()
        if self.form.kernel != "gaussian":
            (b, bc), a = c["shape"][:2], c["shape"][2:]
            by["smooth"] = (by_shape[0] * b + by_shape[1] * bc) * (1 - b)
            by["smoother"] = by_shape[1] * bc * (1 - bc / b)
            by["own_shares"] = by_shape[3:] * a * (1 - a)
            by["share"] = by["own_shares"].sum()
        gradient = np.concatenate([np.ravel(by[name]) for name, at in self.where.items() if at.stop > at.start])
        loss = self.n_outputs * (log_determinant + len(Z) * np.log(misfit)) / 2
        surprise = steps * self.unit / self.spread
        return loss + surprise @ surprise / 2, (gradient + surprise / self.spread) * self.unit


def nearby_blocks(S: np.ndarray, rows: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """(count, size) of the rows, whose number is a multiple of count, by cuts across directions of large spread."""
    if count == 1:
        return rows[None]
    centered, direction = S[rows] - S[rows].mean(axis=0), rng.normal(size=S.shape[1])
    for _ in range(2):
        direction = (centered @ direction) @ centered
        direction /= np.abs(direction).max() or 1.0
    # Rounded, so that equal rows stay in their order whatever the units of X.
    rows, half = rows[np.argsort((centered @ direction).round(9), kind="stable")], count // 2
    cut = len(rows) // count * half
    return np.vstack([nearby_blocks(S, rows[:cut], half, rng), nearby_blocks(S, rows[cut:], count - half, rng)])


def learn_covariance(
    form: Form, S: np.ndarray, y: np.ndarray, weights: np.ndarray, rng: np.random.Generator
) -> dict[str, Any]:
    """The most probable covariance, for standardized inputs and centered outputs, which share it."""
    rows = rng.permutation(len(S))[: min(MOST_ROWS, max(BLOCK, MOST_CELLS // S.shape[1]))]
    count = 2 ** max(0, round(np.log2(len(rows) / BLOCK)))  # so that every cut is at a median
    blocks = nearby_blocks(S, rows[: len(rows) // count * count], count, rng)
    posterior = Posterior(form, S[blocks], y[blocks], weights[blocks])
    start = np.zeros(len(posterior.mean))
    if not y[blocks].any():
        return posterior.covariance(start)
    return posterior.covariance(minimize(posterior, start, EVALUATIONS, tolerance=LEAST_GAIN * y[blocks].size)[0])
