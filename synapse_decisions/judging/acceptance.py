"""When a reading is good enough to be an answer. The rule is the same for every provider."""

from collections.abc import Mapping

from msgspec import Struct

from synapse_decisions.core.answers import Answer, Calibration, Reading
from synapse_decisions.core.messages import ADVICE
from synapse_decisions.core.probability import likeliest
from synapse_decisions.core.questions import Noul, Question, Score

DEFAULT_THRESHOLD = 0.8
DEFAULT_MAX_DISPERSION = 0.2
_ROUNDING = 1e-9  # So that 1 - 0.2 counts as 0.8.


class Acceptance(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The bars that a distribution must clear. None means no bar."""

    threshold: float | None = None
    max_dispersion: float | None = None

    @classmethod
    def of(cls, question: Question, fitted: float | None = None, *others: float | None) -> "Acceptance":
        """The question's own bars, else a fit's threshold, else the first other one, else the defaults.

        A score is held to its dispersion, so only its own threshold or a fit's applies to it.
        """
        threshold = fitted if question.threshold is None else question.threshold
        if isinstance(question, Score):
            usual = DEFAULT_MAX_DISPERSION if fitted is None else None
            return cls(threshold, usual if question.max_dispersion is None else question.max_dispersion)
        return cls(next(t for t in (threshold, *others, DEFAULT_THRESHOLD) if t is not None))

    def shortfall(self, probabilities: Mapping[str, float]) -> str | None:
        """Why these probabilities are not accepted, if they are not."""
        key = likeliest(probabilities)
        top = probabilities[key]
        if self.threshold is not None and top < self.threshold - _ROUNDING:
            return f"It leans to {key!r} at {top:.3f}, under the threshold of {self.threshold:g}."
        if self.max_dispersion is not None:
            spread = dispersion(probabilities)
            if spread > self.max_dispersion + _ROUNDING:
                limit = self.max_dispersion
                return f"It leans to level {key}, with a dispersion of {spread:.3f}, over {limit:g}."
        if sum(p == top for p in probabilities.values()) > 1:
            return f"The likeliest answers are tied at {top:.3f}."
        return None


def mean_level(probabilities: Mapping[str, float]) -> float:
    return sum(int(key) * p for key, p in probabilities.items()) / sum(probabilities.values())


def dispersion(probabilities: Mapping[str, float]) -> float:
    """The mean distance from the likeliest level: 0 when certain, 1 when as wide as a uniform guess."""
    level, count = int(likeliest(probabilities)), len(probabilities)
    distance = sum(p * abs(int(key) - level) for key, p in probabilities.items()) / sum(
        probabilities.values()
    )
    uniform = sum(abs(index - (count - 1) / 2) for index in range(count)) / count
    return min(1.0, distance / uniform)


def value_of(question: Question, key: str) -> bool | int | str:
    if isinstance(question, Noul):
        return key == "true"
    return int(key) if isinstance(question, Score) else key


def accept(
    question: Question,
    reading: Reading,
    acceptance: Acceptance,
    *,
    calibration: Calibration = "none",
) -> Answer:
    probabilities, key, reason, detail = reading.probabilities, reading.key, reading.reason, reading.detail
    if reason is None and probabilities is not None:
        key = likeliest(probabilities)
        if detail := acceptance.shortfall(probabilities):
            reason, detail = "low_confidence", f"{detail} {ADVICE[question.type]}"
    elif reason is None and key is None:
        reason, detail = "no_probabilities", "The provider gave no probabilities."
    levels = probabilities if isinstance(question, Score) else None
    return Answer(
        type=question.type,
        status="abstained" if reason else "answered",
        value=None if reason or key is None else value_of(question, key),
        reason=reason,
        probabilities=probabilities and {name: probabilities[name] for name in question.keys},
        calibration=calibration,
        confidence=reading.confidence,
        confidence_source=None if reading.confidence is None else "provider_claimed",
        evidence=(),
        cached=False,
        step=0,
        detail=detail,
        vetoed=bool(probabilities and reading.reason),
        mean=mean_level(levels) if levels else None,
        dispersion=dispersion(levels) if levels else None,
        legend=dict(zip(question.keys, question.criteria, strict=True))
        if isinstance(question, Score)
        else None,
        hypotheses=reading.hypotheses,
        notes=reading.notes,
    )
