"""Checks on the text and JSON values that callers hand in."""

import dataclasses
import json
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from enum import Enum
from typing import Any, TypeAlias, TypeVar, get_args

import msgspec

from synapse_decisions.core.errors import InputError, IntegrityError, SynapseError

Content: TypeAlias = str | dict[str, Any] | list[Any]
"""What a state, an instruction or a description may be."""

MAX_DEPTH = 64
MAX_DIGITS = 100
_JSON_TYPES = frozenset({str, dict, list, tuple, int, float, bool, type(None)})
_TOO_LARGE = 10**MAX_DIGITS
_SCHEMA = re.compile(r"(synapse\.[a-z-]{1,40})/([0-9]{1,6})")
T = TypeVar("T")


def is_blank(value: object) -> bool:
    """Whether nothing visible is there: spaces, control and zero-width characters do not count."""
    if isinstance(value, str):
        return not (
            value[:1].isalnum()
            or any(unicodedata.category(char)[0] not in "ZM" and char.isprintable() for char in value)
        )
    if isinstance(value, Mapping):
        return all(map(is_blank, value.values()))
    if isinstance(value, list | tuple):
        return all(map(is_blank, value))
    return value is None


def texts_in(value: object) -> Iterator[str]:
    """Every value inside some JSON, as text."""
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from texts_in(item)
    elif value is not None:
        yield str(value)


def to_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def as_text(value: object) -> str:
    """A string as it is, and any other value as JSON."""
    return value if isinstance(value, str) else to_json(value)


def json_fields(record: object) -> dict[str, Any]:
    """A record as it reads back from JSON. `msgspec.to_builtins` would keep its tuples."""
    return msgspec.json.decode(msgspec.json.encode(record), type=dict[str, Any])


def as_key(value: object) -> str:
    """A value as it is keyed in `probabilities`."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def check_json(value: object, what: str, depth: int = 0) -> None:
    """Refuse a value that JSON cannot carry unchanged."""
    if depth > MAX_DEPTH:
        raise InputError(f"{what} is nested more than {MAX_DEPTH} levels deep. Flatten it.")
    if isinstance(value, str):
        try:
            value.encode()
        except UnicodeEncodeError as error:
            raise InputError(
                f"{what} is not valid Unicode at character {error.start}. Pass it as UTF-8 text."
            ) from None
    elif isinstance(value, dict):
        for key, item in value.items():
            if not isinstance(key, str):
                raise InputError(f"{what} has a key of type {type(key).__name__}. Keys must be strings.")
            check_json(key, what)
            check_json(item, what, depth + 1)
    elif isinstance(value, list | tuple):
        for item in value:
            check_json(item, what, depth + 1)
    elif type(value) is float:
        if not math.isfinite(value):
            raise InputError(f"{what} holds NaN or infinity. Use null for a missing number.")
    elif isinstance(value, int):
        if abs(value) >= _TOO_LARGE:
            raise _too_large(what)
    elif value is not None:
        raise InputError(f"{what} holds a {type(value).__name__}, which JSON lacks. Convert it to a string.")


def _too_large(what: str) -> InputError:
    return InputError(f"{what} holds a number of over {MAX_DIGITS} digits. Write it as a string.")


def plain_value(value: Any) -> Any:
    """The JSON form of a pydantic model, dataclass, enum, date, decimal or UUID. Others stay as they are."""
    if isinstance(value, type):
        return value
    if isinstance(value, Enum):
        return value.value if isinstance(value.value, str) else value.name
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return str(value) if type(value).__name__ in ("Decimal", "UUID") else value


def detached(value: Any) -> Any:
    """A copy that its caller's later changes cannot reach, with plain values throughout.

    What JSON cannot carry is left as it is, for `check_json` to refuse.
    """
    if value is None or type(value) is str:
        return value

    def copy(item: Any, depth: int) -> Any:
        if type(item) not in _JSON_TYPES:
            item = plain_value(item)
        if isinstance(item, str):
            return str.__str__(item)
        if depth > MAX_DEPTH:
            raise RecursionError
        if isinstance(item, dict):
            return {copy(key, depth): copy(inner, depth + 1) for key, inner in item.items()}
        if isinstance(item, list | tuple):
            return (list if isinstance(item, list) else tuple)(copy(inner, depth + 1) for inner in item)
        return item

    try:
        return copy(value, 0)
    except RecursionError:
        return value


def check_content(value: object, what: str) -> None:
    """Refuse anything but a string, object or array with something to read in it."""
    if not isinstance(value, str | dict | list):
        raise InputError(f"{what} must be a string, object or array, not {type(value).__name__}.")
    check_json(value, what)
    if is_blank(value):
        raise InputError(f"{what} is blank. Give it some text.")


def check_text(value: object, what: str) -> None:
    if not isinstance(value, str):
        raise InputError(f"{what} must be a string, not {type(value).__name__}.")
    check_content(value, what)


def check_name(value: object, what: str) -> None:
    """Check an id, an option name or a scope. These go into databases and headers, which refuse NUL."""
    check_text(value, what)
    if "\0" in str(value):
        raise InputError(f"{what} holds a NUL character. Remove it.")


def decode_text(data: bytes, what: str, encoding: str = "utf-8") -> str:
    try:
        text = data.decode(encoding)
    except LookupError:
        raise unknown_encoding(encoding) from None
    except UnicodeError as error:
        place = getattr(error, "start", 0)
        raise InputError(f"{what} is not {encoding.upper()} text (see byte {place}).", "encoding") from None
    if "\0" in text:
        raise InputError(f"{what} is not {encoding.upper()} text (it holds NUL bytes).", "encoding")
    return text


def unknown_encoding(name: str) -> InputError:
    return InputError(f"There is no text encoding {name[:40]!r}. Try utf-8, utf-16 or cp1252.")


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise KeyError(f"the key {key[:80]!r} appears more than once")
    return mapping


def parse_json(
    data: str | bytes,
    what: str,
    error: type[SynapseError] = InputError,
    *,
    parse_int: Callable[[str], int] = int,
) -> Any:
    """Parse JSON strictly: duplicate keys, NaN and very deep nesting are errors."""
    try:
        value = json.loads(data, object_pairs_hook=_unique_keys, parse_int=parse_int)
        check_json(value, what)
    except RecursionError:
        raise error(f"{what} is nested more than {MAX_DEPTH} levels deep. Flatten it.") from None
    except UnicodeDecodeError as cause:
        raise error(f"{what} is not UTF-8 text (see byte {cause.start}). Save it as UTF-8.") from None
    except (json.JSONDecodeError, KeyError) as cause:
        raise error(f"{what} is not valid JSON: {cause.args[0]}.") from None
    except ValueError:  # A number passed Python's own limit on digits.
        raise error(str(_too_large(what))) from None
    except InputError as cause:
        raise error(str(cause)) from None
    return value


def convert(value: object, to: type[T], what: str, error: type[SynapseError] = InputError) -> T:
    """Turn parsed JSON into a typed record, naming the place of any fault."""
    try:
        return msgspec.convert(value, to, str_keys=True)
    except UnicodeEncodeError:
        raise error(f"{what} holds text that is not valid Unicode. Pass it as UTF-8 text.") from None
    except msgspec.ValidationError:
        from synapse_decisions.core.mismatch import mismatch

    check_version(value, to, what, error)
    raise error(f"{what}: {mismatch(value, to)}")


def decode_stored(data: bytes, to: type[T], what: str) -> T | None:
    """A record that this package wrote, or None if it is damaged. One from a newer version is an error."""
    try:
        return msgspec.json.decode(data, type=to)
    except (ValueError, RecursionError):
        with suppress(InputError):
            check_version(parse_json(data, what), to, what, IntegrityError)
    return None


def check_version(value: object, to: type, what: str, error: type[SynapseError]) -> None:
    """Report a record in a newer format as newer, so that nobody takes it for damaged."""
    schema = value.get("schema") if isinstance(value, Mapping) else None
    given = _SCHEMA.fullmatch(schema) if isinstance(schema, str) else None
    if given is None or not hasattr(to, "__struct_fields__"):
        return
    fields = {field.name: field.type for field in msgspec.structs.fields(to)}
    known = [match for name in get_args(fields.get("schema")) if (match := _SCHEMA.fullmatch(name))]
    if known and all(given[1] == ours[1] and int(given[2]) > int(ours[2]) for ours in known):
        raise error(
            f"{what}: it has the schema {given[0]}, from a newer version; this one reads {known[-1][0]}. "
            "Upgrade synapse-decisions."
        )
