"""Multilayer perceptrons: the kind. mlp_training.py finds their weights."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, TypedDict

import numpy as np

from entool.core.data import Context, Data
from entool.core.model import CoreState, Fields, Model, constructed
from entool.core.registry import KINDS, Change, Fitted, Kind
from entool.learners.neural.mlp_settings import OPTIMIZERS, settings_for
from entool.learners.neural.mlp_training import Aim, aim_at_rates, train_network
from entool.numerics.calibration import fit_link
from entool.numerics.losses import LOSSES, loss_refusal
from entool.numerics.probabilities import softmax
from entool.numerics.scaling import Scaler, of_columns, on_grid, scale, standard_scaler
from entool.numerics.statistics import reciprocal
from entool.runtime.checks import check_choice, check_count, check_flag, check_number, memory_refusal
from entool.runtime.deadlines import checkpoint
from entool_ext import mlp as kernel

__all__ = ["mlp"]

HELD_OUT_SHARE, MOST_HELD_OUT = 0.15, 2000
INPUT_BOUND = 3.0
FARTHEST_TARGET = 1e4


class NetworkState(TypedDict):
    scaler: Scaler
    sizes: np.ndarray  # inputs, hidden units, outputs
    activation: str
    parameters: np.ndarray  # layer after layer, each (below + 1, above) with the biases last
    softmax: bool


def mlp(
    hidden: Any = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    early_stopping: bool = True,
    optimizer: str | None = None,
    activation: str = "silu",
    loss: str | None = None,
    weight_decay: float | None = None,
    learning_rate: float | None = None,
    regularization: float = 1.0,
) -> Model:
    """A multilayer perceptron (MLP): a fully connected feed-forward neural network, on standardized features.

    Parameters
    ----------
    hidden : int or list of ints, optional
        The units of each hidden layer. By default (32, 32), and (48, 48) from 4,000 rows on.
    epochs : int, optional
        Passes over the rows, at most. By default the number of steps follows from the rows and the size of the network.
    batch_size : int, optional
        The rows of a minibatch. By default 3 sqrt(rows), between 32 and 256. "rprop" always uses all.
    early_stopping : bool, default True
        Keep a validation set of 15% of the rows, at most 2,000, which is trained on only at the end. Its loss sets the
        strength of the default regularization. With `weight_decay`, training stops when that loss stays well above its
        best.
    optimizer : {"soap", "adam", "rprop"}, optional
        "soap" is Adam along the principal axes of each layer, whose steps cost more and achieve far more. It is the
        default unless you give `epochs`, which then counts passes of plain "adam". "rprop" is iRPROP+.
    activation : {"silu", "relu", "tanh"}, default "silu"
        The activation function of the hidden units. "silu" (swish) is a smooth "relu".
    loss : {"squared", "absolute", "huber", "hinge", "logistic"}, optional
        "absolute" and "huber" resist outliers in y. By default "squared" for values and "logistic" (cross-entropy) for
        classes; for counts and survival, Poisson's and Cox's.
    weight_decay : float, optional
        A fixed L2 penalty: adds this times half the sum of the squared weights to the mean loss of the standardized
        data. By default the regularization follows the noise in the data, and the penalty falls most heavily on
        features that the network hardly uses.
    learning_rate : float, optional
        The peak of the schedule, by default 0.04 for "soap" and 0.01 for "adam". For "rprop" the first step, by default
        0.01.
    regularization : float, default 1.0
        A factor on the default penalty. Raise it for a smoother fit. It has no effect with `weight_decay`.

    Returns
    -------
    Model
        Untrained. Once trained, ``info`` has the ``"epochs"`` run, the ``"optimizer"``, and the ``"curve"`` of the
        training and validation loss.

    References
    ----------
    - Rumelhart, D. E., Hinton, G. E. and Williams, R. J. (1986). Learning representations by back-propagating errors.
      *Nature* 323, 533-536.
    - Vyas, N. et al. (2024). SOAP: improving and stabilizing Shampoo using Adam. *arXiv* 2409.11321.
    - Kingma, D. P. and Ba, J. (2015). Adam: a method for stochastic optimization. *International Conference on Learning
      Representations*.
    - Igel, C. and Hüsken, M. (2003). Empirical evaluation of the improved Rprop learning algorithms. *Neurocomputing*
      50, 105-123.

    Examples
    --------
    >>> x = np.linspace(-3, 3, 200)
    >>> model = et.train(et.mlp(hidden=(16, 16)), x, np.sin(x), seed=0)
    >>> bool(abs(et.predict(model, [1.0])[0] - np.sin(1.0)) < 0.05)
    True
    """
    if hidden is not None:
        layers = hidden if isinstance(hidden, Iterable) and not isinstance(hidden, str) else [hidden]
        hidden = tuple(check_count("each size in hidden", units, 1, 2**20) for units in layers)
        check_count("the number of hidden layers", len(hidden), 0, 100)
    params = {
        "hidden": hidden,
        "epochs": None if epochs is None else check_count("epochs", epochs, 1, 10**9),
        "batch_size": None if batch_size is None else check_count("batch_size", batch_size),
        "early_stopping": check_flag("early_stopping", early_stopping),
        "optimizer": None if optimizer is None else check_choice("optimizer", optimizer, OPTIMIZERS),
        "activation": check_choice("activation", activation, kernel.ACTIVATIONS),
        "loss": None if loss is None else check_choice("loss", loss, LOSSES),
        "weight_decay": None if weight_decay is None else check_number("weight_decay", weight_decay, 0, 1e6),
        "learning_rate": (
            None if learning_rate is None else check_number("learning_rate", learning_rate, 0, 10, strict=True)
        ),
        "regularization": check_number("regularization", regularization, 0, 1e6),
    }
    return constructed("mlp", params)


def tasks(params: Fields) -> tuple[str, ...]:
    """A loss that the user chose for counts or times is that of a regression, which the Task links to them."""
    return ("regression", "classification", *(() if params["loss"] else ("count", "survival")))


def refusal(params: Fields, data: Data) -> str | None:
    settings = settings_for(params, data)
    return loss_refusal("mlp", settings.loss, data.classify) or memory_refusal(
        settings.n_bytes,
        f"A network with the layers {settings.sizes.tolist()}",
        "Use fewer units or a smaller batch_size.",
    )


def fit(params: Fields, data: Data, context: Context) -> Fitted[NetworkState]:
    settings = settings_for(params, data)
    scaler: Scaler = {**standard_scaler(data.X, data.weights), "bound": INPUT_BOUND}
    inputs = on_grid(scale(scaler, data.X))
    rates = data.task.rates(data.y, data.weights) if data.task.log_link else None
    if rates:
        center, spread = np.zeros(1), np.ones(1)
        aim = aim_at_rates(rates, len(data))
    else:
        center, spread = data.task.training_loss(params["loss"], data.eps).location_and_spread(data.y, data.weights)
        gain = reciprocal(spread)
        aim = Aim(
            on_grid(np.clip((data.y - center) * gain, -FARTHEST_TARGET, FARTHEST_TARGET)), data.weights, data.eps * gain
        )
    share = min(HELD_OUT_SHARE, MOST_HELD_OUT / len(data))
    split = data.holdout(share, context.rng) if params["early_stopping"] else None
    parameters, info = train_network(settings, inputs, aim, split, context.rng)
    if data.classify and settings.loss != "logistic":
        link = fit_link(kernel.evaluate(settings.sizes, settings.activation, parameters, inputs), data.y, data.weights)
        center, spread = link["offsets"], link["slope"] * spread
    last = parameters[-(settings.sizes[-2] + 1) * settings.sizes[-1] :].reshape(-1, settings.sizes[-1])
    last *= spread
    last[-1] += center
    state = NetworkState(
        scaler=scaler,
        sizes=settings.sizes,
        activation=settings.activation,
        parameters=parameters,
        softmax=data.classify,
    )
    return Fitted(state, info, core=CoreState(link=rates.link(_outputs(state, inputs)[:, 0]) if rates else None))


def evaluate(state: NetworkState, X: np.ndarray) -> np.ndarray:
    return _outputs(state, scale(state["scaler"], X))


def _outputs(state: NetworkState, S: np.ndarray) -> np.ndarray:
    outputs = kernel.evaluate(state["sizes"], state["activation"], state["parameters"], S)
    return softmax(outputs) if state["softmax"] else outputs


def changed(state: NetworkState, X: np.ndarray, changes: Iterable[Change]) -> Iterator[np.ndarray]:
    """The inputs S act only through S W. The rest is the same network with the identity in the place of W."""
    d, width = state["sizes"][:2].tolist()
    W, others = np.split(state["parameters"], [d * width])
    W, S = W.reshape(d, width), scale(state["scaler"], X)
    rest = state.copy()
    rest["sizes"], rest["parameters"] = np.r_[width, state["sizes"][1:]], np.r_[np.eye(width).ravel(), others]
    sums = S @ W
    for columns, values in changes:
        checkpoint()
        moves = scale(of_columns(state["scaler"], columns), values) - S[:, columns]
        yield _outputs(rest, sums + moves @ W[columns])


# For `varied`. ReLU, a single layer and weaker penalties cost the members more than their ambiguity repays.
VARIETY: dict[str, Any] = {
    "structure": {"hidden": [(16, 16), (32, 32), (64, 32), (24, 24, 24)], "activation": ["silu", "tanh"]},
    "training": {"learning_rate": [0.02, 0.04, 0.08], "regularization": [0.5, 1, 2, 4], "batch_size": [None, 64, 256]},
}
KINDS["mlp"] = Kind(
    mlp,
    fit,
    evaluate,
    NetworkState,
    tasks=tasks,
    eps=True,
    refusal=refusal,
    variety=VARIETY,
    tables=5,
    changed=changed,
)
