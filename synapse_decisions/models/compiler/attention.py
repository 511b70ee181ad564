"""Self-attention over packed tokens, with DeBERTa's relative-position terms.

Between layers a batch is one unpadded matrix with a row for each token. Attention alone needs rectangles,
`[heads, texts, places, head width]`, and a single gather of head-wide rows both pads and transposes.
"""

import math
from functools import cached_property

import numpy as np
from msgspec import Struct
from onnx import TensorProto

from synapse_decisions.models.compiler.network import Network
from synapse_decisions.models.compiler.positions import PositionTable
from synapse_decisions.models.compiler.tensors import Floats
from synapse_decisions.models.compiler.writer import Writer

_HEADS_AT_ONCE = 4
"""Few enough that the scores of a long pair stay in the cache."""


class Packing:
    """Indices between packed rows and padded places, derived once a run from the `[texts, places]` mask."""

    def __init__(self, op: Writer, mask: str) -> None:
        flat = op("Reshape", mask, [-1])
        self.shape = op("Shape", mask)
        self.length = op("Gather", self.shape, 1)
        # The flat place of each row, and the row of each place. Padding repeats a text's last row.
        self.places = op("Reshape", op("NonZero", flat), [-1])
        self.rows = op("Reshape", op("Sub", op("CumSum", flat, 0), 1), self.shape)
        self.weights = op("Cast", mask, to=TensorProto.FLOAT)


class Rectangles(Struct, frozen=True):
    """One of `parts` projections that lie side by side in `pieces`, a matrix of head-wide rows."""

    pieces: str
    part: int
    parts: int


class Attention:
    """Attention from every token or, with `first_only`, from each text's first token."""

    def __init__(self, op: Writer, network: Network, packing: Packing, *, first_only: bool) -> None:
        self._op = op
        self._network = network
        self._packing = packing
        self._first_only = first_only
        self._head_width = network.width // network.heads
        self._group = network.heads if first_only else math.gcd(network.heads, _HEADS_AT_ONCE)
        self._indices: dict[tuple[int, int], str] = {}

    def split(self, projected: str, parts: int) -> list[Rectangles]:
        """Name the parts of a `[rows, parts × width]` matrix."""
        pieces = self._op("Reshape", projected, [-1, self._head_width])
        return [Rectangles(pieces, part, parts) for part in range(parts)]

    def split_first(self, projected: str) -> str:
        """Turn `[texts, width]` into rectangles with one place."""
        shaped = self._op("Reshape", projected, [-1, self._network.heads, 1, self._head_width])
        return self._op("Transpose", shaped, perm=[1, 0, 2, 3])

    def __call__(
        self,
        query: Rectangles | str,
        key: Rectangles,
        value: Rectangles,
        position_keys: PositionTable | None,
        position_queries: PositionTable | None,
    ) -> str:
        op, contexts = self._op, []
        for first in range(0, self._network.heads, self._group):
            heads = slice(first, first + self._group)
            scores = self._scores(
                query if isinstance(query, str) else self._gather(query, first),
                self._gather(key, first),
                position_keys and position_keys.of_heads(heads),
                position_queries and position_queries.of_heads(heads),
            )
            contexts.append(op("MatMul", op("Softmax", scores), self._gather(value, first)))
        context = op("Concat", *contexts, axis=0) if len(contexts) > 1 else contexts[0]
        if self._first_only:
            packed = op("Transpose", context, perm=[1, 0, 2, 3])
        else:
            packed = op("Gather", op("Reshape", context, [-1, self._head_width]), self._unpadding)
        return op("Reshape", packed, [-1, self._network.width])

    def _gather(self, source: Rectangles, first_head: int) -> str:
        op, heads = self._op, self._network.heads
        start, stride = source.part * heads + first_head, source.parts * heads
        if (start, stride) not in self._indices:
            offsets = np.arange(start, start + self._group).reshape(-1, 1, 1)
            self._indices[start, stride] = op("Add", op("Mul", self._packing.rows, stride), offsets)
        return op("Gather", source.pieces, self._indices[start, stride])

    def _scores(
        self,
        query: str,
        key: str,
        position_keys: PositionTable | None,
        position_queries: PositionTable | None,
    ) -> str:
        op = self._op
        scores = op("FusedMatMul", query, key, transB=1)
        if position_keys:
            table = self._reachable(position_keys.rows)
            by_bucket = op("FusedMatMul", self._project(query, position_keys), table, transB=1)
            scores = op("Add", scores, op("GatherElements", by_bucket, self._buckets[2], axis=3))
        if position_queries:
            # The padding's penalty rides along as one more column, which saves a pass over the scores.
            keys = op("Concat", self._project(key, position_queries), self._penalty_column, axis=3)
            table = self._reachable(
                np.pad(position_queries.rows, [(0, 0), (0, 0), (0, 1)], constant_values=1)
            )
            # Buckets down and keys across, so that the gather's result needs no transpose.
            by_bucket = op("FusedMatMul", table, keys, transB=1)
            scores = op("Add", scores, op("GatherElements", by_bucket, self._buckets[2], axis=2))
        else:
            scores = op("Add", scores, op("Unsqueeze", self._penalty, [1]))
        return scores

    @cached_property
    def _unpadding(self) -> str:
        op = self._op
        starts = op("Mul", np.arange(self._network.heads), op("ReduceProd", self._packing.shape))
        return op("Add", op("Unsqueeze", self._packing.places, [1]), starts)

    @cached_property
    def _buckets(self) -> tuple[str, str, str]:
        """The range of buckets that this batch can reach, and each score's bucket within it."""
        op, table = self._op, self._network.buckets
        assert table is not None
        keys = op("Range", 0, self._packing.length, 1)
        queries = np.zeros((1, 1), np.int64) if self._first_only else op("Unsqueeze", keys, [1])
        entries = op("Clip", op("Add", op("Sub", queries, keys), len(table) // 2), 0, len(table) - 1)
        buckets = op("Gather", table.astype(np.int32), entries)
        low, high = (op(bound, buckets, keepdims=0) for bound in ("ReduceMin", "ReduceMax"))
        shape = op("Concat", [self._group], op("Slice", self._packing.shape, [0], [1]), [1, 1], axis=0)
        start, last = (op("Cast", op("Reshape", bound, [1]), to=TensorProto.INT64) for bound in (low, high))
        return start, op("Add", last, 1), op("Expand", op("Sub", buckets, low), shape)

    def _reachable(self, rows: Floats) -> str:
        start, end, _ = self._buckets
        return self._op("Slice", rows[:, None], start, end, [2])

    def _project(self, vectors: str, table: PositionTable) -> str:
        return vectors if table.projection is None else self._op("MatMul", vectors, table.projection[:, None])

    @cached_property
    def _penalty(self) -> str:
        """`[texts, places]`: 0 for a token, and for padding a score that softmax turns into exactly 0."""
        return self._op("Mul", self._op("Sub", self._packing.weights, np.float32(1)), np.float32(1e30))

    @cached_property
    def _penalty_column(self) -> str:
        return self._op("Expand", self._op("Unsqueeze", self._penalty, [2]), [self._group, 1, 1, 1])
