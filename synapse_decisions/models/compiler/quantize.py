"""Outlier-aware int8 matrix products."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from synapse_decisions.models.compiler.checkpoint import Floats
from synapse_decisions.models.compiler.network import Linear
from synapse_decisions.models.compiler.writer import Writer

_GELU_MINIMUM = -0.17


class Recipe(Struct, frozen=True):
    """How many input channels of each kind of product stay in float."""

    float_channels: dict[str, int]
    alpha: float = 0.5
    zero: int = 16


RECIPES = {
    "int8": Recipe({"qkv": 15, "query": 15, "output": 7, "up": 15, "down": 31}),
    "int8-mixed": Recipe({"qkv": 63, "query": 63, "output": 31, "up": 63, "down": 255}),
}


class Activations:
    """Running statistics, by channel, of one product's input."""

    def __init__(self, first: Floats) -> None:
        self.count = 0
        self.sum = np.zeros(first.shape[1])
        self.squares = np.zeros(first.shape[1])
        self.low, self.high = first.min(axis=0), first.max(axis=0)

    def add(self, rows: Floats) -> None:
        self.count += len(rows)
        self.sum += rows.sum(axis=0)
        self.squares += np.square(rows).sum(axis=0)
        self.low, self.high = np.minimum(self.low, rows.min(axis=0)), np.maximum(self.high, rows.max(axis=0))


def quantize_columns(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    neighbours = np.abs(weight[:-1:2] + weight[1::2]).max(axis=0)
    step = np.maximum(np.maximum(np.abs(weight).max(axis=0), neighbours), 1e-20) / np.float32(127)
    return np.rint(weight / step).astype(np.int8), step


def int8_product(op: Writer, x: str, linear: Linear, seen: Activations, recipe: Recipe, name: str) -> str:
    kind = name.partition(".")[2]
    after_gelu = kind == "down"
    mean = seen.sum / seen.count
    centre = np.zeros_like(mean) if after_gelu else mean
    peak = np.maximum(seen.high - centre, centre - seen.low)
    importance = np.sqrt(np.square(linear.weight).mean(axis=1)) + 1e-12
    peak = np.maximum(peak, np.median(peak)) + 1e-12
    outliers = np.sort(np.argsort(-peak * importance)[: min(recipe.float_channels[kind], len(peak) // 4)])
    divisor = (peak / importance) ** recipe.alpha
    divisor = np.maximum(divisor / np.median(divisor), 1 if after_gelu else 0).astype(np.float32)
    factor = 1 / divisor
    factor[outliers] = divisor[outliers] = 0
    integers, steps = quantize_columns(linear.weight * divisor[:, None])
    kept = mean.copy()
    kept[outliers] = 0
    bias = (
        linear.bias
        + kept.astype(np.float32) @ linear.weight
        - ((mean - centre) * factor).astype(np.float32) @ integers * steps
    )

    zero = recipe.zero if after_gelu else 128
    levelled = op("Mul", x if after_gelu else op("Sub", x, centre.astype(np.float32)), factor)
    top = op("ReduceMax", levelled if after_gelu else op("Abs", levelled), [1])
    floor = -_GELU_MINIMUM / zero if after_gelu else 1e-20
    step = op("Max", op("Mul", top, np.float32(1 / (255 - zero))), np.float32(floor))
    flat = op("Reshape", step, [-1])
    zeros = op("Expand", np.uint8(zero), op("Shape", flat))
    quantized = op("QuantizeLinear", levelled, flat, zeros, axis=0)
    product = op("MatMulIntegerToFloat", quantized, integers, np.float32(1), steps, np.uint8(zero))
    side = op("Pad", op("Gather", x, outliers, axis=1), [0, 0, 0, 1], np.float32(1))
    return op("Gemm", side, np.vstack([linear.weight[outliers], bias]), op("Mul", product, step))
