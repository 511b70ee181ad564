"""Our questions as the three primitives that hosted APIs know, and their readings back again."""

from msgspec import structs

from synapse_decisions.core.answers import Reading
from synapse_decisions.core.questions import Choice, Noul, Question, Relation, Score
from synapse_decisions.core.values import is_blank
from synapse_decisions.providers.hosted.adapter import Primitive

RELATION = "Going by the given source alone, how does it bear on `claim`?"
RELATION_OPTIONS = {
    "supports": "The source states or directly implies the whole claim",
    "contradicts": "The source states something that cannot be true along with the claim",
    "insufficient": "The source settles the claim neither way",
}
NOUL_LEVELS = {"false": "No: the condition does not hold", "true": "Yes: the condition holds"}
RUBRIC = ("synapse.hosted-rubric/1", RELATION, RELATION_OPTIONS, NOUL_LEVELS)
"""Cached readings are keyed by this, so raise its version when an adapter's wording changes."""

_SIDE_OF_LEVEL = {"0": "false", "1": "true"}


def as_primitive(question: Question, *, gives_confidence: bool) -> Primitive:
    if isinstance(question, Relation):
        return Choice({"question": RELATION, "claim": question.claim}, RELATION_OPTIONS)
    if not isinstance(question, Noul):
        return question
    if is_blank([question.instructions, question.criteria]):  # The question has only hypotheses.
        question = structs.replace(question, criteria=question.hypotheses)
    if not (question.with_confidence and gives_confidence):
        return question
    criteria = question.criteria or {}
    levels = [
        level if is_blank(text := criteria.get(side)) else {"answer": level, "condition": text}
        for side, level in NOUL_LEVELS.items()
    ]
    return Score(question.instructions, levels)


def as_asked(reading: Reading, question: Question, sent: Primitive) -> Reading:
    """If a noul was sent as a two-level score, turn the reading's levels back into true and false."""
    if not (isinstance(question, Noul) and isinstance(sent, Score)):
        return reading
    levels = reading.probabilities
    return structs.replace(
        reading,
        probabilities=levels and {_SIDE_OF_LEVEL[level]: p for level, p in levels.items()},
        key=reading.key and _SIDE_OF_LEVEL[reading.key],
    )
