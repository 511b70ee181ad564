"""Lay a `Network` out as an ONNX graph.

Inputs: `words`, the tokens' embeddings as unpadded rows; `type_ids`, one a row; and `mask`, `[texts, places]`.
"""

from collections.abc import Mapping
from pathlib import Path

from onnx import TensorProto

from synapse_decisions.models.compiler.attention import Attention, Packing
from synapse_decisions.models.compiler.network import Layer, Linear, Network, Norm, side_by_side
from synapse_decisions.models.compiler.quantize import Activations, Recipe, int8_product
from synapse_decisions.models.compiler.writer import GRAPH_FILE, WEIGHTS_FILE, Writer


def write_float_graph(network: Network, folder: Path, *, tapped: bool = False) -> list[str]:
    """Write the fp32 graph, and name the layers' products. With `tapped`, their inputs are its outputs."""
    with (folder / WEIGHTS_FILE).open("wb") as weights:
        encoder = _Encoder(Writer(weights), network, None, {})
        result = encoder.result()
        encoder.save(folder / GRAPH_FILE, list(encoder.product_inputs.values()) if tapped else [result])
    return list(encoder.product_inputs)


def write_int8_graph(
    network: Network, folder: Path, recipe: Recipe, activations: Mapping[str, Activations]
) -> None:
    with (folder / WEIGHTS_FILE).open("wb") as weights:
        encoder = _Encoder(Writer(weights), network, recipe, activations)
        encoder.save(folder / GRAPH_FILE, [encoder.result()])


class _Encoder:
    def __init__(
        self, op: Writer, network: Network, recipe: Recipe | None, activations: Mapping[str, Activations]
    ) -> None:
        self.op = op
        self.network = network
        self.recipe = recipe
        self.activations = activations
        self.packing = Packing(op, op.input("mask", TensorProto.INT64, "texts", "places"))
        self.product_inputs: dict[str, str] = {}

    def save(self, path: Path, outputs: list[str]) -> None:
        self.op.save(path, outputs, {"word_tensor": self.network.word_tensor})

    def result(self) -> str:
        op, network, head = self.op, self.network, self.network.head
        x = self._embeddings()
        attention = self._attention(first_only=False)
        for number, layer in enumerate(network.layers[:-1] if head else network.layers):
            projected = self._product(f"{number}.qkv", x, side_by_side(layer.query, layer.key, layer.value))
            x = self._after_attention(number, layer, x, attention(layer, *attention.split(projected, 3)))
        if head is None:
            weights = op("Unsqueeze", self.packing.weights, [1])
            total = op("Squeeze", op("MatMul", weights, op("Gather", x, self.packing.rows)), [1])
            return op("LpNormalization", total)
        pooled = op(head.activation, self._float_product(self._last_layer(x), head.pooler))
        return self._float_product(pooled, head.classifier)

    def _embeddings(self) -> str:
        op, network = self.op, self.network
        x = op.input("words", TensorProto.FLOAT, "rows", network.width)
        type_ids = op.input("type_ids", TensorProto.INT64, "rows")
        if network.token_types is not None:
            # A model with a single type has no use for the second one that a pair's template may assign.
            single = len(network.token_types) == 1
            x = op("Add", x, network.token_types if single else op("Gather", network.token_types, type_ids))
        if network.positions is not None:
            x = op(
                "Add", x, op("Gather", network.positions, op("Mod", self.packing.places, self.packing.length))
            )
        return self._norm(x, network.embedding_norm)

    def _attention(self, *, first_only: bool) -> Attention:
        return Attention(
            self.op, self.network, self.packing, first_only=first_only, compact=self.recipe is not None
        )

    def _last_layer(self, x: str) -> str:
        """A classifier reads the first token alone, so the others are needed only as keys and values."""
        op, number, layer = self.op, len(self.network.layers) - 1, self.network.layers[-1]
        attention = self._attention(first_only=True)
        first = op("Gather", x, op("Gather", self.packing.rows, 0, axis=1))
        query = attention.split_first(self._product(f"{number}.query", first, layer.query))
        key, value = attention.split(
            self._product(f"{number}.qkv", x, side_by_side(layer.key, layer.value)), 2
        )
        return self._after_attention(number, layer, first, attention(layer, query, key, value))

    def _after_attention(self, number: int, layer: Layer, x: str, context: str) -> str:
        op = self.op
        # Add and LayerNormalization together are several times faster than the fused SkipLayerNormalization.
        x = self._norm(
            op("Add", x, self._product(f"{number}.output", context, layer.output)), layer.attention_norm
        )
        # FastGelu's tanh form is off by at most 0.0005, far below one int8 step.
        hidden = op("FastGelu" if self.recipe else "Gelu", self._product(f"{number}.up", x, layer.up))
        return self._norm(
            op("Add", x, self._product(f"{number}.down", hidden, layer.down)), layer.output_norm
        )

    def _product(self, name: str, x: str, linear: Linear) -> str:
        self.product_inputs[name] = x
        if self.recipe is None:
            return self._float_product(x, linear)
        return int8_product(self.op, x, linear, self.activations[name], self.recipe, name)

    def _float_product(self, x: str, linear: Linear) -> str:
        return self.op("Gemm", x, linear.weight.T, linear.bias, transB=1)

    def _norm(self, x: str, norm: Norm) -> str:
        return self.op("LayerNormalization", x, norm.weight, norm.bias, epsilon=norm.epsilon)
