"""The plan stage for a claim: finding its statements, and what is searched for and judged for each."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from msgspec import structs

from synapse_decisions.core.answers import Reading
from synapse_decisions.core.questions import Question, Relation
from synapse_decisions.judging.acts import ActReader
from synapse_decisions.judging.calibration import DefaultCalibration
from synapse_decisions.providers.base import CallFailed
from synapse_decisions.retrieval.indexer import all_of
from synapse_decisions.text.citations import Citable
from synapse_decisions.text.claims import Statements, statements
from synapse_decisions.text.words import content_stems


class Part(NamedTuple):
    """What is searched for and judged by itself: a typed question, or one statement of a claim."""

    question: Question
    cited: tuple[str | None, ...] = ()
    statements: int = 0
    own: Question | None = None
    """The statement without its antecedent, which is all that its cited sources need support."""
    said: frozenset[str] = frozenset()


async def read_statements(
    question: Relation,
    citable: Citable,
    judge: DefaultCalibration | None,
    read: Callable[[str], Awaitable[Reading]],
) -> Statements:
    """With a judge, a model helps to tell which clauses claim nothing."""
    acts = ActReader(judge)

    async def add(clause: str) -> None:
        reading = await read(clause)
        if reading.reason and reading.failed and reading.reason != "input_too_long":
            raise CallFailed(reading.reason, reading.detail or "")
        acts.add(clause, reading)

    while True:  # Which clauses matter can depend on what others were found to do.
        found = statements(question.claim, question.question, citable, acts)
        wanted, acts.wanted = acts.wanted, []
        if not wanted:
            return found
        await all_of([add(clause) for clause in wanted])


def parts_of(question: Relation, found: Statements) -> list[Part]:
    count = len(found.checked) if question.question or len(found.checked) > 1 else 0
    said = frozenset(content_stems(f"{question.question or ''} {question.claim}"))
    parts = []
    for one in found.checked:
        own = structs.replace(question, claim=one.text, question=one.topic)
        whole = structs.replace(own, claim=f"{one.antecedent} {one.text}".strip())
        parts.append(Part(whole, one.cited, count, own, said))
    return parts
