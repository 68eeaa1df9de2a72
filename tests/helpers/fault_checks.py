"""What the tests of known faults share."""

import re
import warnings

import numpy as np


def heard(call):
    """The result (None if refused), and all that was said."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result, refusal = call(), []
        except (ValueError, TypeError) as error:
            result, refusal = None, [str(error)]
    said = " | ".join([str(w.message) for w in caught] + refusal)
    return result, said


def names(said, pattern):
    return bool(re.search(pattern, said, re.IGNORECASE))


def rmse(a, b):
    return float(np.sqrt(np.mean((np.asarray(a) - np.asarray(b)) ** 2)))
