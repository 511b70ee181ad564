"""Closed JSON Schemas. Nothing is ever fetched, and no message quotes a value."""

from collections.abc import Iterator
from typing import Any, TypeAlias

from jsonschema import Draft202012Validator
from jsonschema.exceptions import SchemaError, best_match
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from synapse_decisions.core.errors import InputError

Schema: TypeAlias = dict[str, Any]


def check_schema(schema: Schema, what: str) -> None:
    """Refuse a schema that is malformed, lets unknown fields in, or refers to anything outside itself."""
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise InputError(f"{what} is not a JSON Schema: at {error.json_path}, {error.message}.") from None
    if schema.get("type") != "object" or "properties" not in schema:
        raise InputError(f'{what} must have "type": "object", and list its `properties`.')
    for part in _parts(schema):
        listed = "properties" in part and part.get("type") == "object"
        if listed and (part.get("additionalProperties") is not False or "patternProperties" in part):
            raise InputError(
                f'{what} must be closed: give each object that lists `properties` "additionalProperties": '
                "false, and no `patternProperties`."
            )
        if not all(part.get(key, "#").startswith("#") for key in ("$ref", "$dynamicRef")):
            raise InputError(f"{what} refers to another document. Copy that under `$defs`.")


def _parts(schema: Any) -> Iterator[Schema]:
    if isinstance(schema, dict):
        yield schema
        for child in DRAFT202012.subresources_of(schema):
            yield from _parts(child)


def violation(schema: Schema, value: Any) -> str | None:
    """How the value breaks the schema, in the schema's words alone."""
    validator = Draft202012Validator(
        schema, registry=Registry(), format_checker=Draft202012Validator.FORMAT_CHECKER
    )
    try:
        error = best_match(validator.iter_errors(value))
    except (Unresolvable, RecursionError):
        raise InputError("A schema has a `$ref` that names nothing in it, or names itself. Fix it.") from None
    if error is None:
        return None
    named = {str(key) for key in error.absolute_schema_path}
    steps = [str(step) if isinstance(step, int) or step in named else "*" for step in error.absolute_path]
    place = "/" + "/".join(steps) if steps else "the top level"
    if error.validator == "required":
        return f"at {place}, {error.message}"
    if error.validator == "additionalProperties":
        return f"{place} has an unknown field. It takes: {', '.join(error.schema.get('properties', ()))}"
    return f"{place} must satisfy {error.validator}: {error.validator_value}"
