"""Choosing the fields of a record that a provider may see."""

from collections.abc import Mapping, Sequence
from typing import Any

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.values import Content


def _path(record: object, field: str) -> list[str]:
    if isinstance(record, Mapping) and field in record:
        return [field]
    if field.startswith("/"):
        return [part.replace("~1", "/").replace("~0", "~") for part in field[1:].split("/")]
    return field.split(".")


def select(record: object, field: str) -> Any:
    """The value of a field, named by its key, a dotted path or a JSON pointer."""
    if isinstance(record, dict) and field in record:
        return record[field]
    value = record
    for part in _path(record, field):
        if isinstance(value, Mapping) and part in value:
            value = value[part]
        elif (
            isinstance(value, list | tuple) and part.isdecimal() and len(part) < 20 and int(part) < len(value)
        ):
            value = value[int(part)]
        elif isinstance(value, Mapping):
            raise InputError(f"There is no field {field[:200]!r}.", "unknown_field", names=list(value))
        else:
            raise InputError(f"There is no field {field[:200]!r}: nothing is found at {part[:60]!r}.")
    return value


def lookup(record: object, field: str, default: object = None) -> Any:
    """As `select`, with a default for a field that is not there."""
    try:
        return select(record, field)
    except InputError:
        return default


def project(record: object, fields: Sequence[str]) -> Content:
    """One field gives its value; several give an object that holds just those, nested as they were."""
    if len(fields) == 1:
        value = select(record, fields[0])
        if value is None:
            return ""
        return value if isinstance(value, str | dict | list) else {fields[0]: value}
    paths = {tuple(_path(record, field)): select(record, field) for field in fields}
    projected: dict[str, Any] = {}
    for path, value in paths.items():
        if any(path[:end] in paths for end in range(1, len(path))):
            continue  # A field above this one is selected too, and already contains it.
        parent = projected
        for part in path[:-1]:
            parent = parent.setdefault(part, {})
        parent[path[-1]] = value
    return projected
