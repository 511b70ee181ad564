"""OpenAI's decisions API, where questions are arrays and descriptions are plain strings."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct

from synapse_decisions.config.schema import HostedEntry
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.questions import Choice, Noul, Score
from synapse_decisions.core.values import Content, as_text, is_blank
from synapse_decisions.providers.hosted.adapter import (
    Adapter,
    InvalidReply,
    Primitive,
    Stated,
    shaped,
    unique,
)

MAX_QUESTIONS = 400
MAX_JSON_DEPTH, MAX_JSON_VALUES, MAX_JSON_BYTES = 32, 10_000, 256 * 1024


class _Named(Struct, frozen=True):
    name: str


class _Weight(Struct, frozen=True):
    value: str | int
    probability: float
    label: str | None = None


class _Answer(Struct, frozen=True):
    type: str
    probability: float | None = None
    choice: str | None = None
    score: float | None = None
    probabilities: list[_Weight] | None = None
    confidence: float | None = None


class OpenAI(Adapter):
    base_url = "https://api.openai.com"
    route = "/decisions"

    def prices(self, model: str) -> tuple[float, float] | None:
        return (0.10, 0.0) if model == "gpt-6-luna" else None

    def body(self, entry: HostedEntry, state: Content, questions: Mapping[str, Primitive]) -> dict[str, Any]:
        if len(questions) > MAX_QUESTIONS:
            raise InputError(
                f"OpenAI takes {MAX_QUESTIONS} questions at once; this has {len(questions)}. Ask fewer."
            )
        asked = [{"name": name, **_question(question)} for name, question in questions.items()]
        return {"model": entry.model, "input": _input(state), "questions": asked}

    def answers(self, reply: Mapping[str, Any], questions: Mapping[str, Primitive]) -> Mapping[str, object]:
        answers = shaped(reply.get("answers"), list[object], "it")
        return unique(((shaped(answer, _Named, "an answer").name, answer) for answer in answers), "an answer")

    def stated(self, answer: object) -> Stated:
        given = shaped(answer, _Answer, "it")
        if given.type == "noul":
            raise InvalidReply("it is of another type than the question")
        weights = given.probabilities or []
        labels = {str(weight.value): weight.label for weight in weights if weight.label is not None}
        return Stated(
            type="noul" if given.type == "predicate" else given.type,
            noul=given.probability,
            choice=given.choice,
            score=given.score,
            probabilities=unique(((str(w.value), w.probability) for w in weights), "an option") or None,
            legend=labels or None,
            confidence=given.confidence,
        )


def _question(question: Primitive) -> dict[str, Any]:
    instructions = "" if is_blank(question.instructions) else as_text(question.instructions or "")
    match question:
        case Noul():
            sides = [
                f"{side.capitalize()} when: {as_text(text)}"
                for side, text in (question.criteria or {}).items()
                if text
            ]
            return {"type": "predicate", "instructions": "\n".join(filter(None, [instructions, *sides]))}
        case Choice():
            choices = [
                {"value": name, "description": as_text(text)} if text else {"value": name}
                for name, text in question.options.items()
            ]
            return {
                "type": "choice",
                "instructions": instructions or "Which option fits?",
                "choices": choices,
            }
        case Score():
            levels = [{"label": as_text(level)} for level in question.criteria]
            return {"type": "score", "instructions": instructions or "Which level fits?", "levels": levels}


def _input(state: Content) -> str | list[dict[str, Any]]:
    """JSON as JSON where the API takes it, and anything else as text."""
    text = as_text(state)
    objects = isinstance(state, dict) or all(isinstance(item, dict) for item in state)
    if not objects or len(text.encode()) > MAX_JSON_BYTES:
        return text
    depths = list(_depths(state, 1))
    if len(depths) > MAX_JSON_VALUES or max(depths) > MAX_JSON_DEPTH:
        return text
    return [{"role": "user", "content": [{"type": "input_json", "data": state}]}]


def _depths(value: object, depth: int) -> Iterator[int]:
    yield depth
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _depths(item, depth + 1)
