"""Test sets of a fixed size that overlap as little as possible."""

from __future__ import annotations

import numpy as np


def rotating_tests(n_units: int, count: int, size: int, rng: np.random.Generator | None) -> np.ndarray:
    """A (units, count) mask. Each column takes the next `size` units of a chain of permutations.

    With no generator every permutation is the identity, which makes the sets blocks.
    """
    tests = np.zeros((n_units, count), dtype=bool)
    waiting = np.empty(0, dtype=np.intp)
    for test in tests.T:
        test[waiting[:size]] = True
        lacking, waiting = size - len(waiting), waiting[size:]
        if lacking > 0:
            fresh = np.arange(n_units) if rng is None else rng.permutation(n_units)
            taken = np.flatnonzero(~test[fresh])[:lacking]  # a unit that this set already has waits for the next
            test[fresh[taken]] = True
            waiting = np.delete(fresh, taken)
    return tests
