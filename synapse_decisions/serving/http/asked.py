"""A body made into a request for the port. That is slow for a large one, so it is part of parsing."""

from msgspec import Struct

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.messages import Terms
from synapse_decisions.core.request import Request
from synapse_decisions.core.values import to_json
from synapse_decisions.serving.http.admission import tokens_needed

MAX_QUESTIONS = 256


class Asked(Struct, frozen=True):
    model: str | None
    request: Request
    terms: Terms | None = None
    """Where they differ from those of the native routes."""

    def __post_init__(self) -> None:
        if len(self.request.questions) > MAX_QUESTIONS:
            raise InputError(f"A request takes at most {MAX_QUESTIONS} questions. Send them in several.")

    @property
    def tokens(self) -> float:
        """By the state's size as JSON, since its names and brackets are held and read too."""
        return tokens_needed(to_json(self.request.content), self.request.questions.values())
