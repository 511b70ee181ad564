"""One question's search of a corpus, and the passages that it offers to a model.

A claim gets its best sentence, that sentence's rivals, and the best sentences together. A noul gets only
the last. A choice or a score is about the text as a whole, so it gets the best windows.
"""

from collections.abc import Collection
from dataclasses import dataclass

from synapse_decisions.core.questions import Choice, Noul, Question, Relation, Score
from synapse_decisions.core.values import texts_in
from synapse_decisions.retrieval.passages import (
    Passage,
    PassageSelection,
    best_windows,
    others,
    select,
    surroundings,
)
from synapse_decisions.retrieval.search import Corpus, Matches
from synapse_decisions.text.state import as_words

MAX_PASSAGES = 6
"""For a choice or a score."""


@dataclass(slots=True)
class Search:
    question: Question
    corpus: Corpus
    matches: Matches
    cited: Collection[str | None] = ()
    """If there are any, support is sought only in the sources with these ids."""
    statements: int = 0
    """For a sentence of an assistant's answer, how many statements that answer has."""
    said: Collection[str] = ()
    """The stems of the whole claim, and of the question that it answers."""
    selection: PassageSelection | None = None
    """For a claim, what `passages` last chose."""
    room: int = 0

    def passages(self, room: int, *, padded: bool, denials: bool) -> list[Passage]:
        """Passages that differ from each other, each within about `room` tokens.

        For a claim, the wide one may be `padded`, and sentences that might be `denials` of it may be added.
        """
        corpus, matches, self.room = self.corpus, self.matches, room
        if isinstance(self.question, Choice | Score):
            chosen = best_windows(corpus, matches, MAX_PASSAGES, room)
        elif isinstance(self.question, Noul):
            chosen = [select(corpus, matches, room).wide]
        else:
            within = matches.only(corpus.sentences_of(self.cited)) if self.cited else matches
            focused, wide, _ = select(corpus, within, room, padded=padded)
            self.selection = PassageSelection(
                focused, wide, others(corpus, matches, room, focused) if denials else ()
            )
            chosen = [*focused, wide, *self.selection.others]
        by_text: dict[str, Passage] = {}
        for passage in chosen:
            by_text.setdefault(passage.text, passage)
        return list(by_text.values())

    def around(self, passage: Passage) -> Passage:
        return surroundings(self.corpus, self.matches, passage, self.room, self.said)


def queries_for(question: Question) -> list[str]:
    if isinstance(question, Relation):
        return [" ".join(filter(None, (question.question, question.claim)))]
    if isinstance(question, Noul):
        sides = [*(question.criteria or {}).values(), *(question.hypotheses or {}).values()]
        return [" ".join(texts_in([question.instructions, sides]))]
    if isinstance(question, Choice):
        return [" ".join(texts_in([as_words(name), text])) for name, text in question.options.items()]
    return [" ".join(texts_in([question.instructions, level])) for level in question.criteria]
