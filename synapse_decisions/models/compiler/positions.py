"""DeBERTa's relative-position tables, by head, and low-rank stand-ins for them."""

import numpy as np
from msgspec import Struct

from synapse_decisions.models.compiler.tensors import Floats

_DAMPING = 0.05


class PositionTable(Struct, frozen=True):
    """A vector's score for every bucket is `vector @ projection @ rows.T`, head by head."""

    rows: Floats
    """`[heads, buckets, rank]`."""
    projection: Floats | None = None
    """`[heads, head width, rank]`, or None for the whole vector."""

    def of_heads(self, heads: slice) -> "PositionTable":
        return PositionTable(self.rows[heads], None if self.projection is None else self.projection[heads])


def _by_head(rows: Floats, heads: int) -> Floats:
    return rows.reshape(len(rows), heads, -1).transpose(1, 0, 2)


def exact_table(table: Floats, heads: int) -> PositionTable:
    return PositionTable(_by_head(table, heads))


def low_rank_table(table: Floats, heads: int, samples: Floats, max_error: float) -> PositionTable:
    """The smallest table whose scores, for vectors like `samples`, are within `max_error` of the exact ones.

    Trained tables vary smoothly with distance, so about a quarter of their rank is enough.
    """
    rows, vectors = _by_head(table, heads).astype(np.float64), _by_head(samples, heads)
    width = rows.shape[2]
    moments = (vectors.transpose(0, 2, 1) @ vectors / len(samples)).astype(np.float64)
    # Add damping, to cover the directions that the samples happen to miss.
    moments += np.eye(width) * (_DAMPING * vectors.var(axis=1).mean() + 1e-12)
    # Near distances occur in every text, and draw most of the attention.
    emphasis = (1 + np.abs(np.arange(len(table)) - len(table) // 2)[:, None]) ** -0.25
    emphasis /= np.linalg.norm(emphasis)
    # In whitened coordinates, the energy left out is the scores' mean square error.
    whitening = np.linalg.cholesky(moments)
    whitened = rows @ whitening
    weighted = whitened * emphasis
    energies, directions = np.linalg.eigh(weighted.transpose(0, 2, 1) @ weighted)
    for rank in range(1, width * 3 // 4 + 1):
        if energies[:, :-rank].sum() / heads <= max_error**2:
            kept = directions[:, :, -rank:]
            projection = np.linalg.solve(whitening.transpose(0, 2, 1), kept)
            return PositionTable((whitened @ kept).astype(np.float32), projection.astype(np.float32))
    return exact_table(table, heads)
