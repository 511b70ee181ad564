"""Certifying a threshold on a question's answers, and what is said about the result."""

from collections.abc import Sequence

from msgspec import Struct, structs

from synapse_decisions.core.answers import Answer
from synapse_decisions.core.errors import InputError
from synapse_decisions.evaluation.fitting.guarantee import candidates, choose, rows_needed
from synapse_decisions.evaluation.metrics import AnswerMetrics
from synapse_decisions.judging.fit import Fit, Guarantee, QuestionFit


class RiskTarget(Struct, frozen=True):
    risk: float = 0.05
    """The largest share of accepted answers that may be wrong."""
    confidence: float = 0.95

    def __post_init__(self) -> None:
        if not (0 < self.risk < 1 and 0.5 <= self.confidence < 1):
            raise InputError("The risk must lie between 0 and 1, and the confidence from 0.5 to under 1.")


class QuestionReport(Struct, frozen=True, kw_only=True, omit_defaults=True):
    learned: str = "nothing"
    """`nothing`, `temperature`, `bias` or `head`."""
    fitted_rows: int = 0
    zero_shot_accuracy: float | None = None
    cross_validated_accuracy: float | None = None
    threshold: float | None = None
    guarantee: Guarantee | None = None
    best: Guarantee | None = None
    """What could be certified, where the target could not."""
    rows_needed: int | None = None
    """About how many certifying rows would reach the target, if any number would."""
    by_answer: dict[str, AnswerMetrics] = {}
    """On the certifying rows or, where there are none, on the cross-validated ones."""
    notes: tuple[str, ...] = ()


class Calibrated(Struct, frozen=True):
    fit: Fit | None
    """None when nothing was learned and nothing certified."""
    questions: dict[str, QuestionReport]

    @property
    def target_missed(self) -> bool:
        return any(report.best for report in self.questions.values())


def certify(
    report: QuestionReport,
    judged: Sequence[tuple[Answer, bool]],
    target: RiskTarget,
    *,
    floor: float = 0.0,
    share: float = 1.0,
) -> QuestionReport:
    """`judged` holds independent rows that no fit saw, each with whether its likeliest answer is right.

    They may stand for only a `share` of all rows: those whose top probability reaches the `floor`.
    """
    open_rows = [
        (max(a.probabilities.values()), right) for a, right in judged if a.probabilities and not a.vetoed
    ]
    strengths, right = [row[0] for row in open_rows], [row[1] for row in open_rows]
    found = candidates(strengths, right, risk=target.risk, confidence=target.confidence)
    best = choose(found, target.risk)
    guarantee = Guarantee(
        risk=min(1.0, round(best.bound + 5e-5, 4)) if best.bound > target.risk else target.risk,
        confidence=target.confidence,
        coverage=round(share * best.accepted / len(judged), 4),
        rows=len(judged),
    )
    if best.bound <= target.risk:
        return structs.replace(report, threshold=max(floor, best.threshold), guarantee=guarantee)
    needed = rows_needed(found, len(open_rows), risk=target.risk, confidence=target.confidence)
    return structs.replace(
        report, best=guarantee, rows_needed=needed and -(-needed * len(judged) // len(open_rows))
    )


def gather(results: dict[str, tuple[QuestionFit, QuestionReport]]) -> Calibrated:
    fits = {
        name: structs.replace(fit, threshold=report.threshold, guarantee=report.guarantee)
        for name, (fit, report) in results.items()
        if fit.blend or report.guarantee
    }
    return Calibrated(Fit.of(fits) if fits else None, {name: report for name, (_, report) in results.items()})
