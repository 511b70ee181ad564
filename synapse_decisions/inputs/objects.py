"""Records that name their own fields: JSON lines, Python mappings and data frames."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from msgspec import UNSET

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.limits import MAX_INPUT_BYTES
from synapse_decisions.core.projection import lookup
from synapse_decisions.core.values import MAX_DEPTH, detached, plain_value
from synapse_decisions.inputs.rows import (
    UNDECODABLE_ROW,
    Record,
    Wanted,
    is_undecodable,
    no_such_field,
    read_lines,
)

HEAD_RECORDS = 1000
"""A field that none of the first records has is taken to be misspelt."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(values := dict(pairs)) < len(pairs):
        raise ValueError("a key appears twice")
    return values


# NaN is how Python's own writers spell a missing value.
_decode = json.JSONDecoder(object_pairs_hook=_object, parse_constant=lambda _: None).decode


def read_json_lines(path: Path, wanted: Wanted, encoding: str) -> Iterator[Record]:
    lines = ((number, line) for number, line in enumerate(read_lines(path, encoding), 1) if line.strip())
    if (first := next(lines, None)) is None:
        raise InputError(f"{path} is empty. It needs one JSON object a line.")
    if first[1].lstrip().startswith("["):
        return read_objects(_whole_array(path, encoding), wanted, str(path))
    records = (_parse(index, *numbered) for index, numbered in enumerate(chain([first], lines)))
    return _matched(records, wanted, str(path))


def _parse(index: int, number: int, line: str) -> Record:
    if is_undecodable(line):
        return Record(index, number, {}, UNDECODABLE_ROW)
    try:
        value = _decode(line)
    except json.JSONDecodeError as error:
        fault = f"is not valid JSON ({error.msg}, column {error.pos + 1})"
    except ValueError as error:
        fault = f"is not valid JSON ({error})"
    except RecursionError:
        fault = "is nested too deeply"
    else:
        if isinstance(value, dict):
            may_be_deep = line.count("[") + line.count("{") > MAX_DEPTH
            return _unless_deep(Record(index, number, value)) if may_be_deep else Record(index, number, value)
        fault = "is not a JSON object"
    return Record(index, number, {}, f"The line {fault}. Write one object a line.")


def _whole_array(path: Path, encoding: str) -> list[Any]:
    if path.stat().st_size > MAX_INPUT_BYTES:
        raise InputError(
            f"{path} is one JSON array of over {MAX_INPUT_BYTES >> 20} MiB. Write one object a line."
        )
    try:
        return list(_decode("".join(read_lines(path, encoding))))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is neither a JSON array nor one object a line: {error}.") from None


def read_objects(source: Iterable[Any], wanted: Wanted, what: str) -> Iterator[Record]:
    """Mappings, named tuples, models, dataclasses, a pandas or Polars frame, or strings, as `text`."""
    if isinstance(source, Mapping) or not isinstance(source, Iterable):
        raise InputError("Records must be a file's path, a data frame, or an iterable of mappings.")
    return _matched((_record(index, item) for index, item in enumerate(_items(source))), wanted, what)


def _items(source: Any) -> Iterable[Any]:
    if hasattr(source, "itertuples"):
        if not source.columns.is_unique:
            raise InputError("Two columns of the frame have the same name. Rename one.")
        frame = source.reset_index() if {None, *source.columns}.isdisjoint(source.index.names) else source
        frame = frame.astype(object).where(frame.notna(), None)
        return (
            dict(zip(frame.columns, row, strict=True)) for row in frame.itertuples(index=False, name=None)
        )
    items: Iterable[Any] = source.iter_rows(named=True) if hasattr(source, "iter_rows") else source
    return items


def _record(index: int, item: Any) -> Record:
    item = {"text": item} if isinstance(item, str) else item
    item = item._asdict() if hasattr(item, "_asdict") else plain_value(item)
    if not isinstance(item, Mapping):
        return Record(
            index, index + 1, {}, f"The record is a {type(item).__name__}. Give a mapping of fields."
        )
    return _unless_deep(Record(index, index + 1, {str(name): _plain(value) for name, value in item.items()}))


def _unless_deep(record: Record) -> Record:
    level: list[Any] = [record.values]
    for _ in range(MAX_DEPTH + 1):
        inner = (value for one in level for value in (one.values() if isinstance(one, dict) else one))
        if not (
            level := list({id(one): one for one in inner if isinstance(one, dict | list | tuple)}.values())
        ):
            return record
    return Record(
        record.index, record.line, {}, f"It is nested more than {MAX_DEPTH} levels deep. Flatten it."
    )


def _plain(value: Any) -> Any:
    """The JSON form of the values that frames and databases hand out."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return None if isinstance(value, float) and math.isnan(value) else detached(value)


def _matched(records: Iterator[Record], wanted: Wanted, what: str) -> Iterator[Record]:
    """Respell each record's fields as the caller does, having checked that the required ones exist."""
    spellings = lru_cache(maxsize=64)(wanted.spellings)

    def respelt(record: Record) -> Record:
        if not (renamed := spellings(tuple(record.values))):
            return record
        return Record(record.index, record.line, {renamed.get(k, k): v for k, v in record.values.items()})

    records, head, missing = map(respelt, records), [], list(wanted.required)
    for record in islice(records, HEAD_RECORDS if missing else 0):
        head.append(record)
        if not (missing := [field for field in missing if lookup(record.values, field, UNSET) is UNSET]):
            break
    if head and missing:
        if all(record.error for record in head):
            raise InputError(f"{what} has no record that can be read. Line {head[0].line}: {head[0].error}")
        raise no_such_field(what, missing, list({name: None for record in head for name in record.values}))
    return chain(head, records)
