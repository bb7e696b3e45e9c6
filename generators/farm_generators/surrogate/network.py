"""A small recurrent network, which maps a sequence of inputs to a sequence of outputs.

Arrays have the axes step, sequence and channel.
"""

from typing import NamedTuple

import numpy as np

from farm_generators.surrogate.shapes import Floats

_HIDDEN = 40
# The share of each state that fades in a step: some states follow a swerve, and some a slow drift.
_FADING = np.geomspace(0.01, 0.5, 16).round(4)
_GAIN = (_FADING**0.75).round(4)
_MAX_OUTPUT = 10.0  # Beyond what it was trained on, such as a car far off the road, the states may run away.
_OUTLIER = 0.3  # Larger errors pull no harder.
_MAX_GRADIENT = 0.3
_DECAY = 0.1
_ROWS = 256  # In one matrix product
_GRID = 2.0**16


class _Weights(NamedTuple):
    input_to_hidden: Floats
    state_to_hidden: Floats
    hidden_to_state: Floats
    input_to_output: Floats
    hidden_to_output: Floats
    state_to_output: Floats


class Network:
    """At each step a layer of rectifiers reads the inputs and the fading states, and adds to those states."""

    def __init__(self, inputs: int, outputs: int, rng: np.random.Generator) -> None:
        states = len(_FADING)
        self._weights = _Weights(
            rng.normal(0, inputs**-0.5, (inputs, _HIDDEN)),
            rng.normal(0, 0.3 * states**-0.5, (states, _HIDDEN)),
            rng.normal(0, _HIDDEN**-0.5, (_HIDDEN, states)),
            *(np.zeros((size, outputs)) for size in (inputs, _HIDDEN, states)),
        )
        self._moments = [np.zeros((2, *weights.shape)) for weights in self._weights]
        self._updates = 0

    def predict(self, inputs: Floats) -> Floats:
        """The outputs at every step."""
        return self._forward(inputs)[2].clip(-_MAX_OUTPUT, _MAX_OUTPUT)

    def train(self, inputs: Floats, targets: Floats, importance: Floats, rate: float) -> None:
        """One update by Adam, which lowers the errors weighted by `importance`."""
        gradients = self._gradients(inputs, targets, importance)
        norm = max(np.sqrt(sum((gradient**2).sum() for gradient in gradients)), _MAX_GRADIENT)
        self._updates += 1
        for weights, (mean, square), exact in zip(self._weights, self._moments, gradients, strict=True):
            # Training magnifies the last bits, in which processors differ. Rounded, they all learn the same.
            gradient = np.rint(exact * (_GRID / norm)) / _GRID
            mean += max(0.1, 1 / self._updates) * (gradient - mean)
            square += max(0.01, 1 / self._updates) * (gradient * gradient - square)
            weights -= rate * (mean / (np.sqrt(square) + 1e-5) + _DECAY * weights)

    def _forward(self, inputs: Floats) -> tuple[Floats, Floats, Floats]:
        """The hidden layer, the states before each step and after the last, and the outputs."""
        weights = self._weights
        hidden = inputs @ weights.input_to_hidden
        states = np.zeros((len(inputs) + 1, inputs.shape[1], len(_FADING)))
        to_hidden, to_state = weights.state_to_hidden, weights.hidden_to_state * _GAIN
        # Most of apex's time goes into this loop, and NumPy is quickest where it needn't broadcast.
        kept, zeros = np.tile(1 - _FADING, (inputs.shape[1], 1)), np.zeros_like(hidden[0])
        for layer, before, after in zip(hidden, states, states[1:], strict=False):
            layer += before.dot(to_hidden)
            np.maximum(layer, zeros, out=layer)
            layer.dot(to_state, out=after)
            after += before * kept
        outputs = inputs @ weights.input_to_output + hidden @ weights.hidden_to_output
        return hidden, states, outputs + states[1:] @ weights.state_to_output

    def _gradients(self, inputs: Floats, targets: Floats, importance: Floats) -> _Weights:
        """Backpropagation through time."""
        weights = self._weights
        hidden, states, outputs = self._forward(inputs)
        by_output = (outputs - targets).clip(-_OUTLIER, _OUTLIER) * importance
        by_state = by_output @ weights.state_to_output.T.copy()
        by_hidden = by_output @ weights.hidden_to_output.T.copy()
        from_state, from_hidden = (weights.hidden_to_state * _GAIN).T.copy(), weights.state_to_hidden.T.copy()
        kept, actives = np.tile(1 - _FADING, (inputs.shape[1], 1)), (hidden > 0).astype(np.float64)
        later = np.zeros_like(kept)
        for state, layer, active in zip(by_state[::-1], by_hidden[::-1], actives[::-1], strict=True):
            state += later
            layer += state.dot(from_state)
            layer *= active
            layer.dot(from_hidden, out=later)
            later += state * kept
        return _Weights(
            _summed_products(inputs, by_hidden),
            _summed_products(states[:-1], by_hidden),
            _summed_products(hidden, by_state) * _GAIN,
            *(_summed_products(source, by_output) for source in (inputs, hidden, states[1:])),
        )


def _summed_products(left: Floats, right: Floats) -> Floats:
    left, right = left.reshape(-1, left.shape[2]), right.reshape(-1, right.shape[2])
    parts = range(0, len(left), _ROWS)
    return np.sum([left[first : first + _ROWS].T @ right[first : first + _ROWS] for first in parts], axis=0)
