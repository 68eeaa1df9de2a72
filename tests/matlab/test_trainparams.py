import itertools

import numpy as np
import pytest

import entool as et
import entool.matlab as ml

X = np.arange(30.0)


@pytest.mark.parametrize("changes", list(itertools.permutations([("gamma", 2), ("kernel", "gaussian")])))
def test_trainparams_that_are_valid_only_together_come_in_any_order(changes):
    params = ml.train(et.svm(kernel="linear"), X, np.sin(X), [], dict(changes)).params
    assert (params["kernel"], params["gamma"]) == ("gaussian", 2)


def test_a_bad_trainparam_is_called_by_the_originals_name():
    with pytest.raises(ValueError, match="^frac_test "):
        ml.train(ml.crosstrainensemble(), X, np.sin(X), [], {"nr_cv_partitions": 3, "frac_test": -1})
