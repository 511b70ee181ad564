"""One answer for a whole claim, from those of its statements."""

import math
from collections.abc import Iterator, Sequence

from msgspec import structs

from synapse_decisions.core.answers import Answer, Reading
from synapse_decisions.core.evidence import SentenceVerdict
from synapse_decisions.core.probability import log_of
from synapse_decisions.core.questions import Relation
from synapse_decisions.judging.acceptance import Acceptance, accept
from synapse_decisions.judging.calibration import with_support
from synapse_decisions.judging.judge import Criteria, acceptance_of, at_zero_threshold
from synapse_decisions.judging.shipped import answer_judge
from synapse_decisions.text.claims import Statements

_WEAKEST_FIRST = (
    *("contradicts", "conflicting_evidence", "insufficient"),
    *("wrong_citation", "low_confidence", "no_probabilities"),
)
_SKIPPED = {
    "no_claim": "It claims nothing.",
    "declined": "It declines to answer.",
    "heading": "It is read with what stands under it.",
}


def whole_answer(
    question: Relation, statements: Statements, answers: Sequence[Answer], first: Criteria
) -> Answer:
    """It is `supports` only if every statement is. `first` is for the route's first provider."""
    if not answers:
        detail = (
            "It only declines to answer." if statements.declined else "It claims nothing that can be checked."
        )
        answer = accept(question, Reading(reason="no_claim", detail=detail), Acceptance())
    elif len(answers) == 1:
        answer = answers[0]
    else:
        # A fit's guarantee is for one answer and its top probability, so no threshold may sway the choice.
        number = min(range(len(answers)), key=lambda one: _strength(answers[one], fitted=bool(first.fit)))
        place = statements.sentences.index(statements.checked[number]) + 1
        answer = _rejudged(question, answers[number], answers, first)
        deciding = answers if answers[number].value == "supports" else [answers[number]]
        answer = structs.replace(
            answer,
            evidence=tuple(dict.fromkeys(quote for one in deciding for quote in one.evidence)),
            detail=f"Sentence {place}: {answers[number].detail}"
            if answers[number].detail and answer.detail
            else answer.detail,
            cached=all(one.cached for one in answers),
        )
    is_plain = [one.text for one in statements.sentences if not one.skip] == [question.claim.strip()]
    sentences = () if is_plain else tuple(_verdicts(statements, answers))
    return structs.replace(answer, sentences=sentences, declined=statements.declined)


def pooled(chances: Sequence[float], power: float) -> float:
    """The chance that all the statements hold. A power of 1 would multiply theirs.

    Doubts about the sentences of one answer go together, so a higher one lets the worst count for most.
    """
    return math.exp(-(sum((-log_of(chance)) ** power for chance in chances) ** (1 / power)))


def _rejudged(question: Relation, weakest: Answer, answers: Sequence[Answer], first: Criteria) -> Answer:
    """The weakest statement's answer, with the chance of them all and then any fit's blend."""
    probabilities, judge = weakest.probabilities, answer_judge(first.step)
    if probabilities is None or not weakest.judged or (weakest.calibration == "none"):
        return weakest
    if judge and judge.pooling:
        chances = [
            one.probabilities["supports"] for one in answers if one.probabilities and one.step == weakest.step
        ]
        probabilities = with_support(probabilities, pooled(chances, judge.pooling))
    if weakest.calibration == "fitted" and first.fit and first.fit.blend:
        probabilities = first.fit.blend.apply(probabilities, None)
    doubt = Reading(reason=weakest.reason, detail=weakest.detail) if weakest.vetoed else Reading()
    reading = structs.replace(doubt, probabilities=probabilities, notes=weakest.notes)
    answer = accept(
        question,
        reading,
        acceptance_of(question, first.for_statements()),
        calibration=weakest.calibration,
    )
    return structs.replace(
        answer, step=weakest.step, confidence=weakest.confidence, confidence_source=weakest.confidence_source
    )


def _strength(answer: Answer, *, fitted: bool) -> tuple[int, bool, float]:
    outcome = at_zero_threshold(answer) if fitted else answer.reason or answer.value
    rank = _WEAKEST_FIRST.index(outcome) if outcome in _WEAKEST_FIRST else len(_WEAKEST_FIRST)
    supported = answer.value == "supports"  # The steps of a cascade have thresholds of their own.
    return rank if answer.judged else -1, supported, (answer.probabilities or {}).get("supports", 0)


def _verdicts(statements: Statements, answers: Sequence[Answer]) -> Iterator[SentenceVerdict]:
    remaining = iter(answers)
    for sentence in statements.sentences:
        verdict = SentenceVerdict(
            start=sentence.start,
            end=sentence.end,
            text=sentence.text,
            status="skipped",
            value=None,
            reason=sentence.skip,
            probabilities=None,
            detail=sentence.skip and _SKIPPED[sentence.skip],
            evidence=(),
            cited=tuple(one for one in sentence.cited if one is not None),
        )
        if not sentence.skip:
            answer = next(remaining)
            shared = ("status", "value", "reason", "probabilities", "detail", "evidence")
            verdict = structs.replace(verdict, **{name: getattr(answer, name) for name in shared})
        yield verdict
