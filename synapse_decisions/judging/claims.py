"""Judging a claim against a corpus: each sentence on its few passages, and then the weakest of them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec import structs

from synapse_decisions.core.answers import Answer, Reading
from synapse_decisions.core.evidence import Role, SentenceVerdict
from synapse_decisions.core.probability import likeliest
from synapse_decisions.core.questions import Relation
from synapse_decisions.judging.acceptance import Acceptance
from synapse_decisions.judging.combining import about_something_else, features
from synapse_decisions.judging.guards import objection
from synapse_decisions.judging.judge import Criteria, abstaining, judge
from synapse_decisions.judging.shipped import shipped_weighings
from synapse_decisions.retrieval.passages import Passage, quotes, rests_on_withdrawn_text
from synapse_decisions.retrieval.queries import Search
from synapse_decisions.retrieval.search import Matches
from synapse_decisions.text.claims import ClaimSentence

FIRM = 0.9
"""The raw probability from which a passage's word counts as one side of a disagreement."""
LEAST_SIMILARITY = 0.25
_ROLES: dict[str | None, Role] = {"supports": "supports", "contradicts": "contradicts"}
_WEAKEST_FIRST = ("contradicts", "conflicting_evidence", "insufficient", "low_confidence", "no_probabilities")


class _Read(NamedTuple):
    passage: Passage
    reading: Reading


def judge_claim(search: Search, readings: Mapping[str, Reading], criteria: Criteria) -> Answer:
    """One sentence of a claim. `readings` holds those of the passages that were read, by their text."""
    question, corpus, selection = search.question, search.corpus, search.selection
    assert isinstance(question, Relation)
    assert selection
    focused = [_Read(one, readings[one.text]) for one in selection.focused if one.text in readings]
    main = _main(question.claim, focused)
    wide = _Read(selection.wide, readings[selection.wide.text]) if selection.wide.text in readings else main
    denials = [read for read in focused if _firmly(main, "supports") and _firmly(read, "contradicts")]
    # The wide passage holds the rivals too, and a denial among them is dealt with by itself.
    answer, deciding = _combined(question, search.matches, main, main if denials else wide, criteria)
    conflicts = [
        quote
        for read in denials
        if not about_something_else(question.claim, search.matches, main.passage, read.passage)
        for quote in quotes(corpus, read.passage, "contradicts")
    ]
    if conflicts:
        answer = abstaining(answer, "conflicting_evidence", "Passages disagree. Both sides are quoted.")
        return structs.replace(answer, evidence=(*quotes(corpus, main.passage, "supports"), *conflicts))
    if _at_zero_threshold(answer) in _ROLES and rests_on_withdrawn_text(corpus, deciding, question.claim):
        detail = "The closest text is struck out or commented out, so it may no longer hold. Read it."
        answer = abstaining(answer, "low_confidence", detail)
    role = _ROLES.get(str(answer.value), "closest")
    return structs.replace(answer, evidence=tuple(quotes(corpus, deciding, role)))


def _main(claim: str, focused: Sequence[_Read]) -> _Read:
    """The best match, unless a rival settles what it does not."""
    best = focused[0]
    for read in focused:
        if _firmly(read, "supports") and not objection("supports", read.passage.text, claim):
            # A denial that matches better stands, unless it is firm enough to be one side of a conflict.
            return best if _label(best) == "contradicts" and not _firmly(best, "contradicts") else read
    return best


def _combined(
    question: Relation, matches: Matches, main: _Read, wide: _Read, criteria: Criteria
) -> tuple[Answer, Passage]:
    """The answer, and the passage that decided it."""
    weighing = shipped_weighings().get(criteria.step.manifest_sha256)
    if not (weighing and main.reading.probabilities and wide.reading.probabilities):
        passage, reading = main if _label(main) in _ROLES else wide
        return judge(question, passage.text, reading, criteria), passage
    found = features(matches, main.passage, main.reading.probabilities, wide.reading.probabilities)
    probabilities = weighing.apply(found)
    key = likeliest(probabilities)
    deciding = wide if _label(main) != key == _label(wide) and key in _ROLES else main
    reading = structs.replace(deciding.reading, probabilities=probabilities)
    # A model may take a change of subject for a denial.
    unrelated = found["similarity"] < LEAST_SIMILARITY
    if key in _ROLES and (unrelated or _label(deciding) != key) and not reading.reason:
        detail = f"It leans to {key!r}, but no passage says so plainly. Read the closest."
        reading = structs.replace(reading, reason="low_confidence", detail=detail)
    return judge(question, deciding.passage.text, reading, criteria, calibrated=True), deciding.passage


def _label(read: _Read) -> str | None:
    return likeliest(read.reading.probabilities) if read.reading.probabilities else read.reading.key


def _firmly(read: _Read, key: str) -> bool:
    probabilities = read.reading.probabilities
    return not read.reading.reason and (
        probabilities[key] >= FIRM if probabilities else read.reading.key == key
    )


def weakest(
    statements: Sequence[ClaimSentence], answers: Sequence[Answer], *, fitted: bool = False
) -> Answer:
    """One answer for a claim of several statements. It is `supports` only if every one of them is.

    A fit's guarantee is for one answer and its top probability, so under a fit no threshold sways the choice.
    """
    if len(answers) == 1:
        return answers[0]
    number = min(range(len(answers)), key=lambda one: _strength(answers[one], fitted=fitted))
    answer = answers[number]
    deciding = answers if answer.value == "supports" else [answer]
    verdicts = (
        SentenceVerdict(
            **statement._asdict(),
            status=one.status,
            value=None if one.value is None else str(one.value),
            reason=one.reason,
            probabilities=one.probabilities,
            detail=one.detail,
            evidence=one.evidence,
        )
        for statement, one in zip(statements, answers, strict=True)
    )
    return structs.replace(
        answer,
        evidence=tuple(dict.fromkeys(quote for one in deciding for quote in one.evidence)),
        sentences=tuple(verdicts),
        detail=answer.detail and f"Sentence {number + 1}: {answer.detail}",
        cached=all(one.cached for one in answers),
    )


def _at_zero_threshold(answer: Answer) -> str:
    """The value, or the reason to abstain, that a threshold of 0 would give."""
    probabilities = answer.probabilities
    if probabilities and not answer.vetoed and not Acceptance().shortfall(probabilities):
        return likeliest(probabilities)
    return str(answer.reason or answer.value)


def _strength(answer: Answer, *, fitted: bool) -> tuple[int, bool, float]:
    outcome = _at_zero_threshold(answer) if fitted else answer.reason or answer.value
    rank = _WEAKEST_FIRST.index(outcome) if outcome in _WEAKEST_FIRST else len(_WEAKEST_FIRST)
    supported = answer.value == "supports"  # The steps of a cascade have thresholds of their own.
    return rank if answer.judged else -1, supported, (answer.probabilities or {}).get("supports", 0)
