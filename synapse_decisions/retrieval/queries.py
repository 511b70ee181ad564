"""One question's search of a corpus, and the passages that it offers to a model.

A claim gets its best sentence, that sentence's rivals, and the best sentences together. A noul gets only
the last. A choice or a score is about the text as a whole, so it gets the best windows.
"""

from dataclasses import dataclass

from synapse_decisions.core.questions import Choice, Noul, Question, Relation, Score
from synapse_decisions.core.values import texts_in
from synapse_decisions.retrieval.passages import Passage, PassageSelection, best_windows, select
from synapse_decisions.retrieval.search import Corpus, Matches
from synapse_decisions.text.state import as_words

MAX_PASSAGES = 6
"""For one question, or one sentence of a claim. A hosted provider gets no more than its max_calls."""


@dataclass(slots=True)
class Search:
    question: Question
    corpus: Corpus
    matches: Matches
    selection: PassageSelection | None = None
    """For a claim, what `passages` last chose."""

    def passages(self, room: int, most: int, *, padded: bool) -> list[Passage]:
        """Passages that differ from each other, each within about `room` tokens."""
        if isinstance(self.question, Choice | Score):
            chosen = best_windows(self.corpus, self.matches, MAX_PASSAGES, room)
        else:
            padded = padded and isinstance(self.question, Relation)
            self.selection = select(self.corpus, self.matches, room, padded=padded)
            focused = self.selection.focused if isinstance(self.question, Relation) else []
            chosen = [*focused, self.selection.wide]
        by_text: dict[str, Passage] = {}
        for passage in chosen:
            by_text.setdefault(passage.text, passage)
        return list(by_text.values())[:most]


def queries_for(question: Question) -> list[str]:
    if isinstance(question, Relation):
        return [question.claim]
    if isinstance(question, Noul):
        sides = [*(question.criteria or {}).values(), *(question.hypotheses or {}).values()]
        return [" ".join(texts_in([question.instructions, sides]))]
    if isinstance(question, Choice):
        return [" ".join(texts_in([as_words(name), text])) for name, text in question.options.items()]
    return [" ".join(texts_in([question.instructions, level])) for level in question.criteria]
