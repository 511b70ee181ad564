"""Questions as plain mappings in Jev's shape, and back."""

from collections.abc import Mapping
from typing import Any

from msgspec import structs

from synapse_decisions.core.errors import InputError, input_errors_at
from synapse_decisions.core.questions import Choice, Noul, Question, Relation, Score
from synapse_decisions.core.values import check_name

SINGLE_ID = "answer"
_TYPES: dict[str, type[Question]] = {"noul": Noul, "choice": Choice, "score": Score, "relation": Relation}
_EXAMPLE = '{"type": "noul", "instructions": "Was the delivery late?"}'


def parse_question(raw: object, what: str) -> Question:
    """One question. `what` names it in errors. A null field counts as absent."""
    if not isinstance(raw, Mapping):
        raise InputError(f"{what} must be an object, such as {_EXAMPLE}.")
    name = raw.get("type")
    kind = _TYPES.get(name.strip().lower()) if isinstance(name, str) else None
    if kind is None:
        found = f"has the unknown type {name[:40]!r}" if isinstance(name, str) else "needs a `type`"
        raise InputError(f"{what} {found}. Use noul (yes or no), choice or score.")
    known = ("type", *kind.__struct_fields__)
    if unknown := [field for field in raw if field not in known]:
        raise InputError(
            f"{what} has the unknown field {str(unknown[0])[:40]!r}. A {kind.type} takes: {', '.join(known)}."
        )
    fields = {field: value for field, value in raw.items() if field != "type" and value is not None}
    if kind is Relation and "claim" not in fields:
        raise InputError(f"{what} needs a `claim`.")
    if not isinstance(fields.get("with_confidence", False), bool):
        raise InputError(f"{what}: `with_confidence` must be true or false.")
    with input_errors_at(f"{what}:"):
        return kind(**fields)


def parse_questions(raw: object, what: str) -> dict[str, Question]:
    """Questions by id, in the order given. A single question, with no id, gets the id `answer`."""
    if not isinstance(raw, Mapping) or not raw:
        raise InputError(f'{what} must map ids to questions, such as {{"late": {_EXAMPLE}}}.')
    if isinstance(raw.get("type"), str) or isinstance(raw.get("instructions"), str):
        return {SINGLE_ID: parse_question(raw, what)}
    if isinstance(inner := raw.get("questions"), Mapping) and not isinstance(inner.get("type"), str):
        raise InputError(f"{what} must hold the questions alone. Keep just what is under `questions`.")
    for name in raw:
        check_name(name, f"{what}: a question's id")
    return {name: parse_question(item, f"{what}: the question {name[:80]!r}") for name, item in raw.items()}


def to_mapping(question: Question) -> dict[str, Any]:
    """Every field that is set. `parse_question` turns it back into the same question."""
    fields = structs.asdict(question)
    return {"type": question.type} | {n: v for n, v in fields.items() if v is not None and v is not False}


def to_jev(question: Question) -> dict[str, Any]:
    """Only the fields that Jev knows: thresholds, hypotheses, examples and `with_confidence` are left out."""
    fields = to_mapping(question)
    return {name: fields[name] for name in ("type", "instructions", "criteria", "claim") if name in fields}
