"""scikit-learn's Adam loop for perceptrons, with the same arithmetic and far less overhead.

On tables, most of a stock fit goes to checks, allocations and per-layer Python in every batch. Here all
weights share one buffer, so Adam is a dozen array operations a batch. The operations, their order and the
random draws are scikit-learn's, so the fitted estimator is the one that its own `fit` gives.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.neural_network import MLPClassifier, MLPRegressor

from psoengine.models.arrays import Array
from psoengine.models.racing import Watch


def is_perceptron(estimator: object) -> bool:
    return type(estimator) in (MLPClassifier, MLPRegressor)


@contextmanager
def quick_adam(network: Any, watch: Watch | None = None) -> Iterator[None]:
    """Within this, `network.fit` takes the quick loop wherever that gives the same result."""
    stock = network._fit_stochastic

    def fit_stochastic(inputs: Any, y: Array, sample_weight: Any, *rest: Any) -> None:
        plain = not (network.early_stopping or network.warm_start or network.verbose) and network.shuffle
        dense = isinstance(inputs, np.ndarray) and np.result_type(inputs, y) == inputs.dtype
        if (
            plain
            and dense
            and sample_weight is None
            and network.solver == "adam"
            and network.loss != "poisson"
        ):
            _train(network, inputs, y.astype(inputs.dtype), watch)
        else:
            stock(inputs, y, sample_weight, *rest)

    network._fit_stochastic = fit_stochastic
    try:
        yield
    finally:
        del network._fit_stochastic


def _train(network: Any, inputs: Array, y: Array, watch: Watch | None) -> None:
    count, depth = len(inputs), len(network.coefs_)
    batch = min(200 if network.batch_size == "auto" else network.batch_size, count)
    arrays = network.coefs_ + network.intercepts_
    weights = np.concatenate([array.ravel() for array in arrays])
    gradient, penalty = np.empty_like(weights), np.zeros_like(weights)
    views, slopes = _views(weights, arrays), _views(gradient, arrays)
    network.coefs_, network.intercepts_ = views[:depth], views[depth:]
    penalised = sum(array.size for array in network.coefs_)  # the intercepts are not
    coefs, decay = weights[:penalised], penalty[:penalised]
    adam = _Adam(network, weights)
    order, outputs = np.arange(count), np.empty_like(y)

    network.n_iter_ = 0
    while network.n_iter_ < network.max_iter and network._no_improvement_count <= network.n_iter_no_change:
        order = order[network._random_state.permutation(count)]
        targets, squares = y.take(order, axis=0), 0.0
        for start in range(0, count, batch):
            rows = slice(start, start + batch)
            layers = _forward(network, inputs.take(order[rows], axis=0))
            outputs[rows] = layers[-1]
            squares += float(coefs.dot(coefs))
            _backward(network, layers, layers[-1] - targets[rows], slopes)
            np.multiply(coefs, network.alpha, out=decay)
            gradient += penalty
            gradient /= len(layers[0])
            adam.step(gradient)
        network.n_iter_ += 1
        network.t_ += count
        network.loss_ = (_total_loss(network, targets, outputs) + 0.5 * network.alpha * squares) / count
        network.loss_curve_.append(network.loss_)
        stalled = network.loss_ > network.best_loss_ - network.tol
        network._no_improvement_count = network._no_improvement_count + 1 if stalled else 0
        network.best_loss_ = min(network.best_loss_, network.loss_)
        if watch:
            watch(network.n_iter_, network.max_iter)


def _views(buffer: Array, like: list[Array]) -> list[Array]:
    pieces = np.split(buffer, np.cumsum([array.size for array in like])[:-1])
    return [piece.reshape(array.shape) for piece, array in zip(pieces, like, strict=True)]


def _forward(network: Any, inputs: Array) -> list[Array]:
    layers = [inputs]
    for coef, intercept in zip(network.coefs_, network.intercepts_, strict=True):
        layer = layers[-1] @ coef
        layer += intercept
        activation = network.activation if len(layers) < len(network.coefs_) else network.out_activation_
        if activation == "relu":
            # Against an array, numpy takes a vectorised loop; against a scalar it does not.
            np.maximum(layer, np.zeros(layer.shape, layer.dtype), out=layer)
        elif activation == "tanh":
            np.tanh(layer, out=layer)
        elif activation == "logistic":
            expit(layer, out=layer)
        elif activation == "softmax":
            layer -= layer.max(axis=1, keepdims=True)
            np.exp(layer, out=layer)
            layer /= layer.sum(axis=1, keepdims=True)
        layers.append(layer)
    return layers


def _backward(network: Any, layers: list[Array], delta: Array, slopes: list[Array]) -> None:
    """Write the summed gradient of each layer's coefficients, then of its intercepts, into `slopes`."""
    depth = len(network.coefs_)
    for index in reversed(range(depth)):
        below, coef = layers[index], network.coefs_[index]
        np.matmul(below.T, delta, out=slopes[index])
        np.add.reduce(delta, axis=0, out=slopes[depth + index])
        if index == 0:
            return
        delta = delta.dot(coef.T) if coef.shape[1] == 1 else delta @ coef.T
        if network.activation == "relu":
            delta *= below > 0
        elif network.activation == "tanh":
            delta *= 1 - below * below
        elif network.activation == "logistic":
            delta *= below
            delta *= 1 - below


def _total_loss(network: Any, targets: Array, outputs: Array) -> float:
    if network.out_activation_ == "identity":
        return 0.5 * float(np.square(targets - outputs).sum(dtype=float)) / int(targets.shape[1])
    least = np.finfo(outputs.dtype).eps
    outputs = outputs.clip(least, 1 - least)
    if network.out_activation_ == "logistic":
        return -float(np.log(np.where(targets, outputs, 1 - outputs)).sum(dtype=float))
    return -float(np.log(outputs[targets > 0]).sum(dtype=float))


class _Adam:
    """Kingma and Ba (2015), algorithm 1, with the bias corrections folded into the step size."""

    def __init__(self, network: Any, weights: Array) -> None:
        self.network, self.weights, self.steps = network, weights, 0
        self.mean, self.square, self.scratch = (np.zeros_like(weights) for _ in range(3))
        self.update = np.empty(len(weights))  # scikit-learn takes this step in double precision

    def step(self, gradient: Array) -> None:
        first, second, scratch = self.network.beta_1, self.network.beta_2, self.scratch
        self.steps += 1
        self.mean *= first
        self.mean += np.multiply(gradient, 1 - first, out=scratch)
        np.square(gradient, out=scratch)
        scratch *= 1 - second
        self.square *= second
        self.square += scratch
        rate = self.network.learning_rate_init * np.sqrt(1 - second**self.steps) / (1 - first**self.steps)
        np.sqrt(self.square, out=scratch)
        scratch += self.network.epsilon
        np.multiply(self.mean, -rate, out=self.update)
        self.update /= scratch
        self.weights += self.update
