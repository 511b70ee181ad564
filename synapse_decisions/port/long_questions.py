"""A typed question about a corpus.

A noul is read once, on the sentences that bear on it most. A choice or a score is about the text as a
whole, so its best windows are read and pooled.
"""

import math
from collections.abc import Sequence

from msgspec import structs

from synapse_decisions.core.answers import Answer
from synapse_decisions.core.combining import pooled
from synapse_decisions.core.fit import QuestionFit
from synapse_decisions.core.passages import Passage, best_windows, quotes, select
from synapse_decisions.core.questions import Choice, Noul, Score
from synapse_decisions.core.search import Corpus, Matches
from synapse_decisions.core.values import texts_in
from synapse_decisions.port.passage_reader import (
    MAX_PASSAGES,
    PassageReader,
    Read,
    abstaining,
    failure_among,
)
from synapse_decisions.providers.local.typed.state import as_words

RELEVANCE_SCALE = 0.1
"""A window whose best match to an option is this much better counts e times as much in a choice."""


def queries_for(question: Noul | Choice | Score) -> list[str]:
    if isinstance(question, Noul):
        sides = [*(question.criteria or {}).values(), *(question.hypotheses or {}).values()]
        return [" ".join(texts_in([question.instructions, sides]))]
    if isinstance(question, Choice):
        return [" ".join(texts_in([as_words(name), text])) for name, text in question.options.items()]
    return [" ".join(texts_in([question.instructions, level])) for level in question.criteria]


class QuestionTrial:
    def __init__(self, question: Noul | Choice | Score, corpus: Corpus, matches: Matches) -> None:
        self.question, self._corpus, self._matches = question, corpus, matches

    def choose(self, room: int) -> list[Passage]:
        if isinstance(self.question, Noul):
            return [select(self._corpus, self._matches, room).wide]
        return best_windows(self._corpus, self._matches, MAX_PASSAGES, room)

    def decide(self, reader: PassageReader, reads: Sequence[Read], fit: QuestionFit | None) -> Answer:
        if (failure := failure_among(reads)) is not None:
            return failure
        # A window in which the provider found nothing to go on has no vote.
        voters = [read for read in reads if not read.reading.reason] or [reads[0]]
        reading = voters[0].reading
        distributions = [read.reading.probabilities for read in voters if read.reading.probabilities]
        if len(distributions) == len(voters) > 1:
            probabilities = pooled(distributions, [self._weight(read.passage) for read in voters])
            reading = structs.replace(reading, probabilities=probabilities, confidence=None)
        answer = reader.settle(self.question, voters[0], reading, fit)
        sides = {read.answer.value: read for read in reversed(voters) if read.answer.status == "answered"}
        if len(sides) > 1 and (answer.status == "abstained" or not reading.probabilities):
            doubt = abstaining(answer, "conflicting_evidence", "Windows disagree. Each side is quoted.")
            # A lower threshold would accept this mean, so `calibrate` must count it.
            answer = structs.replace(doubt, vetoed=answer.vetoed)
            quoted = list(sides.values())
        else:
            quoted = [sides.get(answer.value, voters[0])]
        evidence = (one for read in quoted for one in quotes(self._corpus, read.passage, "closest"))
        return structs.replace(answer, evidence=tuple(evidence))

    def _weight(self, passage: Passage) -> float:
        relevance = self._matches.scores[passage.seed] if isinstance(self.question, Choice) else 0
        return len(passage.text) * math.exp(relevance / RELEVANCE_SCALE)
