"""Excel workbooks. Cells become text, so that a sheet reads as its CSV export would."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from synapse_decisions.core.errors import InputError
from synapse_decisions.inputs.rows import Record, Wanted, fold
from synapse_decisions.inputs.tables import HEAD_ROWS, Cells, likely_header, named_header, table_records

MAX_UNPACKED_BYTES = 2 << 30
_ZERO_PADDED = re.compile("0{2,}")


def read_workbook(path: Path, wanted: Wanted, sheet: str | None) -> Iterator[Record]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError(f"{path} unpacks to over {MAX_UNPACKED_BYTES >> 30} GiB. Save it as CSV.")
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # It warns of unknown styles.
            book = openpyxl.load_workbook(path, read_only=True, data_only=True)
        with closing(book):
            chosen, header = _choose(book.worksheets, wanted, sheet, path)
            yield from table_records(
                _rows(chosen, len(header.values) if header else 0), header, wanted, str(path)
            )
    except InputError:
        raise
    except Exception as error:  # noqa: BLE001 - openpyxl raises whatever its zip and XML readers do
        raise InputError(
            f"{path} is empty, damaged, locked with a password or not an xlsx workbook "
            f"({type(error).__name__}). Save it again as .xlsx or CSV."
        ) from None


def _choose(sheets: list[Any], wanted: Wanted, name: str | None, path: Path) -> tuple[Any, Cells | None]:
    if name is not None:
        titles = [sheet.title for sheet in sheets]
        if not (sheets := [sheet for sheet in sheets if fold(sheet.title) == fold(name)]):
            raise InputError(f"{path} has no sheet {name!r}. Its sheets are: {', '.join(map(repr, titles))}.")
    heads = {sheet: list(islice(_rows(sheet), HEAD_ROWS)) for sheet in sheets}
    named = {sheet: header for sheet, head in heads.items() if (header := named_header(head, wanted))}
    if len(named) > 1:
        titles = [sheet.title for sheet in named]
        raise InputError(f"The sheets {', '.join(map(repr, titles))} of {path} all fit.", "several_sheets")
    if named:
        return named.popitem()
    fullest = max(sheets, key=lambda sheet: sum(row.extent for row in heads[sheet]))
    return fullest, likely_header(heads[fullest])


def _rows(sheet: Any, width: int | None = None) -> Iterator[Cells]:
    sheet.reset_dimensions()  # Some programs state a wrong size, which would cut the sheet short.
    for line, cells in enumerate(sheet.iter_rows(min_row=1, min_col=1, max_col=width or None), 1):
        yield Cells(line, [_text(cell) for cell in cells])


def _text(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case str():
            return unescape(value).strip()
        case bool():
            return str(value).upper()
        case int() | float() if value % 1 == 0:
            padded = _ZERO_PADDED.fullmatch(cell.number_format)  # The cell shows 007 and holds 7.
            return str(int(value)).zfill(len(padded[0]) if padded else 0)
        case datetime.datetime() if value.time() == datetime.time():
            return value.date().isoformat()
    return str(value)
