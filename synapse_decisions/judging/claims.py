"""Judging a claim against a corpus: each sentence on its few passages, and then the weakest of them."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from msgspec import structs

from synapse_decisions.core.answers import Answer, Reading
from synapse_decisions.core.evidence import Role, SentenceVerdict
from synapse_decisions.core.probability import likeliest, log_of, softmax
from synapse_decisions.core.questions import Relation
from synapse_decisions.judging.acceptance import Acceptance
from synapse_decisions.judging.guards import objection
from synapse_decisions.judging.judge import Criteria, abstaining, judge
from synapse_decisions.judging.shipped import shipped_calibrations
from synapse_decisions.retrieval.passages import Passage, quotes, rests_on_withdrawn_text
from synapse_decisions.retrieval.queries import Search
from synapse_decisions.retrieval.search import Matches
from synapse_decisions.text.claims import ClaimSentence
from synapse_decisions.text.words import WORD, fold

SUBJECT_WORDS = 2
FIRM = 0.9
"""The raw probability from which a passage's word counts as one side of a disagreement."""
LEAST_SIMILARITY = 0.25
SUPPORT_LEAN = 2.0
"""One passage is enough to support a claim, so the mean of two understates the logit by about this."""
_ROLES: dict[str | None, Role] = {"supports": "supports", "contradicts": "contradicts"}
_WEAKEST_FIRST = ("contradicts", "conflicting_evidence", "insufficient", "low_confidence", "no_probabilities")


class PassageRead(NamedTuple):
    passage: Passage
    reading: Reading


def judge_claim(search: Search, readings: Mapping[str, Reading], criteria: Criteria) -> Answer:
    """One sentence of a claim. `readings` holds those of the passages that were read, by their text."""
    question, corpus = search.question, search.corpus
    assert isinstance(question, Relation)
    main, wide, denials = chosen_reads(search, readings)
    answer, deciding = _combined(search, main, wide, criteria)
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


def chosen_reads(
    search: Search, readings: Mapping[str, Reading]
) -> tuple[PassageRead, PassageRead, list[PassageRead]]:
    """The focused passage that counts, the wide one, and any that firmly deny what the first supports."""
    selection = search.selection
    assert isinstance(search.question, Relation)
    assert selection
    focused = [PassageRead(one, readings[one.text]) for one in selection.focused if one.text in readings]
    main = _main(search.question.claim, focused)
    denials = [read for read in focused if _firmly(main, "supports") and _firmly(read, "contradicts")]
    # The wide passage holds the rivals too, and a denial among them is dealt with by itself.
    if denials or selection.wide.text not in readings:
        return main, main, denials
    return main, PassageRead(selection.wide, readings[selection.wide.text]), denials


def combined_reading(search: Search, main: PassageRead, wide: PassageRead) -> tuple[Reading, str | None]:
    """The mean of the two readings, and the text behind it. A source read whole is a plain pair."""
    if len(search.corpus.sources) == 1 and len(wide.passage.sentences) == len(search.corpus.table):
        return wide.reading, None
    first, second = main.reading, wide.reading
    assert first.probabilities
    assert second.probabilities
    logits = {
        key: (log_of(p) + log_of(second.probabilities[key])) / 2
        for key, p in first.probabilities.items()
        if p
    }
    logits["supports"] += SUPPORT_LEAN
    probabilities = dict.fromkeys(first.probabilities, 0.0) | softmax(logits)
    probes = {key: (value + (second.probes or {})[key]) / 2 for key, value in (first.probes or {}).items()}
    return structs.replace(
        first, probabilities=probabilities, probes=probes
    ), f"{main.passage.text}\n{wide.passage.text}"


def _main(claim: str, focused: Sequence[PassageRead]) -> PassageRead:
    """The best match, unless a rival settles what it does not."""
    best = focused[0]
    for read in focused:
        if _firmly(read, "supports") and not objection("supports", read.passage.text, claim):
            # A denial that matches better stands, unless it is firm enough to be one side of a conflict.
            return best if _label(best) == "contradicts" and not _firmly(best, "contradicts") else read
    return best


def _combined(
    search: Search, main: PassageRead, wide: PassageRead, criteria: Criteria
) -> tuple[Answer, Passage]:
    """The answer, and the passage that decided it. Without a shipped judge, one passage's reading stands."""
    if (criteria.step.manifest_sha256, "relation") not in shipped_calibrations():
        passage, reading = main if _label(main) in _ROLES else wide
        return judge(search.question, passage.text, reading, criteria), passage
    reading, searched = combined_reading(search, main, wide)
    key = likeliest(reading.probabilities or {})
    deciding = wide if _label(main) != key == _label(wide) and key in _ROLES else main
    # A model may take a change of subject for a denial.
    similarity = search.matches.similarity[list(main.passage.sentences)].max()
    unrelated = search.corpus.has_vectors and similarity < LEAST_SIMILARITY
    if key in _ROLES and (unrelated or _label(deciding) != key) and not reading.reason:
        detail = f"It leans to {key!r}, but no passage says so plainly. Read the closest."
        reading = structs.replace(reading, reason="low_confidence", detail=detail)
    premise = (deciding if searched else wide).passage.text
    return judge(search.question, premise, reading, criteria, searched=searched), deciding.passage


def about_something_else(claim: str, matches: Matches, supporting: Passage, denying: Passage) -> bool:
    """Whether a passage only seems to disagree, as the price of one plan does with that of another.

    It does if it lacks a word of the claim's subject, and that word is a name or not the only difference.
    """
    lacking = np.flatnonzero(matches.hits[supporting.seed] & ~matches.hits[denying.seed]).tolist()
    subject = [matches.words[number] for number in lacking if number < SUBJECT_WORDS]
    names = {fold(word) for word in WORD.findall(claim)[1:] if not word.islower() and not word.isdigit()}
    apart = any(second - first > 1 for first, second in pairwise(lacking))
    return bool(subject) and (apart or not names.isdisjoint(subject))


def _label(read: PassageRead) -> str | None:
    return likeliest(read.reading.probabilities) if read.reading.probabilities else read.reading.key


def _firmly(read: PassageRead, key: str) -> bool:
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
