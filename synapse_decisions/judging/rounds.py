"""Reading a statement's passages in rounds, so that those which could change little are never read."""

from collections.abc import Iterator, Mapping

from synapse_decisions.core.answers import Reading
from synapse_decisions.judging.claims import judged_support, settled_support
from synapse_decisions.judging.judge import Criteria, at_zero_threshold
from synapse_decisions.judging.shipped import answer_judge
from synapse_decisions.judging.suspects import suspects
from synapse_decisions.retrieval.passages import Passage
from synapse_decisions.retrieval.queries import Search


def rounds(
    search: Search, passages: list[Passage], readings: Mapping[str, Reading], criteria: Criteria
) -> Iterator[list[Passage]]:
    """The caller adds each round's readings to `readings` before it asks for the next.

    A lone claim has all its `passages` read in the first. A statement among several starts with its best.
    """
    selection, judge = search.selection, answer_judge(criteria.step)
    if not (selection and judge):
        yield passages
        return
    yield selection.focused[:1] if search.statements > 1 else passages
    if not settled_support(search, readings, criteria):
        yield [*selection.focused, selection.wide]
    answer, main = judged_support(search, readings, criteria)
    if "supports" in (main.label, leaning := at_zero_threshold(answer)):
        yield suspects(search, judge) + ([search.around(main.passage)] if leaning == "supports" else [])
