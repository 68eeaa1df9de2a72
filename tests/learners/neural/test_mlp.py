import numpy as np
import pytest
from numpy.testing import assert_allclose

import entool as et
from entool_ext import mlp as kernel

ACTIVATIONS = {"silu": lambda z: z / (1 + np.exp(-z)), "relu": lambda z: np.maximum(z, 0), "tanh": np.tanh}
LOSSES = {
    "squared": lambda y, z: et.squared_loss(y, z, 0.1) / 2,
    "absolute": lambda y, z: et.epsilon_insensitive_loss(y, z, 0.1),
    "huber": lambda y, z: et.huber_loss(y, z, 1, 0.1),
    "hinge": et.hinge_loss,
    "logistic": lambda y, z: y * (np.logaddexp.reduce(z, axis=1, keepdims=True) - z),
}


@pytest.mark.parametrize(("activation", "loss"), list(zip([*ACTIVATIONS, "silu", "tanh"], LOSSES, strict=True)))
def test_outputs_and_gradients_match_numpy_and_finite_differences(activation, loss, vector_level):
    rng, sizes = np.random.default_rng(0), np.array([3, 19, 5, 2])
    X, y, weights = rng.normal(size=(23, 3)), np.eye(2)[rng.integers(2, size=23)], rng.uniform(0.5, 2, 23)
    theta = 0.5 * rng.normal(size=(sizes[:-1] + 1) @ sizes[1:])

    def network(theta):
        z = X
        for at, layer in enumerate(np.split(theta, np.cumsum((sizes[:-1] + 1) * sizes[1:])[:-1])):
            z = np.column_stack([ACTIVATIONS[activation](z) if at else z, np.ones(23)]) @ layer.reshape(
                -1, sizes[at + 1]
            )
        return z

    def mean_loss(theta):
        return weights @ LOSSES[loss](y, network(theta)).sum(axis=1) / 23

    assert_allclose(kernel.evaluate(sizes, activation, theta, X), network(theta), atol=1e-10)
    arrays = (array.astype("f4") for array in (X, y, weights, np.full(2, 0.1)))
    value, gradient = kernel.Trainer(sizes, activation, loss, *arrays, 10, False, rng).gradient(
        theta.astype("f4"), np.arange(23)
    )
    assert value == pytest.approx(mean_loss(theta), rel=1e-5)
    assert_allclose(
        gradient, [(mean_loss(theta + d) - mean_loss(theta - d)) / 2e-6 for d in 1e-6 * np.eye(len(theta))], atol=1e-4
    )


@pytest.mark.parametrize("optimizer", ["soap", "adam", "rprop"])
def test_each_optimizer_fits_a_product(optimizer, vector_level):
    X, X_new = np.random.default_rng(0).uniform(-1, 1, size=(2, 300, 2))
    model = et.train(et.mlp(optimizer=optimizer), X, X.prod(axis=1), seed=0)
    assert np.mean((et.predict(model, X_new) - X_new.prod(axis=1)) ** 2) < 1e-3


@pytest.mark.parametrize("weight_decay", [None, 0])
def test_early_stopping_helps_on_noisy_data(weight_decay):
    rng = np.random.default_rng(0)
    X, X_new = rng.normal(size=(2, 120, 6))
    y = X[:, 0] + rng.normal(size=120)

    def error(early_stopping):
        model = et.mlp((64, 64), 300, early_stopping=early_stopping, weight_decay=weight_decay)
        return np.mean((et.predict(et.train(model, X, y, seed=0), X_new) - X_new[:, 0]) ** 2)

    assert error(True) < 0.7 * error(False)


def test_weight_decay_on_a_linear_network_is_ridge():
    X = np.random.default_rng(0).choice([-1.0, 1.0], size=(400, 1))
    model = et.train(et.mlp((), early_stopping=False, optimizer="rprop", weight_decay=0.9), X, 3 * X[:, 0], seed=0)
    variance = 0.9  # of the inputs ±1 after their smooth bound at 3
    assert np.diff(et.predict(model, [-1, 1]))[0] == pytest.approx(6 * variance / (variance + 0.9), rel=0.01)
