"""The original's classes, as presets of entool's kinds."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from entool.core.model import Model
from entool.ensembles.crosstraining.fit import crosstraining
from entool.learners.additive import mars
from entool.learners.additive import polynomial as sparse_polynomial
from entool.learners.gaussian_process import rbf as radial
from entool.learners.neighbours import knn
from entool.learners.neural import mlp
from entool.learners.neural import prbfn as hybrid
from entool.legacy import perceptron as network
from entool.legacy import vicinal as neighbours
from entool.legacy.constant import constant
from entool.legacy.grid_ridge import grid_ridge
from entool.legacy.quadratic_basis import quadratic_basis
from entool.legacy.rotating_cv import rotating_cv
from entool.legacy.screened_subspaces import screened_subspaces
from entool.legacy.two_stage import two_stage
from entool.matlab.arguments import flag, given, is_empty, norm_named, vector
from entool.matlab.chance import generator
from entool.runtime.checks import check_values

LEAST_SPREAD = 1e-10


def ridge(lam: Any = 0, svdcutoff: float = 1e-9) -> Model:
    """Ridge regression with the penalty lam². Of several values, leave-one-out chooses.

    Examples
    --------
    >>> ml.get(ml.train(ml.ridge(0), [1, 2, 3], [3, 5, 7]), "coefficients").round(6)
    array([2., 1.])
    """
    grid = check_values("lambda", vector("lambda", given(lam, 0)), 0) ** 2
    return grid_ridge(grid if len(grid) > 1 else grid.item(), given(svdcutoff, 1e-9), LEAST_SPREAD)


def undrawn_vicinal2(kmax: Any = None, norm: Any = None, kernel: Any = None, linear: int = 0) -> Model:
    """As a row of modelclasses makes it: each member draws the omitted arguments for itself."""
    k = None if is_empty(kmax) else vector("kmax", kmax).tolist()
    named = None if is_empty(norm) else norm_named(norm)
    ends = [1, *k] if k and len(k) == 1 else k
    return neighbours.vicinal(ends, named, given(kernel, None), flag("linear", linear), as_original=True)


def vicinal2(kmax: Any = None, norm: Any = None, kernel: Any = None, linear: int = 0) -> Model:
    """Nearest neighbours in a metric from mutual information. Omitted arguments are drawn at random.

    Parameters
    ----------
    kmax : int or [least, most]
        The numbers of neighbours to try.
    norm : "eucl", "man" or "max"
    kernel : float
        The exponent p of the weights (1 - u^p)^p. 0 is uniform.
    linear : 0 or 1
        A local linear fit in place of the mean.

    Examples
    --------
    >>> ml.calc(ml.train(ml.vicinal2(1, "eucl", 0), [1, 2, 3, 4], [10, 20, 30, 40]), [2.1])
    array([20.])
    """
    return neighbours.vicinal(**neighbours.drawn(undrawn_vicinal2(kmax, norm, kernel, linear).params, generator()))


def perceptron3(hidden: Any = (8, 4)) -> Model:
    """A network of bump and sigmoid units, trained by RPROP.

    Examples
    --------
    >>> ml.get(ml.perceptron3([6, 3]), "trainparams").maxiter
    250
    """
    return network.perceptron(given(hidden, (8, 4)))


def baseline() -> Model:
    """The constant of least loss.

    Examples
    --------
    >>> ml.calc(ml.train(ml.baseline(), [1, 2], [3, 5]), [9]).round(6)
    array([4.])
    """
    return constant()


def quadraticbasis() -> Model:
    """The mean of its modelclasses, trained on the inputs and all their products.

    Examples
    --------
    >>> ml.calc(ml.train(ml.quadraticbasis(), [0, 1, 2, 3, 4], [0, 1, 4, 9, 16]), [5]).round(6)
    array([25.])
    """
    return quadratic_basis(ridge(np.arange(41) / 2), scale=False)


def ensemble() -> Model:
    """An empty ensemble, for `addmodel`.

    Examples
    --------
    >>> ml.get(ml.ensemble(), "models")
    []
    """
    return Model("ensemble", {"models": (), "weights": None, "combine": "mean"})


def crosstrainensemble() -> Model:
    """The original's crosstraining. Its "errors" flatter: `entool.crosstrain` is more accurate, and honest.

    Examples
    --------
    >>> ml.get(ml.crosstrainensemble(), "trainparams").nr_cv_partitions
    8
    """
    return two_stage([perceptron3(), undrawn_vicinal2(), ridge(np.arange(21))], scale=True)


def cvensemble() -> Model:
    """The mean of members that each leave out a test set of their own.

    Examples
    --------
    >>> ml.get(ml.cvensemble(), "trainparams").modelclasses
    [['vicinal2', [], []]]
    """
    return rotating_cv(undrawn_vicinal2(), scale=True)


def subspaceensemble() -> Model:
    """The mean of the better members among those that do well on a few random inputs.

    Examples
    --------
    >>> ml.get(ml.subspaceensemble(), "trainparams").nr_models
    32
    """
    return screened_subspaces(undrawn_vicinal2(), accept=0.75, scale=True)


def _preset(
    name: str, constructor: Callable[..., Model], always: dict[str, Any] | None = None, **preset: Any
) -> Callable[..., Model]:
    """For a class that the original lists but does not ship. Positional arguments replace only `preset`."""

    def make(*arguments: Any, **named: Any) -> Model:
        named = {**(always or {}), **named}
        model = constructor(*arguments, **named) if arguments else constructor(**{**preset, **named})
        return Model(model.kind, model.params, info={"matlab": {"class": name}})

    make.__name__ = make.__qualname__ = name
    make.__doc__ = f"""A preset of `entool.{constructor.__name__}`, with its arguments. The original ships none.

    Examples
    --------
    >>> ml.{name}().kind
    '{constructor().kind}'
    """
    return make


ares = _preset("ares", mars.mars)
perceptron = _preset("perceptron", mlp.mlp, hidden=(16,))
perceptron2 = _preset("perceptron2", mlp.mlp)
polynomial = _preset("polynomial", sparse_polynomial.polynomial)
prbfn = _preset("prbfn", hybrid.prbfn)
rbf = _preset("rbf", radial.rbf)
vicinal = _preset("vicinal", knn.knn)
crosstrainensemble2 = _preset("crosstrainensemble2", crosstraining, {"nonnegative": False}, select="classic")
