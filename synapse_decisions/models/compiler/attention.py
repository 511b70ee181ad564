"""Self-attention over packed tokens, with DeBERTa's relative-position terms."""

import math

import numpy as np

from synapse_decisions.models.compiler.distances import Distances, bucket_of
from synapse_decisions.models.compiler.network import Network
from synapse_decisions.models.compiler.packing import Packing
from synapse_decisions.models.compiler.positions import PositionTable
from synapse_decisions.models.compiler.writer import Writer

_HEADS_AT_ONCE = 4
"""Heads go in groups this small, so that the scores of a long pair stay in the CPU's cache."""

Tables = tuple[PositionTable | None, PositionTable | None]
"""The table that queries are scored against, and the one for keys."""


class Attention:
    """It works on `[heads, texts, places, head width]`: one gather of head-wide rows pads and transposes."""

    def __init__(self, op: Writer, network: Network, packing: Packing) -> None:
        self._op = op
        self._network = network
        self._packing = packing
        self._head_width = network.width // network.heads
        self._group = math.gcd(network.heads, _HEADS_AT_ONCE)
        self._indices: dict[tuple[int, int, int], str] = {}
        starts = op("Mul", np.arange(network.heads), op("ReduceProd", packing.shape))
        self._unpadding = op("Add", op("Unsqueeze", packing.places, [1]), starts)
        self._penalty = op("Unsqueeze", packing.penalty, [1])
        if network.buckets is not None:
            self._distances = Distances(op, packing, network.buckets)
            self._penalty_column = op("Expand", op("Unsqueeze", packing.penalty, [2]), [self._group, 1, 1, 1])

    def from_all(self, projected: str, tables: Tables) -> str:
        """The context of each row of `projected`, which holds queries, keys and values side by side."""
        op, heads, contexts = self._op, self._network.heads, []
        pieces = op("Reshape", projected, [-1, self._head_width])
        for first in range(0, heads, self._group):
            query, key, value = (
                self._gather(pieces, part * heads + first, self._group, 3 * heads) for part in range(3)
            )
            group = slice(first, first + self._group)
            scores = self._scores(query, key, *(table and table.of_heads(group) for table in tables))
            contexts.append(op("MatMul", op("Softmax", scores), value))
        context = op("Reshape", op("Concat", *contexts, axis=0), [-1, self._head_width])
        return op("Reshape", op("Gather", context, self._unpadding), [-1, self._network.width])

    def from_first(self, queries: str, projected: str, tables: Tables) -> str:
        """The context of each text's first token. `projected` holds keys and values side by side."""
        op, heads, (for_queries, for_keys) = self._op, self._network.heads, tables
        query = op("Transpose", op("Reshape", queries, [-1, heads, 1, self._head_width]), perm=[1, 0, 2, 3])
        pieces = op("Reshape", projected, [-1, self._head_width])
        key, value = (self._gather(pieces, part * heads, heads, 2 * heads) for part in range(2))
        scores = op("Add", op("FusedMatMul", query, key, transB=1), self._penalty)
        if self._network.buckets is not None:
            buckets = bucket_of(op, self._network.buckets, op("Neg", op("Range", 0, self._packing.length, 1)))
        if for_queries:
            rows = op("Gather", for_queries.rows[:, None], buckets, axis=2)
            scores = op("Add", scores, op("FusedMatMul", self._project(query, for_queries), rows, transB=1))
        if for_keys:
            rows = op("Gather", for_keys.rows[:, None], buckets, axis=2)
            column = op("ReduceSum", op("Mul", self._project(key, for_keys), rows), [3])
            scores = op("Add", scores, op("Transpose", column, perm=[0, 1, 3, 2]))
        context = op("Transpose", op("MatMul", op("Softmax", scores), value), perm=[1, 0, 2, 3])
        return op("Reshape", context, [-1, self._network.width])

    def _gather(self, pieces: str, first: int, heads: int, stride: int) -> str:
        op = self._op
        if (first, heads, stride) not in self._indices:
            offsets = np.arange(first, first + heads).reshape(-1, 1, 1)
            self._indices[first, heads, stride] = op("Add", op("Mul", self._packing.rows, stride), offsets)
        return op("Gather", pieces, self._indices[first, heads, stride])

    def _scores(
        self, query: str, key: str, for_queries: PositionTable | None, for_keys: PositionTable | None
    ) -> str:
        op = self._op
        scores = op("FusedMatMul", query, key, transB=1)
        if for_queries:
            term = self._distances.of_queries(self._project(query, for_queries), for_queries.rows)
            scores = op("Add", scores, term)
        if not for_keys:
            return op("Add", scores, self._penalty)
        # The padding's penalty is added as one more column, which saves a pass over the scores.
        keys = op("Concat", self._project(key, for_keys), self._penalty_column, axis=3)
        rows = np.pad(for_keys.rows, [(0, 0), (0, 0), (0, 1)], constant_values=1)
        return op("Add", scores, self._distances.of_keys(keys, rows))

    def _project(self, vectors: str, table: PositionTable) -> str:
        return vectors if table.projection is None else self._op("MatMul", vectors, table.projection[:, None])
