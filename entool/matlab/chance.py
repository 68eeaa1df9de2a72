"""The one random generator of this layer, and the tools that draw from it."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from entool.matlab.arguments import flag, flattened, given, sample_weights, vector
from entool.numerics.splits import rotating_tests
from entool.runtime.checks import check_count, check_memory, check_number

_generator = np.random.default_rng()


def generator() -> np.random.Generator:
    return _generator


def rng(seed: int | None = None) -> None:
    """Seed everything that this layer draws at random: constructors, partitions and networks.

    Examples
    --------
    >>> ml.rng(3); first = ml.triangle_rand(2, 2)
    >>> ml.rng(3); np.array_equal(first, ml.triangle_rand(2, 2))
    True
    """
    global _generator
    _generator = np.random.default_rng(None if given(seed, None) is None else check_count("seed", given(seed, 0), 0))


def randsel(v: Any, n: int = 1) -> np.ndarray:
    """n elements of v, drawn without replacement.

    Examples
    --------
    >>> np.sort(ml.randsel([7, 8, 9], 3))
    array([7, 8, 9])
    """
    return _generator.choice(np.ravel(v), check_count("n", given(n, 1), 0, np.size(v)), replace=False)


def triangle_rand(n: int = 1, m: int | None = None) -> np.ndarray:
    """An n x m matrix of U + U - 1, for uniform U. By default it is square.

    Examples
    --------
    >>> ml.triangle_rand(3, 2).shape
    (3, 2)
    """
    shape = check_count("n", given(n, 1)), check_count("m", given(m, given(n, 1)))
    check_memory(8.0 * shape[0] * shape[1], "So many numbers", "Draw fewer at once.")
    return flattened(_generator.triangular(-1, 0, 1, shape))


def select_fit_prop(f: Any) -> int:
    """An index, drawn with a probability in proportion to f.

    Examples
    --------
    >>> ml.select_fit_prop([0, 0, 2.5])
    2
    """
    odds = sample_weights(vector("f", f), np.size(f))
    return int(_generator.choice(len(odds), p=odds / odds.sum()))


def getsampleclass(y: Any, P: int, frac: float, blocks: int = 0) -> np.ndarray:
    """P columns of sample classes, each with ceil(frac N) test rows, which overlap as little as possible.

    With `blocks` the test rows are contiguous. Only the length of y matters.

    Examples
    --------
    >>> ml.getsampleclass(np.zeros(4), 2, 0.5, 1).T
    array([[1, 1, 0, 0],
           [0, 0, 1, 1]])
    """
    n_rows, count = len(vector("y", y, nan=True)), check_count("P", given(P, None), 1, 10_000)
    size = math.ceil(check_number("frac", given(frac, None), 0) * n_rows)
    if size >= n_rows:
        raise ValueError(f"Test sets of {size} of {n_rows} rows leave none to train on. Use a smaller frac.")
    check_memory(9.0 * n_rows * count, f"{count:,} partitions", "Use fewer.")
    tests = rotating_tests(n_rows, count, size, None if flag("blocks", blocks) else _generator)
    return flattened(tests.astype(int))
