"""The algorithms of the MATLAB toolbox, as kinds of their own. Their constructors are in entool.matlab."""

from entool.legacy import (  # noqa: F401  (they register their kinds)
    constant,
    framed,
    grid_ridge,
    perceptron,
    quadratic_basis,
    rotating_cv,
    screened_subspaces,
    two_stage,
    vicinal,
)
