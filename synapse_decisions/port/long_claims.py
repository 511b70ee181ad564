"""A claim against a corpus: each statement on its few passages, and then the weakest of them."""

from collections.abc import Sequence

from msgspec import structs

from synapse_decisions.core.acceptance import Acceptance, likeliest
from synapse_decisions.core.answers import Answer
from synapse_decisions.core.claims import Statement
from synapse_decisions.core.combining import about_something_else, features
from synapse_decisions.core.evidence import Role, SentenceVerdict
from synapse_decisions.core.fit import QuestionFit
from synapse_decisions.core.guards import objection
from synapse_decisions.core.passages import Passage, quotes, rests_on_withdrawn_text, select
from synapse_decisions.core.questions import Relation
from synapse_decisions.core.search import Corpus, Matches
from synapse_decisions.models.weighings import shipped_weighings
from synapse_decisions.port.passage_reader import PassageReader, Read, abstaining, failure_among

FIRM = 0.9
"""The raw probability from which a passage's word counts as one side of a disagreement."""
LEAST_SIMILARITY = 0.25
_ROLES: dict[str | None, Role] = {"supports": "supports", "contradicts": "contradicts"}
_WEAKEST_FIRST = ("contradicts", "conflicting_evidence", "insufficient", "low_confidence", "no_probabilities")


class StatementTrial:
    def __init__(self, question: Relation, corpus: Corpus, matches: Matches) -> None:
        self.question, self._corpus, self._matches = question, corpus, matches

    def choose(self, room: int) -> list[Passage]:
        self._selection = select(self._corpus, self._matches, room)
        return [*self._selection.focused, self._selection.wide]

    def decide(self, reader: PassageReader, reads: Sequence[Read], fit: QuestionFit | None) -> Answer:
        if (failure := failure_among(reads)) is not None:
            return failure
        by_text = {read.passage.text: read for read in reads}
        focused = [by_text[one.text] for one in self._selection.focused if one.text in by_text]
        main = self._main(focused)
        wide = by_text.get(self._selection.wide.text, main)
        denials = [read for read in focused if read is not main and self._disagrees(main, read)]
        if _firmly(main, "supports") and any(_firmly(read, "contradicts") for read in focused):
            wide = main  # It holds the rivals too, and a denial among them has been dealt with by itself.
        answer, deciding = self._combined(reader, main, wide, fit)
        if denials:
            answer = abstaining(answer, "conflicting_evidence", "Passages disagree. Both sides are quoted.")
            sides = [*quotes(self._corpus, main.passage, "supports")]
            sides += (one for read in denials for one in quotes(self._corpus, read.passage, "contradicts"))
            return structs.replace(answer, evidence=tuple(sides))
        if _unbarred(answer) in _ROLES and rests_on_withdrawn_text(
            self._corpus, deciding.passage, self.question.claim
        ):
            detail = "The closest text is struck out or commented out, so it may no longer hold. Read it."
            answer = abstaining(answer, "low_confidence", detail)
        role = _ROLES.get(str(answer.value), "closest")
        return structs.replace(answer, evidence=tuple(quotes(self._corpus, deciding.passage, role)))

    def _main(self, focused: Sequence[Read]) -> Read:
        """The best match, unless a rival settles what it does not."""
        best = focused[0]
        for read in focused:
            if _firmly(read, "supports") and not objection(
                "supports", read.passage.text, self.question.claim
            ):
                # A denial that matches better stands, unless it is firm enough to be one side of a conflict.
                return best if _label(best) == "contradicts" and not _firmly(best, "contradicts") else read
        return best

    def _disagrees(self, main: Read, other: Read) -> bool:
        return (
            _firmly(main, "supports")
            and _firmly(other, "contradicts")
            and not about_something_else(self.question.claim, self._matches, main.passage, other.passage)
        )

    def _combined(
        self, reader: PassageReader, main: Read, wide: Read, fit: QuestionFit | None
    ) -> tuple[Answer, Read]:
        weighing = shipped_weighings().get(reader.account.steps[main.answer.step].manifest_sha256)
        if not (weighing and main.reading.probabilities and wide.reading.probabilities):
            deciding = main if _label(main) in _ROLES else wide
            return reader.settle(self.question, deciding, deciding.reading, fit), deciding
        found = features(self._matches, main.passage, main.reading.probabilities, wide.reading.probabilities)
        probabilities = weighing.apply(found)
        key = likeliest(probabilities)
        deciding = wide if _label(main) != key == _label(wide) and key in _ROLES else main
        reading = structs.replace(deciding.reading, probabilities=probabilities)
        unrelated = (
            found["similarity"] < LEAST_SIMILARITY
        )  # A model may take a change of subject for a denial.
        if key in _ROLES and (unrelated or _label(deciding) != key) and not reading.reason:
            detail = f"It leans to {key!r}, but no passage says so plainly. Read the closest."
            reading = structs.replace(reading, reason="low_confidence", detail=detail)
        return reader.settle(self.question, deciding, reading, fit, calibrated=True), deciding


def _label(read: Read) -> str | None:
    return likeliest(read.reading.probabilities) if read.reading.probabilities else read.reading.key


def _firmly(read: Read, key: str) -> bool:
    probabilities = read.reading.probabilities
    return not read.reading.reason and (
        probabilities[key] >= FIRM if probabilities else read.reading.key == key
    )


def weakest(statements: Sequence[Statement], answers: Sequence[Answer], *, fitted: bool = False) -> Answer:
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


def _unbarred(answer: Answer) -> str:
    """The value, or the reason to abstain, that a threshold of 0 would give."""
    probabilities = answer.probabilities
    if probabilities and not answer.vetoed and not Acceptance().shortfall(probabilities):
        return likeliest(probabilities)
    return str(answer.reason or answer.value)


def _strength(answer: Answer, *, fitted: bool) -> tuple[int, bool, float]:
    outcome = _unbarred(answer) if fitted else answer.reason or answer.value
    rank = _WEAKEST_FIRST.index(outcome) if outcome in _WEAKEST_FIRST else len(_WEAKEST_FIRST)
    supported = answer.value == "supports"  # The steps of a cascade have thresholds of their own.
    return rank if answer.judged else -1, supported, (answer.probabilities or {}).get("supports", 0)
