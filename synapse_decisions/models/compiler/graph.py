"""Lay a `Network` out as an ONNX graph.

Its inputs are `words`, the embeddings of the batch's distinct tokens; `word_rows` and `type_ids`, with one
entry for each token of each text; and `mask`, which is `[texts, places]`. A classifier's outputs are its
logits, each text's first token after the last layer, and every token before that layer.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from onnx import TensorProto

from synapse_decisions.models.compiler import quantize
from synapse_decisions.models.compiler.attention import Attention, Tables
from synapse_decisions.models.compiler.levelling import Mixer, fit_levelling
from synapse_decisions.models.compiler.network import Layer, Linear, Network, Norm, side_by_side
from synapse_decisions.models.compiler.packing import Packing
from synapse_decisions.models.compiler.positions import PositionTable, exact_table, low_rank_table
from synapse_decisions.models.compiler.tensors import Floats
from synapse_decisions.models.compiler.writer import GRAPH_FILE, WEIGHTS_FILE, Writer

Samples = Mapping[str, Sequence[NDArray[np.float16]]]
"""For each product of the fp32 graph, the rows that each sample text fed it."""


def write_float_graph(network: Network, folder: Path, *, tapped: bool = False) -> list[str]:
    """Write the fp32 graph, and name the layers' products. With `tapped`, their inputs are its outputs."""
    with (folder / WEIGHTS_FILE).open("wb") as weights:
        encoder = _Encoder(Writer(weights), network)
        results = encoder.results()
        encoder.save(folder, list(encoder.product_inputs.values()) if tapped else results)
    return list(encoder.product_inputs)


def write_int8_graph(network: Network, folder: Path, recipe: quantize.Quantization, samples: Samples) -> None:
    with (folder / WEIGHTS_FILE).open("wb") as weights:
        encoder = _Int8Encoder(Writer(weights), network, recipe, samples)
        encoder.save(folder, encoder.results())


def _fast_gelu(x: Floats) -> Floats:
    return np.asarray(x / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * x * (1 + 0.044715 * x * x))))


class _Encoder:
    def __init__(self, op: Writer, network: Network) -> None:
        self.op = op
        self.network = network
        self.packing = Packing(op, op.input("mask", TensorProto.INT64, "texts", "places"))
        self.product_inputs: dict[str, str] = {}

    def save(self, folder: Path, outputs: list[str]) -> None:
        self.op.save(folder / GRAPH_FILE, outputs, {"word_tensor": self.network.word_tensor})

    def results(self) -> list[str]:
        op, network, head = self.op, self.network, self.network.head
        distinct, copies = self._embeddings()
        x = op("Gather", distinct, copies) if copies else distinct
        attention = Attention(op, network, self.packing)
        for number, layer in enumerate(network.layers[:-1] if head else network.layers):
            linear = side_by_side(layer.query, layer.key, layer.value)
            if copies and number == 0:
                projected = op("Gather", self.product("0.in", distinct, linear), copies)
            else:
                projected = self.product(f"{number}.in", x, linear)
            x = self._finish_layer(number, x, attention.from_all(projected, self._tables(number)))
        if head is None:
            weights = op("Unsqueeze", self.packing.weights, [1])
            total = op("Squeeze", op("MatMul", weights, op("Gather", x, self.packing.rows)), [1])
            return [op("LpNormalization", total)]
        first = self._last_layer(x, attention)
        pooled = op(head.activation, self._float_product(first, head.pooler))
        return [self._float_product(pooled, head.classifier), first, x]

    def _embeddings(self) -> tuple[str, str | None]:
        """The embedded rows and, if a word's row is the same in every place, each token's index into them."""
        op, network, packing = self.op, self.network, self.packing
        x = op.input("words", TensorProto.FLOAT, "words", network.width)
        word_rows = op.input("word_rows", TensorProto.INT64, "rows")
        type_ids = op.input("type_ids", TensorProto.INT64, "rows")
        if network.token_types is None and network.positions is None:
            return self._norm(x, network.embedding_norm), word_rows
        x = op("Gather", x, word_rows)
        if (types := network.token_types) is not None:
            # A model with a single type has no use for the second one that a pair's template may assign.
            x = op("Add", x, types if len(types) == 1 else op("Gather", types, type_ids))
        if network.positions is not None:
            x = op("Add", x, op("Gather", network.positions, op("Mod", packing.places, packing.length)))
        return self._norm(x, network.embedding_norm), None

    def _last_layer(self, x: str, attention: Attention) -> str:
        """A classifier reads the first token alone, so the others are needed only as keys and values."""
        op, number, layer = self.op, len(self.network.layers) - 1, self.network.layers[-1]
        first = op("Gather", x, op("Gather", self.packing.rows, 0, axis=1))
        queries = self.product(f"{number}.query", first, layer.query)
        projected = self.product(f"{number}.in", x, side_by_side(layer.key, layer.value))
        return self._finish_layer(
            number, first, attention.from_first(queries, projected, self._tables(number))
        )

    def _tables(self, number: int) -> Tables:
        layer = self.network.layers[number]
        for_queries, for_keys = (
            None if table is None else self.position_table(number, table, source)
            for table, source in ((layer.position_keys, layer.query), (layer.position_queries, layer.key))
        )
        return for_queries, for_keys

    def _finish_layer(self, number: int, x: str, context: str) -> str:
        op, layer = self.op, self.network.layers[number]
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
    def __init__(self, op: Writer, network: Network, recipe: quantize.Quantization, samples: Samples) -> None:
        self._recipe = recipe
        self._samples = samples
        # A head's context is an average of its values, so levelling them levels it at no cost.
        mixer = Mixer(network.width // network.heads, network.width)
        self._levelled = {}
        layers = []
        for number, layer in enumerate(network.layers):
            name = f"{number}.output"
            fitted = self._levelled[name] = fit_levelling(self._seen(name), layer.output.weight, mixer)
            layers.append(
                replace(layer, value=fitted.done_by(layer.value), output=fitted.undone_by(layer.output))
            )
        super().__init__(op, replace(network, layers=layers))

    def _seen(self, name: str) -> Floats:
        return np.concatenate(self._samples[name], dtype=np.float32)

    def _products(self, name: str, x: str, linear: Linear, cuts: list[int]) -> list[tuple[str, Floats]]:
        seen, levelling = self._seen(name), self._levelled.get(name)
        if levelling is None:
            # The feed-forward block's input has the largest outliers.
            group = self._recipe.mixed_channels * (2 if name.endswith(".up") else 1)
            levelling = fit_levelling(seen, linear.weight, Mixer(self.network.width, group))
            x, linear = levelling.write(self.op, x), levelling.undone_by(linear)
        return quantize.Int8Rows(self.op, x, levelling(seen), self._recipe).times(linear, cuts)

    def product(self, name: str, x: str, linear: Linear) -> str:
        [(product, bias)] = self._products(name, x, linear, [])
        return self.op("Add", product, bias)

    def feed_forward(self, number: int, x: str, layer: Layer) -> str:
        seen = self._seen(f"{number}.down")
        # FastGelu is off by at most 0.0005, but mostly one way, which would add up over the neurons.
        excess = (_fast_gelu(layer.up(self._seen(f"{number}.up"))) - seen).mean(axis=0)
        down = Linear(layer.down.weight, layer.down(-excess))
        up, down, seen, cuts = quantize.order_neurons(layer.up, down, seen, self._recipe)
        blocks = [self.op("FastGelu", *each) for each in self._products(f"{number}.up", x, up, cuts)]
        return quantize.product_of_neurons(self.op, blocks, down, seen, cuts, self._recipe)

    def position_table(self, number: int, table: Floats, source: Linear) -> PositionTable:
        vectors = source(self._seen(f"{number}.in"))
        return low_rank_table(table, self.network.heads, vectors, self._recipe.position_error)
