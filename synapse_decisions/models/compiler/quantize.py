"""Outlier-aware int8 matrix products.

Each row of the input gets its own step at run time, so an answer cannot depend on its batch. The few channels
that would stretch that step stay in float.
"""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from synapse_decisions.models.compiler.network import Linear
from synapse_decisions.models.compiler.rounding import round_weights
from synapse_decisions.models.compiler.tensors import Floats
from synapse_decisions.models.compiler.writer import Writer

_GELU_DEPTH = 0.17
"""GELU never goes further below zero."""
_GELU_ZERO = 36
"""The integer that stands for 0 in GELU's output."""
_GELU_BLOCK = 768


class Recipe(Struct, frozen=True):
    float_channels: int
    """How many input channels of each product stay in float."""
    max_pair_sum: int
    """See `round_weights`."""
    position_error: float
    """How far relative-position scores may be off, as a root mean square."""


RECIPES = {
    "int8": Recipe(float_channels=16, max_pair_sum=160, position_error=0.01),
    "int8-mixed": Recipe(float_channels=128, max_pair_sum=127, position_error=0.003),
}
"""Fastest first."""


def _outliers(samples: Floats, weight: Floats, recipe: Recipe) -> tuple[NDArray[np.intp], Floats]:
    """The channels that would do most harm as integers, and the size of every channel."""
    size = np.sqrt(np.abs(samples).max(axis=0) * np.sqrt(np.square(samples).mean(axis=0)))
    harm = size * np.sqrt(_importance(weight))
    return np.argsort(-harm)[: min(recipe.float_channels, len(harm) // 4)], size


def _importance(weight: Floats) -> Floats:
    return np.asarray(np.sqrt(np.square(weight).mean(axis=1)) + np.float32(1e-12))


def int8_product(op: Writer, x: str, linear: Linear, samples: Floats, recipe: Recipe) -> str:
    """`linear(x)`, for an input whose channels each keep to a range of their own."""
    mean = samples.mean(axis=0)
    centred = samples - mean
    outliers, size = _outliers(centred, linear.weight, recipe)
    # Share the unevenness of the other channels equally between the input and the weights.
    divisor = np.sqrt((np.maximum(size, np.median(size)) + np.float32(1e-12)) / _importance(linear.weight))
    factor = 1 / divisor
    factor[outliers] = divisor[outliers] = mean[outliers] = 0
    integers, steps = round_weights(
        linear.weight * divisor[:, None], centred * factor, max_pair_sum=recipe.max_pair_sum
    )

    levelled = op("Mul", op("Sub", x, mean), factor)
    rows = op("Shape", x, end=1)
    step = _row_step(op, op("Abs", levelled), levels=127, floor=1e-20)
    product = _integer_product(op, levelled, step, op("Expand", np.uint8(128), rows), 128, integers, steps)
    # GatherElements is many times faster than a Gather of single columns.
    columns = op("Expand", outliers[None], op("Concat", rows, [1], axis=0))
    side = op("GatherElements", x, columns, axis=1)
    return _add_floats(op, product, side, Linear(linear.weight[outliers], linear(mean)))


def order_neurons(up: Linear, down: Linear, hidden: Floats, recipe: Recipe) -> tuple[Linear, Linear, Floats]:
    """Reorder a feed-forward block, which changes no result: outliers first, then from loud to quiet."""
    outliers, _ = _outliers(hidden, down.weight, recipe)
    loudness = np.square(hidden).mean(axis=0)
    loudness[outliers] = np.inf
    order = np.argsort(-loudness)
    return (
        Linear(up.weight[:, order], up.bias[order]),
        Linear(down.weight[order], down.bias),
        hidden[:, order],
    )


def int8_product_after_gelu(op: Writer, x: str, linear: Linear, samples: Floats, recipe: Recipe) -> str:
    """`linear(x)`, for neurons in the order of `order_neurons`.

    Most are near zero and a few are large, so each block of them gets its own step.
    """
    width = len(linear.weight)
    floats = min(recipe.float_channels, width // 4)
    bounds = [0, floats, *range(_GELU_BLOCK, width, _GELU_BLOCK), width]
    side, *parts = op.split(x, np.diff(bounds).tolist())
    zeros = op("Expand", np.uint8(_GELU_ZERO), op("Shape", x, end=1))
    levels, floor = 255 - _GELU_ZERO, _GELU_DEPTH / _GELU_ZERO
    bias, total = linear.bias, None
    for part, start, end in zip(parts, bounds[1:-1], bounds[2:], strict=True):
        weight, seen = linear.weight[start:end], samples[:, start:end]
        # Small inputs leave the 16-bit sums more room.
        integers, steps = round_weights(weight, seen, max_pair_sum=2 * recipe.max_pair_sum - 127)
        # Rounding sends the many tiny negative values to zero, an error that does not average out.
        seen_step = np.maximum(seen.max(axis=1, keepdims=True) / levels, floor)
        rounded = np.rint(seen / seen_step) * seen_step
        bias = bias + seen.mean(axis=0) @ weight - rounded.mean(axis=0) @ integers * steps
        step = _row_step(op, part, levels=levels, floor=floor)
        product = _integer_product(op, part, step, zeros, _GELU_ZERO, integers, steps)
        total = op("Add", total, product) if total else product
    assert total
    return _add_floats(op, total, side, Linear(linear.weight[:floats], bias))


def _row_step(op: Writer, sizes: str, *, levels: int, floor: float) -> str:
    return op("Max", op("Mul", op("ReduceMax", sizes, [1]), np.float32(1 / levels)), np.float32(floor))


def _integer_product(
    op: Writer, x: str, step: str, zeros: str, zero: int, integers: NDArray[np.int8], steps: Floats
) -> str:
    quantized = op("QuantizeLinear", x, op("Reshape", step, [-1]), zeros, axis=0)
    # The operator broadcasts a column of steps over its result in place, which saves a Mul.
    return op("MatMulIntegerToFloat", quantized, integers, step, steps, np.uint8(zero))


def _add_floats(op: Writer, total: str, side: str, linear: Linear) -> str:
    """`total + linear(side)` in one pass over `total`: the bias rides on a column of ones."""
    with_ones = op("Pad", side, [0, 0, 0, 1], np.float32(1))
    return op("Gemm", with_ones, np.vstack([linear.weight, linear.bias]), total)
