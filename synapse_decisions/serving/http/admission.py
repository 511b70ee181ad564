"""The bound on the work that the server holds, so that it admits only what it can answer in time."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from msgspec import Struct

from synapse_decisions.config.machine import usable_cores
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.limits import MAX_PAIR_TOKENS
from synapse_decisions.core.messages import Terms
from synapse_decisions.core.questions import Choice, Question, Relation, Score
from synapse_decisions.core.request import Request
from synapse_decisions.core.sources import Sources
from synapse_decisions.core.values import to_json
from synapse_decisions.serving.http.replies import busy
from synapse_decisions.text.tokens import HYPOTHESIS_TOKENS, estimate_tokens

MAX_QUESTIONS = 256
REQUESTS_PER_CORE = 32
TOKENS_PER_CORE = 30_000
"""A slow core gets through this many in under a minute."""
LARGEST_SHARE = 0.4
"""No request counts for more than this share of capacity, so two huge ones leave room for small ones."""
CHARACTERS_PER_SENTENCE = 100
MOST_OPTIONS_READ = 16
INDEXING_COST = 0.15
"""The relative cost of each token of a long text, which the embedding model reads once."""
_SATURATING_CHARACTERS = 1_000_000
"""This much text counts as the largest share without being measured, which would hold up other requests."""


def tokens_needed(text: str, questions: Iterable[Question]) -> float:
    """A rough guess at a request's work, made without a tokenizer."""
    tokens = estimate_tokens(text)
    pairs = sum(map(_pairs, questions))
    return pairs * (min(tokens, 4 * MAX_PAIR_TOKENS) + HYPOTHESIS_TOKENS) + tokens * INDEXING_COST


def _pairs(question: Question) -> int:
    if isinstance(question, Relation):  # Each sentence of a claim may be judged by itself.
        return max(1, len(question.claim) // CHARACTERS_PER_SENTENCE)
    return min(len(question.keys), MOST_OPTIONS_READ) if isinstance(question, Choice | Score) else 1


class Asked(Struct, frozen=True):
    """A body made into a request for the port. That is slow for a large one, so it is part of parsing."""

    model: str | None
    request: Request
    terms: Terms | None = None
    """Set only if the remedies differ from those of the native routes."""

    def __post_init__(self) -> None:
        if len(self.request.questions) > MAX_QUESTIONS:
            raise InputError(f"A request takes at most {MAX_QUESTIONS} questions. Send them in several.")

    @property
    def tokens(self) -> float:
        """The work, estimated from the state as JSON, since its names and brackets are read too."""
        state, questions = self.request.state, self.request.questions.values()
        if isinstance(state, Sources) and state.characters > _SATURATING_CHARACTERS:
            return math.inf
        return tokens_needed(to_json(self.request.content), questions)


class Admission:
    def __init__(self) -> None:
        cores = usable_cores()
        self._most_requests, self._most_tokens = cores * REQUESTS_PER_CORE, cores * TOKENS_PER_CORE
        self.requests = self._tokens = 0

    @contextmanager
    def admit(self, tokens: float) -> Iterator[None]:
        share = round(min(tokens, self._most_tokens * LARGEST_SHARE))
        if self.requests >= self._most_requests or self._tokens + share > self._most_tokens:
            raise busy("at capacity")
        self.requests += 1
        self._tokens += share
        try:
            yield
        finally:
            self.requests -= 1
            self._tokens -= share
