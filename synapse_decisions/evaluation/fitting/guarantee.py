"""Learn-then-Test: the most permissive threshold whose risk is certified by an exact binomial test.

The candidates are order statistics of the strengths. Given one, the rows strictly above it are an
independent sample of what it would accept, so each test is exact. Bonferroni covers trying several.
"""

import math
from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from scipy.special import betaincinv

MOST_CANDIDATES = 10
ROWS_PER_CANDIDATE = 40


class Candidate(Struct, frozen=True):
    threshold: float
    accepted: int
    wrong: int
    bound: float
    """The upper confidence limit on the share of accepted answers that are wrong."""


def risk_bound(wrong: float, accepted: float, alpha: float) -> float:
    """The Clopper-Pearson limit, exceeded with probability at most `alpha`."""
    return 1.0 if wrong >= accepted else float(betaincinv(wrong + 1, accepted - wrong, 1 - alpha))


def _fewest_rows(risk: float, alpha: float) -> int:
    """How many rows certify the risk if none of them is wrong."""
    return math.ceil(math.log(alpha) / math.log1p(-risk))


def _sizes(rows: int, risk: float, alpha: float) -> list[int]:
    """How many rows each candidate accepts. It must not depend on the labels."""
    count = min(MOST_CANDIDATES, max(1, 1 + (rows - _fewest_rows(risk, alpha)) // ROWS_PER_CANDIDATE))
    fewest = min(rows, _fewest_rows(risk, alpha / count))
    return sorted({round(size) for size in np.linspace(rows, fewest, count)}, reverse=True)


def candidates(
    strengths: Sequence[float], right: Sequence[bool], *, risk: float, confidence: float
) -> list[Candidate]:
    """Thresholds from the most permissive down, with bounds that all hold together at this confidence.

    The rows are those that a threshold of 0 would accept. A strength is the top probability.
    """
    values, errors = np.asarray(strengths, float), ~np.asarray(right, bool)
    ranked = np.sort(values)[::-1]
    sizes = _sizes(len(values), risk, 1 - confidence)
    found = []
    for size in sizes:
        # Set it strictly above that strength, by more than the rounding that acceptance allows.
        threshold = 0.0 if size == len(values) else min(1.0, float(ranked[size]) + 1e-8)
        taken = values >= threshold
        accepted, wrong = int(taken.sum()), int(errors[taken].sum())
        found.append(
            Candidate(threshold, accepted, wrong, risk_bound(wrong, accepted, (1 - confidence) / len(sizes)))
        )
    return found


def choose(found: Sequence[Candidate], risk: float) -> Candidate:
    """The most permissive candidate that meets the risk, or else the one that comes closest."""
    return next((c for c in found if c.bound <= risk), None) or min(found, key=lambda c: c.bound)


def rows_needed(found: Sequence[Candidate], rows: int, *, risk: float, confidence: float) -> int | None:
    """About how many rows would certify the risk, if errors keep their rate. None if no number would."""
    hopeful = [c for c in found if c.accepted and c.wrong < risk * c.accepted]
    total = rows
    while hopeful and total < 10**7:
        total = max(total + 1, math.ceil(total * 1.03))
        scale, alpha = total / rows, (1 - confidence) / len(_sizes(total, risk, 1 - confidence))
        if any(risk_bound(c.wrong * scale, c.accepted * scale, alpha) <= risk for c in hopeful):
            return total
    return None
