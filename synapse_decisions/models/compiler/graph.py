"""Lay a `Network` out as an ONNX graph.

Its inputs are `words`, the tokens' embeddings as unpadded rows; `type_ids`, one a row; and `mask`, which is
`[texts, places]`.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from synapse_decisions.models.compiler import quantize
from synapse_decisions.models.compiler.attention import Attention, Packing, Rectangles
from synapse_decisions.models.compiler.network import Layer, Linear, Network, Norm, side_by_side
from synapse_decisions.models.compiler.positions import PositionTable, exact_table, low_rank_table
from synapse_decisions.models.compiler.tensors import Floats
from synapse_decisions.models.compiler.writer import GRAPH_FILE, WEIGHTS_FILE, Writer

Samples = Mapping[str, Sequence[NDArray[np.float16]]]
"""For each product of the fp32 graph, the rows that each sample text fed it."""


def write_float_graph(network: Network, folder: Path, *, tapped: bool = False) -> list[str]:
    """Write the fp32 graph, and name the layers' products. With `tapped`, their inputs are its outputs."""
    with (folder / WEIGHTS_FILE).open("wb") as weights:
        encoder = _Encoder(Writer(weights), network)
        result = encoder.result()
        encoder.save(folder, list(encoder.product_inputs.values()) if tapped else [result])
    return list(encoder.product_inputs)


def write_int8_graph(network: Network, folder: Path, recipe: quantize.Recipe, samples: Samples) -> None:
    with (folder / WEIGHTS_FILE).open("wb") as weights:
        encoder = _Int8Encoder(Writer(weights), network, recipe, samples)
        encoder.save(folder, [encoder.result()])


class _Encoder:
    def __init__(self, op: Writer, network: Network) -> None:
        self.op = op
        self.network = network
        self.packing = Packing(op, op.input("mask", TensorProto.INT64, "texts", "places"))
        self.product_inputs: dict[str, str] = {}

    def save(self, folder: Path, outputs: list[str]) -> None:
        self.op.save(folder / GRAPH_FILE, outputs, {"word_tensor": self.network.word_tensor})

    def result(self) -> str:
        op, network, head = self.op, self.network, self.network.head
        x = self._embeddings()
        attention = Attention(op, network, self.packing, first_only=False)
        for number, layer in enumerate(network.layers[:-1] if head else network.layers):
            projected = self.product(f"{number}.in", x, side_by_side(layer.query, layer.key, layer.value))
            x = self._finish_layer(number, x, attention, *attention.split(projected, 3))
        if head is None:
            weights = op("Unsqueeze", self.packing.weights, [1])
            total = op("Squeeze", op("MatMul", weights, op("Gather", x, self.packing.rows)), [1])
            return op("LpNormalization", total)
        pooled = op(head.activation, self._float_product(self._last_layer(x), head.pooler))
        return self._float_product(pooled, head.classifier)

    def _embeddings(self) -> str:
        op, network, packing = self.op, self.network, self.packing
        x = op.input("words", TensorProto.FLOAT, "rows", network.width)
        type_ids = op.input("type_ids", TensorProto.INT64, "rows")
        if (types := network.token_types) is not None:
            # A model with a single type has no use for the second one that a pair's template may assign.
            x = op("Add", x, types if len(types) == 1 else op("Gather", types, type_ids))
        if network.positions is not None:
            x = op("Add", x, op("Gather", network.positions, op("Mod", packing.places, packing.length)))
        return self._norm(x, network.embedding_norm)

    def _last_layer(self, x: str) -> str:
        """A classifier reads the first token alone, so the others are needed only as keys and values."""
        op, number, layer = self.op, len(self.network.layers) - 1, self.network.layers[-1]
        attention = Attention(op, self.network, self.packing, first_only=True)
        first = op("Gather", x, op("Gather", self.packing.rows, 0, axis=1))
        query = attention.split_first(self.product(f"{number}.query", first, layer.query))
        projected = self.product(f"{number}.in", x, side_by_side(layer.key, layer.value))
        return self._finish_layer(number, first, attention, query, *attention.split(projected, 2))

    def _finish_layer(
        self,
        number: int,
        x: str,
        attention: Attention,
        query: Rectangles | str,
        key: Rectangles,
        value: Rectangles,
    ) -> str:
        op, layer = self.op, self.network.layers[number]
        position_keys, position_queries = (
            None if table is None else self.position_table(number, table, source)
            for table, source in ((layer.position_keys, layer.query), (layer.position_queries, layer.key))
        )
        context = attention(query, key, value, position_keys, position_queries)
        attended = self.product(f"{number}.output", context, layer.output)
        # Add and LayerNormalization together are several times faster than SkipLayerNormalization.
        x = self._norm(op("Add", x, attended), layer.attention_norm)
        return self._norm(op("Add", x, self.feed_forward(number, x, layer)), layer.output_norm)

    def _float_product(self, x: str, linear: Linear) -> str:
        return self.op("Gemm", x, linear.weight.T, linear.bias, transB=1)

    def _norm(self, x: str, norm: Norm) -> str:
        return self.op("LayerNormalization", x, norm.weight, norm.bias, epsilon=norm.epsilon)

    def product(self, name: str, x: str, linear: Linear) -> str:
        self.product_inputs[name] = x
        return self._float_product(x, linear)

    def feed_forward(self, number: int, x: str, layer: Layer) -> str:
        hidden = self.op("Gelu", self.product(f"{number}.up", x, layer.up))
        return self.product(f"{number}.down", hidden, layer.down)

    def position_table(self, number: int, table: Floats, source: Linear) -> PositionTable:
        """`source` makes the vectors that are scored against the table."""
        return exact_table(table, self.network.heads)


class _Int8Encoder(_Encoder):
    def __init__(self, op: Writer, network: Network, recipe: quantize.Recipe, samples: Samples) -> None:
        super().__init__(op, network)
        self._recipe = recipe
        self._samples = samples

    def _seen(self, name: str) -> Floats:
        return np.concatenate(self._samples[name], dtype=np.float32)

    def product(self, name: str, x: str, linear: Linear) -> str:
        return quantize.int8_product(self.op, x, linear, self._seen(name), self._recipe)

    def feed_forward(self, number: int, x: str, layer: Layer) -> str:
        up, down, seen = quantize.order_neurons(
            layer.up, layer.down, self._seen(f"{number}.down"), self._recipe
        )
        # FastGelu's tanh form is off by at most 0.0005, a tenth of the finest int8 step.
        hidden = self.op("FastGelu", self.product(f"{number}.up", x, up))
        return quantize.int8_product_after_gelu(self.op, hidden, down, seen, self._recipe)

    def position_table(self, number: int, table: Floats, source: Linear) -> PositionTable:
        vectors = source(self._seen(f"{number}.in"))
        return low_rank_table(table, self.network.heads, vectors, self._recipe.position_error)
