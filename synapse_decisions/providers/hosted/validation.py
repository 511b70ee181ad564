"""The one check of a hosted answer against its question. Its tolerances allow for two-decimal rounding."""

import math

from synapse_decisions.core.answers import Reading
from synapse_decisions.core.messages import ADVICE
from synapse_decisions.core.questions import Choice, Noul, Score
from synapse_decisions.core.values import as_text
from synapse_decisions.providers.hosted.adapter import InvalidReply, Primitive, Stated

ROUNDING = 0.005 + 1e-9
"""How far rounding can move one number."""
SLACK = 0.02 + 1e-9
"""How far a sum or a mean may always be off."""


def validate(stated: Stated, question: Primitive, *, needs_legend: bool, accept_bare: bool) -> Reading:
    """The reading of an answer, with its numbers as reported, or `InvalidReply`."""
    if stated.type == "refusal":
        return Reading(reason="refused", detail="The provider declined to answer this question.")
    if stated.type != question.type:
        raise InvalidReply("it is of another type than the question")
    if any(p is not None and not 0 <= p <= 1 for p in (stated.noul, stated.confidence)):
        raise InvalidReply("a probability or confidence is outside 0 to 1")
    if stated.choice is not None and stated.choice not in question.keys:
        raise InvalidReply("it names an option that was not offered")
    if isinstance(question, Score):
        _check_scale(stated, question, needs_legend and stated.probabilities is not None)
    if isinstance(question, Noul):
        yes = stated.noul
        probabilities = None if yes is None else {"true": yes, "false": round(1 - yes, 12)}
    elif (probabilities := stated.probabilities) is not None:
        _check_distribution(probabilities, question)
        (_check_choice if isinstance(question, Choice) else _check_mean)(stated, probabilities)
    if probabilities is None:
        return _without_probabilities(stated, question, accept_bare)
    return Reading(probabilities=probabilities, confidence=stated.confidence)


def _check_distribution(probabilities: dict[str, float], question: Primitive) -> None:
    if probabilities.keys() != set(question.keys):
        raise InvalidReply("its probabilities are not keyed by exactly the options offered")
    if not all(0 <= p <= 1 for p in probabilities.values()):
        raise InvalidReply("a probability is outside 0 to 1")
    total = math.fsum(probabilities.values())
    # Any number may have been rounded down, but a zero cannot have been rounded up.
    roundable = len(probabilities) if total < 1 else sum(p > 0 for p in probabilities.values())
    if total == 0 or abs(total - 1) > max(SLACK, ROUNDING * roundable):
        raise InvalidReply(f"its probabilities sum to {total:.3f}")


def _check_choice(stated: Stated, probabilities: dict[str, float]) -> None:
    if stated.choice is None or probabilities[stated.choice] < max(probabilities.values()) - 2 * ROUNDING:
        raise InvalidReply("its choice is not its likeliest option")


def _check_mean(stated: Stated, probabilities: dict[str, float]) -> None:
    mean = math.fsum(int(level) * p for level, p in probabilities.items())
    if stated.score is None or abs(stated.score - mean) > SLACK + ROUNDING * sum(map(int, probabilities)):
        raise InvalidReply("its score is not the mean of its probabilities")


def _check_scale(stated: Stated, question: Score, needs_legend: bool) -> None:
    if stated.score is not None and not -SLACK <= stated.score <= len(question.criteria) - 1 + SLACK:
        raise InvalidReply("its score is off the scale")
    if stated.legend is None and not needs_legend:
        return
    legend = stated.legend or {}
    if legend.keys() != set(question.keys) or any(
        legend[key] != level and legend[key] != as_text(level)
        for key, level in zip(question.keys, question.criteria, strict=True)
    ):
        raise InvalidReply("its legend is not the levels that were sent")


def _without_probabilities(stated: Stated, question: Primitive, accept: bool) -> Reading:
    """An answer without probabilities. A score between two levels is not taken for either."""
    key, score = stated.choice, stated.score if isinstance(question, Score) else None
    if key is None and score is None:
        raise InvalidReply("it holds no answer")
    if score is not None:
        key = str(round(score)) if abs(score - round(score)) <= SLACK else None
    if accept and key is not None:
        return Reading(key=key, confidence=stated.confidence)
    detail = (
        f"The provider gave a mean of {score:g} and no probabilities, which names no level."
        if key is None
        else f"The provider picked {key!r} and gave no probabilities. {ADVICE['no_probabilities']}"
    )
    return Reading(reason="no_probabilities", detail=detail, confidence=stated.confidence)
