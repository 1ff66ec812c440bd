"""A three-layer sigmoid perceptron, with all its weights and biases in one vector."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import log_expit, softmax
from sklearn.base import BaseEstimator
from sklearn.utils.metaestimators import available_if

from psoengine.models.arrays import Array

_ACTIVATIONS_AT_ONCE = 2**17  # stays in the processor's cache


@dataclass(frozen=True)
class Layers:
    """The vector holds each hidden unit's input weights, the hidden biases, then the same for the outputs.

    Two classes share one output, and more have one each. With no classes the one output is linear.
    """

    inputs: int
    hidden: int
    classes: int

    @property
    def outputs(self) -> int:
        return self.classes if self.classes > 2 else 1

    @property
    def size(self) -> int:
        return (self.inputs + 1) * self.hidden + (self.hidden + 1) * self.outputs

    def goals(self, y: Array) -> Array:
        """What the outputs should be, as (output, row), for class codes or numbers."""
        return (y == np.arange(self.classes)[:, None] if self.classes > 2 else y[None]).astype(float)

    def signals(self, weights: Array, inputs: Array) -> Array:
        """What reaches the outputs of many networks, as (network, output, row)."""
        count = len(weights)
        ends = np.cumsum([self.inputs * self.hidden, self.hidden, self.hidden * self.outputs])
        first, first_bias, second, second_bias = np.split(weights, ends, axis=1)
        hidden = (first.reshape(-1, self.inputs) @ inputs.T).reshape(count, self.hidden, -1)
        hidden += first_bias[:, :, None]
        signals: Array = second.reshape(count, self.outputs, self.hidden) @ _sigmoid(hidden)
        signals += second_bias[:, :, None]
        return signals

    def squared_errors(self, weights: Array, inputs: Array, goals: Array) -> Array:
        """Each network's mean over rows and outputs."""
        totals = np.zeros(len(weights))
        width = max(self.hidden, self.outputs)
        rows = min(len(inputs), max(_ACTIVATIONS_AT_ONCE // width, 1))
        networks = max(_ACTIVATIONS_AT_ONCE // (width * rows), 1)
        for start in range(0, len(inputs), rows):
            block = inputs[start : start + rows].astype(float)
            for first in range(0, len(weights), networks):
                signals = self.signals(weights[first : first + networks], block)
                errors = (_sigmoid(signals) if self.classes else signals) - goals[:, start : start + rows]
                totals[first : first + networks] += np.einsum("nor,nor->n", errors, errors)
        return totals / goals.size


def _sigmoid(signals: Array) -> Array:
    """In place, by way of tanh, which cannot overflow and which numpy vectorises."""
    signals *= 0.5
    np.tanh(signals, out=signals)
    signals += 1
    signals *= 0.5
    return signals


class Perceptron(BaseEstimator):  # type: ignore[misc]
    """The trained network as an estimator, for class codes or a standardised target."""

    def __init__(self, layers: Layers, weights: Array) -> None:
        self.layers = layers
        self.weights = weights

    def fit(self, inputs: Array, y: Any) -> Self:
        """The swarm has done the fitting."""
        return self

    def predict(self, inputs: Array) -> Array:
        signals = self._signals(inputs)
        return np.asarray(signals.argmax(axis=1)) if self.layers.classes else signals[:, 0]

    @available_if(lambda self: self.layers.classes > 0)  # type: ignore[untyped-decorator]
    def predict_proba(self, inputs: Array) -> Array:
        """The outputs, scaled to sum to 1."""
        return np.asarray(softmax(log_expit(self._signals(inputs)), axis=1))

    def _signals(self, inputs: Array) -> Array:
        signals = self.layers.signals(self.weights[None], inputs)[0].T
        return np.hstack([-signals, signals]) if self.layers.classes == 2 else signals
