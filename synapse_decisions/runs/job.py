"""What a run asks, and how each record becomes a request."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Self

from msgspec import Struct, structs

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.hashing import digest
from synapse_decisions.core.projection import lookup, project, select
from synapse_decisions.core.question_format import parse_question, to_mapping
from synapse_decisions.core.questions import Question, Relation, Score
from synapse_decisions.core.request import Request
from synapse_decisions.core.sources import Sources
from synapse_decisions.core.values import as_text, check_text, is_blank, json_fields

DEFAULT_ID_FIELD = "id"
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([^{}]+)\}")


class Job(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Either `questions` about a state, or a `source_field` to classify against a `claim_field`."""

    questions: Mapping[str, Question] | None = None
    project: Sequence[str] = ()
    """The fields that make up the state. No other field is ever shown to a provider."""
    template: str | None = None
    """The state as text with `{field}` placeholders, in place of `project`."""
    source_field: str | None = None
    claim_field: str | None = None
    question_field: str | None = None
    """The field with the question that each claim answers. The source is then read as `verify` reads it."""
    context: str | None = None
    """A text that goes before every state or source."""
    threshold: float | None = None
    """The threshold for each yes/no, choice or relation question that has none of its own."""
    id_field: str | None = None
    """Default: `id`, where there is one."""
    sheet: str | None = None
    encoding: str = "utf-8"
    long: bool = False
    """Read an over-long state in passages. A source that is a list of passages always is."""

    def __post_init__(self) -> None:
        fields = [self.project] if isinstance(self.project, str) else self.project
        structs.force_setattr(self, "project", tuple(dict.fromkeys(fields)))
        if self.question_field is not None:
            structs.force_setattr(self, "long", True)
        if self.questions is None:
            if self.source_field is None or self.claim_field is None:
                raise InputError("There is nothing to ask.", "what_to_ask")
            if self.project or self.template is not None:
                raise InputError("The source field is the state.", "state_of_claim")
        elif self._claim_fields:
            raise InputError("A job asks questions or checks claims, but not both.", "what_to_ask")
        else:
            Request("any state", self.questions).checked()
        if self.template is not None and (self.project or not self.fields):
            raise InputError("A template names its fields.", "template")
        for field in (*self.fields, self.id_field or DEFAULT_ID_FIELD):
            check_text(field, "A field's name")
        if self.context is not None:
            check_text(self.context, "The context")

    @property
    def fields(self) -> tuple[str, ...]:
        """The fields that a provider sees."""
        if self.template is not None:
            return tuple(dict.fromkeys(name.strip() for name in _PLACEHOLDER.findall(self.template) if name))
        return tuple(self.project) or self._claim_fields

    @property
    def _claim_fields(self) -> tuple[str, ...]:
        return tuple(f for f in (self.source_field, self.claim_field, self.question_field) if f is not None)

    @property
    def asked(self) -> dict[str, Question]:
        """The questions by id. A relation's claim comes from each row, so its field's name stands in."""
        questions = self.questions or {"relation": Relation(str(self.claim_field))}
        return {
            name: structs.replace(question, threshold=self.threshold)
            if question.threshold is None and not isinstance(question, Score)
            else question
            for name, question in questions.items()
        }

    @property
    def input_hash(self) -> str:
        """A hash that two runs share if they compose their states alike and ask the same questions."""
        questions = {name: question.as_asked() for name, question in self.asked.items()}
        return digest([self.fields, self.template, self.context, questions, *["long"] * self.long])

    def stored(self) -> dict[str, Any]:
        """The job as JSON values, without the context, which may be source text."""
        questions = {name: to_mapping(q) for name, q in (self.questions or {}).items()} or None
        return json_fields(structs.asdict(self) | {"questions": questions, "context": None})

    @classmethod
    def restored(cls, stored: Mapping[str, Any]) -> Self:
        raw = stored["questions"]
        questions = raw and {name: parse_question(q, "A stored question") for name, q in raw.items()}
        return cls(**{**stored, "questions": questions})


class Composer:
    """Turns records into requests. A record that cannot be one raises `InputError`."""

    def __init__(self, job: Job, scope: str | None, claim_scope: str | None) -> None:
        self._job, self._scope, self._claim_scope = job, scope, claim_scope
        self._questions, self._fields = job.asked, job.fields

    def record_id(self, values: Mapping[str, Any]) -> Any:
        return lookup(values, self._job.id_field or DEFAULT_ID_FIELD)

    def text(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """All that is read from a record, by field."""
        text = {field: select(values, field) for field in self._fields}
        if self._job.questions is None:
            for field, value in text.items():
                if field == self._job.source_field and isinstance(value, list | dict):
                    passages = list(value.values()) if isinstance(value, dict) else value
                    if is_blank(passages):
                        raise InputError(f"The field {field!r} lists no passage with any text in it.")
                    if not all(isinstance(passage, str) for passage in passages):
                        raise InputError(
                            f"The field {field!r} must be a text, or a list of texts, or texts by id."
                        )
                elif field != self._job.question_field or not is_blank(value):
                    check_text("" if value is None else value, f"The field {field!r}")
        elif is_blank(text):
            raise InputError(f"The row has nothing in {' or '.join(map(repr, text))}. Give it some text.")
        return text

    def request(self, values: Mapping[str, Any]) -> Request:
        job, questions = self._job, self._questions
        if job.source_field is not None and job.claim_field is not None:
            state = select(values, job.source_field)
            asked = select(values, job.question_field) if job.question_field else None
            questions = {
                "relation": Relation(select(values, job.claim_field), asked, threshold=job.threshold)
            }
            if isinstance(state, dict):
                sources = Sources.of(
                    state if job.context is None else state | {"shared_context": job.context}
                )
                return Request(sources, questions, self._scope, self._claim_scope, long=True)
            if isinstance(state, list) or job.question_field:
                state = state if isinstance(state, list) else [state]
                passages = state if job.context is None else [*state, job.context]
                return Request(passages, questions, self._scope, self._claim_scope, long=True)
        elif job.template is not None:
            state = _PLACEHOLDER.sub(lambda match: _filled(match, values), job.template)
        elif not isinstance(state := project(values, self._fields), str):
            return self._structured(values)
        state = state if job.context is None else f"{job.context}\n\n{state}"
        return Request(state, questions, self._scope, self._claim_scope, long=job.long)

    def probe(self) -> Request:
        """A stand-in for the rows' requests, to find faults of questions or consent before any row."""
        return Request("any state", self._questions, self._scope, self._claim_scope, long=self._job.long)

    def _structured(self, values: Mapping[str, Any]) -> Request:
        state, fields = dict(values), self._fields
        if self._job.context is not None:
            name = "shared_context" if any(re.match(r"/?context\b", field) for field in fields) else "context"
            state, fields = state | {name: self._job.context}, (name, *fields)
        return Request(state, self._questions, self._scope, self._claim_scope, fields, long=self._job.long)


def _filled(match: re.Match[str], values: Mapping[str, Any]) -> str:
    if match[1] is None:
        return match[0][0]
    value = select(values, match[1].strip())
    return "" if value is None else as_text(value)
