"""Trading coverage for accuracy. These are estimates from a sample, and carry no guarantee."""

from collections.abc import Sequence
from itertools import groupby

from msgspec import Struct, structs

from synapse_decisions.evaluation.metrics import Prediction

DISABLED = 1.01
"""A threshold that no probability reaches, and that no question or provider file accepts."""
FEWEST_ACCEPTED = 20
"""A threshold must accept this many training rows for its accuracy to mean anything."""


class Cut(Struct, frozen=True):
    """What accepting every answer at or above a threshold would give."""

    threshold: float
    accepted: int
    coverage: float
    risk: float


def risk_coverage(predictions: Sequence[Prediction]) -> list[Cut]:
    """One cut for each distinct strength, strictest first."""
    ranked = sorted(((p.strength, p.right) for p in predictions if p.strength is not None), reverse=True)
    cuts, accepted, wrong = [], 0, 0
    for strength, tied in groupby(ranked, key=lambda pair: pair[0]):
        for _, right in tied:
            accepted += 1
            wrong += not right
        cuts.append(Cut(strength, accepted, accepted / len(predictions), wrong / accepted))
    return cuts


def choose_threshold(training: Sequence[Prediction], target: float) -> float:
    """The lowest threshold at which accepted answers are right at the target rate, else `DISABLED`."""
    return min(
        (
            cut.threshold
            for cut in risk_coverage(training)
            if cut.accepted >= FEWEST_ACCEPTED and cut.risk <= 1 - target + 1e-12
        ),
        default=DISABLED,
    )


def at_threshold(predictions: Sequence[Prediction], threshold: float) -> list[Prediction]:
    return [
        structs.replace(p, accepted=p.strength is not None and p.strength >= threshold) for p in predictions
    ]
