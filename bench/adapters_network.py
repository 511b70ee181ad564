"""A DeBERTa classifier in torch, with a trainable adapter on the upper half of its layers.

It runs the compiler's `Network`, whose position tables are computed once, with its products in bfloat16.
Queries and keys get no adapter, since those tables are made from their weights.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import gelu, layer_norm, linear

from synapse_decisions.models.checkpoint import read_checkpoint
from synapse_decisions.models.compiler.architectures import read_network
from synapse_decisions.models.compiler.network import Norm
from synapse_decisions_worker.onnx_backend import WordTable

RANK = 8
_ADAPTED = {
    "value": "attention.self.value_proj",
    "output": "attention.output.dense",
    "up": "intermediate.dense",
    "down": "output.dense",
}


def _half(values: np.ndarray) -> Tensor:
    return torch.tensor(np.ascontiguousarray(values), dtype=torch.bfloat16)


def _normed(x: Tensor, norm: Norm) -> Tensor:
    return layer_norm(x, x.shape[-1:], torch.tensor(norm.weight), torch.tensor(norm.bias), norm.epsilon)


def _tensor_name(number: int, part: str) -> str:
    return f"deberta.encoder.layer.{number}.{_ADAPTED.get(part)}.weight"


class AdaptedNetwork:
    def __init__(self, folder: Path) -> None:
        self._network = network = read_network(folder, "nli")
        self._words = WordTable(folder / "model.safetensors", network.word_tensor)
        self._supports = torch.tensor([name == "supports" for name in read_checkpoint(folder).relations()])
        self._linears, self._tables, self.adapter = {}, [], {}
        for number, layer in enumerate(network.layers):
            tables = (layer.position_keys, layer.position_queries)
            self._tables.append(
                [_half(one).unflatten(1, (network.heads, -1)).permute(1, 2, 0) for one in tables]
            )
            for part in ("query", "key", *_ADAPTED):
                one = getattr(layer, part)
                self._linears[number, part] = _half(one.weight.T), _half(one.bias)
                if part in _ADAPTED and 2 * number >= len(network.layers):
                    (inputs, outputs), name = one.weight.shape, _tensor_name(number, part)
                    self.adapter[f"{name}.A"] = (torch.randn(RANK, inputs) / inputs**0.5).requires_grad_()
                    self.adapter[f"{name}.B"] = torch.zeros(outputs, RANK, requires_grad=True)

    def log_odds(self, pairs: Sequence[list[int]]) -> Tensor:
        """The log-odds of entailment."""
        network, length = self._network, max(map(len, pairs))
        words = self._words[[token for ids in pairs for token in ids + [0] * (length - len(ids))]]
        x = _normed(torch.tensor(words).view(len(pairs), length, -1), network.embedding_norm)
        places = torch.arange(length)
        buckets = torch.tensor(network.buckets)[places[:, None] - places + len(network.buckets) // 2]
        penalty = -1e4 * (places >= torch.tensor([len(ids) for ids in pairs])[:, None, None])
        for number, layer in enumerate(network.layers):
            context = self._context(number, x.bfloat16(), buckets, penalty)
            if layer is network.layers[-1]:  # Only the first token is classified.
                x, context = x[:, 0], context[:, 0]
            x = _normed(x + self._product(number, "output", context), layer.attention_norm)
            neurons = gelu(self._product(number, "up", x.bfloat16()))
            x = _normed(x + self._product(number, "down", neurons), layer.output_norm)
        pooler, classifier = network.head.pooler, network.head.classifier
        pooled = gelu(x @ torch.tensor(pooler.weight) + torch.tensor(pooler.bias))
        logits = pooled @ torch.tensor(classifier.weight) + torch.tensor(classifier.bias)
        return logits[:, self._supports][:, 0] - logits[:, ~self._supports].logsumexp(1)

    def _product(self, number: int, part: str, x: Tensor) -> Tensor:
        result, name = linear(x, *self._linears[number, part]), _tensor_name(number, part)
        if f"{name}.A" not in self.adapter:
            return result
        return result + linear(
            linear(x, self.adapter[f"{name}.A"].bfloat16()), self.adapter[f"{name}.B"].bfloat16()
        )

    def _context(self, number: int, x: Tensor, buckets: Tensor, penalty: Tensor) -> Tensor:
        query, key, value = (
            self._product(number, part, x)
            .unflatten(2, (self._network.heads, -1))
            .permute(2, 0, 1, 3)
            .contiguous()
            for part in ("query", "key", "value")
        )
        first, last = int(buckets.min()), int(buckets.max())

        def by_distance(vectors: Tensor, table: Tensor, columns: Tensor) -> Tensor:
            scores = (vectors.flatten(1, 2) @ table[..., first : last + 1]).unflatten(1, x.shape[:2])
            return scores.gather(3, (columns - first).expand(*scores.shape[:3], -1))

        for_queries, for_keys = self._tables[number]
        scores = query.float() @ key.float().mT + by_distance(query, for_queries, buckets) + penalty
        scores = scores + by_distance(key, for_keys, buckets.T).mT
        return (scores.softmax(-1) @ value.float()).bfloat16().permute(1, 2, 0, 3).flatten(2)
