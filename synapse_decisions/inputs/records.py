"""Streaming the records of a CSV, TSV, JSONL or xlsx file, or of anything in Python that holds some."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from synapse_decisions.core.errors import InputError
from synapse_decisions.inputs.delimited import read_delimited
from synapse_decisions.inputs.objects import read_json_lines, read_objects
from synapse_decisions.inputs.rows import Record, Wanted

Records: TypeAlias = str | os.PathLike[str] | Iterable[Any]
WORKBOOKS, DELIMITED = (".xlsx", ".xlsm"), (".csv", ".tsv", ".tab", ".txt")


def is_table(path: Path | None) -> bool:
    """Whether its fields are named by a header row."""
    return path is not None and path.suffix.lower() in (*WORKBOOKS, *DELIMITED)


def read_records(
    source: Records,
    fields: Sequence[str] = (),
    *,
    optional: Sequence[str] = (),
    sheet: str | None = None,
    encoding: str = "utf-8",
) -> Iterator[Record]:
    """Yield each row as a `Record`. A bad row is a record with an `error`; a bad file raises `InputError`.

    Name the `fields` that you need and the `optional` ones that you can use. They find the header below
    a title, match whatever their letter case, and come back under your spelling. Cells of a table are
    strings, as typed but for the spaces around them; JSON values keep their types.
    """
    wanted = Wanted(tuple(fields), tuple(optional))
    if not isinstance(source, str | os.PathLike):
        return read_objects(source, wanted, "The input")
    path = Path(source)
    if not path.is_file():
        raise InputError(f"{path} does not exist, or is not a regular file. Save the records to a file.")
    suffix = path.suffix.lower()
    if suffix in WORKBOOKS:
        from synapse_decisions.inputs.workbook import read_workbook

        return read_workbook(path, wanted, sheet)
    if sheet is not None:
        raise InputError(f"Only an xlsx workbook has sheets, and {path} is not one.", "no_sheets")
    if suffix in (".jsonl", ".ndjson", ".json"):
        return read_json_lines(path, wanted, encoding)
    if suffix in DELIMITED:
        return read_delimited(path, wanted, encoding)
    raise InputError(f"The format of {path} is not known by its name. Use .csv, .tsv, .jsonl or .xlsx.")


def read_strictly(
    path: str | os.PathLike[str], fields: Sequence[str], optional: Sequence[str] = (), encoding: str = "utf-8"
) -> Iterator[tuple[str, Record]]:
    """Each record, after its place for use in a message. A row that cannot be read refuses the whole file."""
    for record in read_records(path, fields, optional=optional, encoding=encoding):
        place = f"Line {record.line} of {path}"
        if record.error:
            raise InputError(f"{place}: {record.error}")
        yield place, record
