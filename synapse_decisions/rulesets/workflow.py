"""A ruleset with its definitions, checked against each other once, when they are loaded."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from msgspec import structs

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.projection import lookup
from synapse_decisions.core.question_format import parse_question
from synapse_decisions.core.questions import Question
from synapse_decisions.core.values import as_key, check_json
from synapse_decisions.rulesets.artifacts import (
    ArgumentsGate,
    Conditions,
    Definition,
    Evaluation,
    Ruleset,
    Value,
    pointer_to,
    within,
)
from synapse_decisions.rulesets.pins import Pinned, follow, locate
from synapse_decisions.rulesets.schemas import Schema, check_schema, referred, violation


def keys_of(wanted: Value | tuple[Value, ...]) -> set[str]:
    return set(map(as_key, wanted if isinstance(wanted, tuple) else [wanted]))


@dataclass(frozen=True, slots=True)
class Item:
    """One evaluation, ready to ask."""

    evaluation: Evaluation
    definition: Pinned[Definition]
    question: Question
    """The definition's question, with the ruleset's acceptance in place of its own."""
    sources: Mapping[str, str]
    """A pointer into the input for each field of the definition."""

    def state(self, given: object) -> dict[str, Any] | None:
        """What the question reads of the input, or None if it is optional and its field is absent."""
        if self.evaluation.if_present and lookup(given, self.evaluation.if_present) is None:
            return None
        found = {name: lookup(given, pointer) for name, pointer in self.sources.items()}
        return {name: value for name, value in found.items() if value is not None}


@dataclass(frozen=True, slots=True)
class Workflow:
    pinned: Pinned[Ruleset]
    items: Mapping[str, Item]

    @property
    def ruleset(self) -> Ruleset:
        return self.pinned.artifact

    @classmethod
    def follow(cls, reference: str, holder: Path) -> Self:
        """The ruleset that a reference in the file `holder` pins, with its definitions."""
        loaded, path = follow(reference, holder, Ruleset), locate(reference, holder)
        ruleset = loaded.artifact
        check_schema(ruleset.input_schema, f"{path}: input_schema")
        definitions = {ref: _definition(ref, path) for ref in {e.definition for e in ruleset.evaluations}}
        items: dict[str, Item] = {}
        for evaluation in ruleset.evaluations:
            what = f"{path}, evaluation {evaluation.alias!r}"
            if evaluation.alias in items:
                raise InputError(f"{what}: the alias is used twice. Rename one.")
            _check_conditions(evaluation.when, items, what)
            items[evaluation.alias] = item = _item(evaluation, definitions[evaluation.definition], what)
            needed = [*item.definition.artifact.input_schema.get("required", ()), *evaluation.inputs]
            _check_pointers([*map(item.sources.get, needed), evaluation.if_present], ruleset, what)
        _check_pointers(ruleset.action_inputs, ruleset, f"{path}, action_inputs")
        for rule in ruleset.rules:
            what = f"{path}, rule {rule.reason!r}"
            _check_conditions(rule.when, items, what)
            _check_pointers([rule.select.input if rule.select else None], ruleset, what)
            if rule.select and rule.select.answer and rule.select.answer not in rule.when:
                raise InputError(f"{what}: it selects {rule.select.answer!r}, so `when` must name that too.")
        for gate in ruleset.gates:
            what = f"{path}, gate {gate.reason!r}"
            fields = ("if_present", "input", "name", "allowed_in", "cited", "known_in")
            _check_pointers([getattr(gate, field, None) for field in fields], ruleset, what)
            for name, schema in gate.schemas.items() if isinstance(gate, ArgumentsGate) else ():
                check_schema(schema, f"{what}: the schema of {name!r}")
        return cls(loaded, items)

    def arguments(self, given: object) -> dict[str, Any]:
        """What the action would be given, by pointer, as far as the ruleset says."""
        pointers = [*self.ruleset.action_inputs]
        for gate in self.ruleset.gates:
            pointers += filter(None, (gate.name, gate.input)) if isinstance(gate, ArgumentsGate) else ()
        return {pointer: value for pointer in pointers if (value := lookup(given, pointer)) is not None}

    def states(self, given: object) -> dict[str, dict[str, Any]]:
        """The state of each evaluation that may be asked, once the input has passed every schema."""
        check_json(given, "The input")
        if fault := violation(self.ruleset.input_schema, given):
            raise InputError(f"The input does not fit the ruleset {self.ruleset.id!r}: {fault}.")
        states = {}
        for alias, item in self.items.items():
            if (state := item.state(given)) is not None:
                definition = item.definition.artifact
                if fault := violation(definition.input_schema, state):
                    raise InputError(f"The input does not fit the definition {definition.id!r}: {fault}.")
                states[alias] = state
        return states


def _definition(reference: str, holder: Path) -> Pinned[Definition]:
    definition = follow(reference, holder, Definition)
    check_schema(definition.artifact.input_schema, f"{locate(reference, holder)}: input_schema")
    return definition


def _item(evaluation: Evaluation, definition: Pinned[Definition], what: str) -> Item:
    fields = definition.artifact.input_schema["properties"]
    if unknown := [name for name in evaluation.inputs if name not in fields]:
        raise InputError(f"{what}: its definition has no field {unknown[0]!r}. It has: {', '.join(fields)}.")
    thresholds = {name: p for name, p in structs.asdict(evaluation.acceptance).items() if p is not None}
    question = parse_question(definition.artifact.question | thresholds, f"{what}: the question")
    sources = {name: evaluation.inputs.get(name, pointer_to(name)) for name in fields}
    return Item(evaluation, definition, question, sources)


def _check_conditions(conditions: Conditions, earlier: Mapping[str, Item], what: str) -> None:
    for alias, wanted in conditions.items():
        if alias not in earlier:
            raise InputError(f"{what}: `when` names {alias!r}, which is not an evaluation listed before it.")
        keys = earlier[alias].question.keys
        if unknown := sorted(keys_of(wanted) - set(keys)):
            raise InputError(f"{what}: {alias!r} is never {unknown[0]!r}. Use one of: {', '.join(keys)}.")


def _check_pointers(pointers: Iterable[str | None], ruleset: Ruleset, what: str) -> None:
    """Refuse a pointer that the schema lacks. A mistyped `if_present` would switch its gate off."""
    for pointer in filter(None, pointers):
        if not _declared(pointer, ruleset.input_schema, ruleset.input_schema):
            raise InputError(
                f"{what}: the ruleset's input_schema has no field {pointer}. Check its spelling."
            )


def _declared(pointer: str, schema: Any, root: Schema, followed: tuple[str, ...] = ()) -> bool:
    """False if no input that fits the schema can have anything at the pointer."""
    if not pointer or not isinstance(schema, dict):
        return schema is not False
    choices = [schema[key] for key in ("anyOf", "oneOf") if key in schema]
    if (ref := schema.get("$ref")) and ref not in followed:
        choices, followed = [*choices, [referred(root, schema)]], (*followed, ref)
    if not all(any(_declared(pointer, each, root, followed) for each in choice) for choice in choices):
        return False
    if schema.get("additionalProperties") is False:
        return any(
            within(pointer, step := pointer_to(name)) and _declared(pointer.removeprefix(step), child, root)
            for name, child in schema.get("properties", {}).items()
        )
    types, index = schema.get("type", "object"), pointer.split("/")[1]
    if "array" in types and index.isdecimal():
        return "prefixItems" in schema or _declared(
            pointer.removeprefix(f"/{index}"), schema.get("items"), root
        )
    return "object" in types
