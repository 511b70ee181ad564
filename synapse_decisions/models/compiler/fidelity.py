"""How closely one set of outputs follows a reference."""

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike, NDArray

MIN_LABEL_AGREEMENT = 0.99
MAX_MEAN_SHIFT = 0.015
_NEAR_TIE = 0.2


class Fidelity(Struct, frozen=True):
    """A pair's shift is the largest change in any one of its probabilities."""

    label_agreement: float
    mean_shift: float
    max_shift: float
    clear_flips: int
    """Label changes where the reference was not close to a tie."""

    @property
    def faithful(self) -> bool:
        return self.label_agreement >= MIN_LABEL_AGREEMENT and self.mean_shift <= MAX_MEAN_SHIFT

    @property
    def faithful_on_samples(self) -> bool:
        """The samples are few, and many are ambiguous on purpose, so a flipped near-tie proves nothing."""
        return not self.clear_flips and self.mean_shift <= MAX_MEAN_SHIFT


def softmax(logits: ArrayLike) -> NDArray[np.float64]:
    values = np.asarray(logits, np.float64)
    powers = np.exp(values - values.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


def compare_logits(reference: ArrayLike, candidate: ArrayLike) -> Fidelity:
    return _compare(softmax(reference), softmax(candidate))


def compare_vectors(reference: ArrayLike, candidate: ArrayLike) -> Fidelity:
    """For unit vectors, a text's label is its nearest neighbour, and cosines stand in for probabilities."""

    def cosines(vectors: ArrayLike) -> NDArray[np.float64]:
        rows = np.asarray(vectors, np.float64)
        return np.subtract(rows @ rows.T, 2 * np.eye(len(rows)))

    return _compare(cosines(reference), cosines(candidate))


def _compare(expected: NDArray[np.float64], found: NDArray[np.float64]) -> Fidelity:
    # An output that is not a number counts as the worst possible one.
    shifts = np.nan_to_num(np.abs(expected - found).max(axis=1), nan=1)
    labels = found.argmax(axis=1)
    same = (labels == expected.argmax(axis=1)) & np.isfinite(found).all(axis=1)
    lead = expected.max(axis=1) - expected[np.arange(len(labels)), labels]
    return Fidelity(
        float(same.mean()), float(shifts.mean()), float(shifts.max()), int((lead > _NEAR_TIE).sum())
    )
