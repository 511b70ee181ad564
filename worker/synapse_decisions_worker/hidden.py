"""A pair's hidden state, from which a linear probe reads what the logits leave out."""

from base64 import b64decode
from itertools import chain

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


def hidden_states(first: Floats, tokens: Floats, type_ids: list[list[int]]) -> Floats:
    """For each pair, its first token after the last layer, then its hypothesis's mean before that layer.

    `tokens` has a row for each token of each pair, with no padding.
    """
    starts = np.cumsum([0, *map(len, type_ids[:-1])])
    in_hypothesis = np.fromiter(chain.from_iterable(type_ids), np.float32)[:, None]
    sums, counts = (np.add.reduceat(rows, starts) for rows in (tokens * in_hypothesis, in_hypothesis))
    return np.hstack([first, sums / np.maximum(counts, 1)])


class Probes:
    def __init__(self, encoded: list[str]) -> None:
        self._weights = np.array([np.frombuffer(b64decode(one), "<f2") for one in encoded], np.float32)

    def beside(self, logits: Floats, hidden: Floats) -> Floats:
        """Each pair's logits, and then what each probe reads from its hidden state."""
        return np.hstack([logits, np.einsum("ij,kj->ik", hidden, self._weights)])
