"""One description of every supported encoder, free of each architecture's tensor names."""

from typing import Literal

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from synapse_decisions.models.compiler.tensors import Floats


class Linear(Struct, frozen=True):
    """`x @ weight + bias`."""

    weight: Floats
    bias: Floats

    def __call__(self, x: Floats) -> Floats:
        return x @ self.weight + self.bias

    def scaled(self, factor: float) -> "Linear":
        return Linear(self.weight * np.float32(factor), self.bias * np.float32(factor))


def side_by_side(*parts: Linear) -> Linear:
    return Linear(np.hstack([part.weight for part in parts]), np.hstack([part.bias for part in parts]))


class Norm(Struct, frozen=True):
    weight: Floats
    bias: Floats
    epsilon: float

    def __call__(self, x: Floats) -> Floats:
        spread = np.sqrt(x.var(axis=-1, keepdims=True) + np.float32(self.epsilon))
        normed: Floats = (x - x.mean(axis=-1, keepdims=True)) / spread * self.weight + self.bias
        return normed


class Layer(Struct, frozen=True):
    """A post-norm transformer layer. `query` and `position_queries` already carry the attention scale."""

    query: Linear
    key: Linear
    value: Linear
    output: Linear
    attention_norm: Norm
    up: Linear
    down: Linear
    output_norm: Norm
    # DeBERTa's relative-position embeddings, projected for this layer: one row a bucket.
    position_keys: Floats | None
    position_queries: Floats | None


class OutputHead(Struct, frozen=True):
    pooler: Linear
    activation: Literal["Tanh", "Gelu"]
    classifier: Linear


class Network(Struct, frozen=True):
    width: int
    heads: int
    # The word table stays in model.safetensors; this is its name there.
    word_tensor: str
    positions: Floats | None
    token_types: Floats | None
    embedding_norm: Norm
    layers: list[Layer]
    # The bucket of each distance (query minus key), with distance 0 in the middle.
    buckets: NDArray[np.int64] | None
    # None for a sentence encoder.
    head: OutputHead | None
