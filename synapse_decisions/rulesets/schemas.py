"""Closed JSON Schemas. Nothing is ever fetched, and no message quotes a value."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, TypeAlias
from urllib.parse import unquote

from jsonschema import Draft202012Validator
from jsonschema.exceptions import SchemaError, best_match
from referencing import Registry
from referencing.jsonschema import DRAFT202012

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.hashing import canonical_json
from synapse_decisions.core.projection import lookup

Schema: TypeAlias = dict[str, Any]
_KEYWORDS = {
    *Draft202012Validator.VALIDATORS,
    *("then", "else", "minContains", "maxContains", "$defs", "definitions"),
    *("title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly", "$comment"),
} - {"$dynamicRef"}
_FORMATS = ("date", "email", "ipv4", "ipv6", "regex", "uuid")
"""Other formats are refused: jsonschema checks them only if an optional package happens to be installed."""


def check_schema(schema: Schema, what: str) -> None:
    """Refuse a schema that is malformed, lets unknown fields in, or refers to anything outside itself."""
    try:
        _check_grammar(canonical_json(schema))
    except SchemaError as error:
        raise InputError(f"{what} is not a JSON Schema: at {error.json_path}, {error.message}.") from None
    if schema.get("type") != "object" or "properties" not in schema:
        raise InputError(f'{what} must have "type": "object", and list its `properties`.')
    parts = list(_parts(schema))
    targets = {id(part) for part in parts}
    # Under `if` or `allOf`, a schema with no type only refines an object that is closed elsewhere.
    refining = {id(child) for part in parts for child in _refinements(part)}
    for part in parts:
        if "properties" in part and ("type" in part or id(part) not in refining):
            _check_closed(part, what)
        if "$ref" in part and id(referred(schema, part)) not in targets:
            raise InputError(
                f"{what}: the `$ref` {part['$ref']!r} names another document, or no schema in this one. "
                'Put the schema under `$defs`, and write "#/$defs/NAME".'
            )
        # A validator ignores unknown keywords, so a typo would switch a check off.
        known = _KEYWORDS | {"$id", "$schema"} if part is schema else _KEYWORDS
        if unknown := [key for key in part if key not in known and not key.startswith("x-")]:
            raise InputError(
                f"{what} has the keyword {unknown[0]!r}, which is not checked. Check its spelling."
            )
        if "format" in part and part["format"] not in _FORMATS:
            raise InputError(
                f"{what} has the format {part['format']!r}, which is not checked. "
                f"Use a `pattern`, or one of: {', '.join(_FORMATS)}."
            )


@lru_cache(maxsize=256)
def _check_grammar(schema: bytes) -> None:
    """This is cached, since it takes longer than all the rest of reading a definition."""
    Draft202012Validator.check_schema(json.loads(schema))


def _check_closed(part: Schema, what: str) -> None:
    if part.get("additionalProperties") is not False or "patternProperties" in part:
        raise InputError(
            f'{what} must be closed: give each object that lists `properties` "additionalProperties": '
            "false, and no `patternProperties`."
        )


def referred(root: Schema, part: Schema) -> Any:
    """What a part's `$ref` names within the root, or None."""
    reference = unquote(part["$ref"])
    if reference == "#":
        return root
    return lookup(root, reference[1:]) if reference.startswith("#/") else None


def _refinements(part: Schema) -> Iterator[Any]:
    yield from map(part.get, ("if", "then", "else", "not", "contains"))
    yield from part.get("dependentSchemas", {}).values()
    for key in ("allOf", "anyOf", "oneOf"):
        yield from part.get(key, ())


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
    except RecursionError:
        raise InputError("A schema has a `$ref` that names itself. Fix it.") from None
    except OverflowError:
        return "it holds a number too large to check"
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
