"""Outlier-aware int8 matrix products.

Each row of the input gets its own step at run time, so an answer cannot depend on its batch.
"""

import numpy as np
from msgspec import Struct

from synapse_decisions.models.compiler.levelling import Mixer, channel_sizes, importance
from synapse_decisions.models.compiler.network import Linear
from synapse_decisions.models.compiler.rounding import round_weights
from synapse_decisions.models.compiler.tensors import Floats
from synapse_decisions.models.compiler.writer import Writer

_ZERO = np.uint8(128)
_NEURONS_AT_ONCE = 1536


class Quantization(Struct, frozen=True):
    mixed_channels: int
    """Over how many channels an outlier is spread."""
    float_neurons: int
    """How many neurons of each feed-forward block have outliers too large to spread, and stay in float."""
    max_pair_sum: int
    """See `round_weights`."""
    position_error: float
    """How far relative-position scores may be off, as a root mean square."""


RECIPES = {
    "int8": Quantization(mixed_channels=16, float_neurons=16, max_pair_sum=140, position_error=0.015),
    "int8-mixed": Quantization(mixed_channels=64, float_neurons=128, max_pair_sum=127, position_error=0.003),
}
"""The recipes are in order of speed, fastest first."""


class Int8Rows:
    """A levelled input, quantised once for any number of products. `samples` are rows like its own."""

    def __init__(self, op: Writer, x: str, samples: Floats, recipe: Quantization) -> None:
        self._op = op
        self._samples = samples
        self._recipe = recipe
        peak = op("Max", op("ReduceMax", x, [1]), op("Neg", op("ReduceMin", x, [1])), np.float32(1e-18))
        self._step = op("Mul", peak, np.float32(1 / 127))
        zeros = op("Expand", _ZERO, op("Shape", x, end=1))
        self._integers = op("QuantizeLinear", x, op("Reshape", self._step, [-1]), zeros, axis=0)

    def times(self, linear: Linear, cuts: list[int]) -> list[tuple[str, Floats]]:
        """For each group of columns between the cuts, the product and the bias that it still lacks."""
        integers, steps = round_weights(linear.weight, self._samples, max_pair_sum=self._recipe.max_pair_sum)
        mean = self._samples.mean(axis=0)
        bias = linear(mean) - mean @ integers * steps
        parts = zip(*(np.split(each, cuts, axis=-1) for each in (integers, steps, bias)), strict=True)
        # The operator would multiply a bias of its own by the rows' steps.
        return [
            (self._op("MatMulIntegerToFloat", self._integers, weight, self._step, step, _ZERO), lacking)
            for weight, step, lacking in parts
        ]


def order_neurons(
    up: Linear, down: Linear, hidden: Floats, recipe: Quantization
) -> tuple[Linear, Linear, Floats, list[int]]:
    """Reorder a feed-forward block, which changes no result, and say where to cut it.

    The neurons that would be least accurate as integers go before the first cut. The others keep their order:
    those with large and small values mix best side by side.
    """
    error = channel_sizes(hidden) * np.sqrt(importance(down.weight))
    floats = min(recipe.float_neurons, len(error) // 4)
    by_error = np.argsort(-error)
    order = np.concatenate([by_error[:floats], np.sort(by_error[floats:])])
    return (
        Linear(up.weight[:, order], up.bias[order]),
        Linear(down.weight[order], down.bias),
        hidden[:, order],
        [floats, *range(_NEURONS_AT_ONCE, len(order), _NEURONS_AT_ONCE)],
    )


def product_of_neurons(
    op: Writer, blocks: list[str], linear: Linear, samples: Floats, cuts: list[int], recipe: Quantization
) -> str:
    """`linear` of the neurons, in the blocks that `order_neurons` gave. Each block gets its own steps."""
    (floats, float_weight, _), *others = zip(
        blocks, np.split(linear.weight, cuts), np.split(samples, cuts, axis=1), strict=True
    )
    total, bias = "", linear.bias
    for block, weight, seen in others:
        mixer = Mixer(len(weight), recipe.mixed_channels)
        rows = Int8Rows(op, mixer.write(op, block), mixer(seen), recipe)
        [(product, bias)] = rows.times(Linear(mixer(weight.T).T, bias), [])
        total = op("Add", total, product) if total else product
    # The bias is the weight of a column of ones, so that the total takes only one pass.
    return op("Gemm", op("Pad", floats, [0, 0, 0, 1], np.float32(1)), np.vstack([float_weight, bias]), total)
