"""Excel workbooks. Cells become text, as they are displayed."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any

import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from synapse_decisions.core.errors import InputError
from synapse_decisions.inputs.archives import check_archive
from synapse_decisions.inputs.number_formats import Moment, shown_date, shown_number
from synapse_decisions.inputs.rows import Record, Wanted, fold
from synapse_decisions.inputs.tables import HEAD_ROWS, Cells, likely_header, named_header, table_records

MAX_UNPACKED_BYTES = 2 << 30
MAX_CELL_CHARACTERS = 200_000
NEAR_COLUMNS = 100
"""A column further right than this is read only if the first rows have something in it."""
UNSAVED = "is a formula with no saved value. Open the workbook in a spreadsheet program, and save it again."
Row = tuple[int, dict[int, str], dict[int, str]]
"""A row's number, and by column its texts and its faults. It holds only cells that are not empty."""


class _Parser(WorkSheetParser):
    """openpyxl's public reader fills in every empty cell up to the last, and hides a missing result."""

    def __init__(self, source: IO[bytes], sheet: Any, *, is_stale: bool) -> None:
        book = sheet.parent
        super().__init__(
            source, sheet._shared_strings, True, book.epoch, book._date_formats, book._timedelta_formats
        )
        self._is_stale = is_stale

    def parse_cell(self, element: Any) -> Any:
        cell = super().parse_cell(element)
        # Libraries that compute nothing leave a formula's value out, or write 0 and ask for a recalculation.
        has_none = (cell["value"] is None and element.get("t") != "str") or (
            self._is_stale and cell["value"] == 0
        )
        return cell | {"data_type": "f"} if has_none and element.find(FORMULA_TAG) is not None else cell


class _Sheet:
    def __init__(self, sheet: Any, *, is_stale: bool) -> None:
        self._sheet, self._is_stale, self.title = sheet, is_stale, str(sheet.title)

    @cached_property
    def _first_rows(self) -> list[Row]:
        return list(islice(self._sparse_rows(), HEAD_ROWS))

    @cached_property
    def _columns(self) -> list[int]:
        used = {column for _, texts, _ in self._first_rows for column in texts}
        return sorted(used.union(range(min(NEAR_COLUMNS, max(used, default=0)))))

    def head(self) -> list[Cells]:
        """The first rows with something in them, and one empty row for each gap between those."""
        head: list[Cells] = []
        for row in map(self._cells, self._first_rows):
            head += [Cells(row.line - 1, []), row] if head and row.line > head[-1].line + 1 else [row]
        return head

    def rows(self) -> Iterator[Cells]:
        return map(self._cells, self._sparse_rows())

    def _cells(self, row: Row) -> Cells:
        line, texts, faults = row
        placed = (
            {n: faults[column] for n, column in enumerate(self._columns) if column in faults}
            if faults
            else {}
        )
        return Cells(line, [texts.get(column, "") for column in self._columns], None, placed)

    def _sparse_rows(self) -> Iterator[Row]:
        with self._sheet._get_source() as source:
            for line, cells in _Parser(source, self._sheet, is_stale=self._is_stale).parse():
                texts, faults = {}, {}
                for cell in cells:
                    if fault := _fault(cell["value"], cell["data_type"]):
                        faults[cell["column"] - 1] = fault
                    elif cell["value"] is not None and (text := _text(ReadOnlyCell(self._sheet, **cell))):
                        texts[cell["column"] - 1] = text
                if texts or faults:
                    yield line, texts, faults


def _fault(value: object, kind: str) -> str | None:
    if kind == "e":
        return "holds a formula's error. Correct it in the workbook."
    if isinstance(value, str) and len(value) > MAX_CELL_CHARACTERS:
        return f"has over {MAX_CELL_CHARACTERS:,} characters. Save such a text as a file, or as JSONL."
    return UNSAVED if kind == "f" else None


def _text(cell: Any) -> str:
    if isinstance(value := cell.value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return shown_number(value, cell.number_format)
    return shown_date(value, cell.number_format) if isinstance(value, Moment) else unescape(value).strip()


def read_workbook(path: Path, wanted: Wanted, sheet_name: str | None) -> Iterator[Record]:
    try:
        with path.open("rb") as file:
            check_archive(file, str(path), MAX_UNPACKED_BYTES)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # It warns of unknown styles.
            book: Any = openpyxl.load_workbook(path, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            is_stale = any(
                re.search(rb'fullCalcOnLoad="(?:1|true)"', book._archive.read(name))
                for name in book._archive.namelist()
                if name.endswith("/workbook.xml")
            )
            sheet, header = _choose(
                [_Sheet(one, is_stale=is_stale) for one in book.worksheets], wanted, sheet_name, path
            )
            yield from table_records(sheet.rows(), header, wanted, str(path))
    except InputError:
        raise
    except Exception as error:  # noqa: BLE001 - openpyxl raises whatever its zip and XML readers do
        raise InputError(
            f"{path} is empty, damaged, locked with a password or not an xlsx workbook "
            f"({type(error).__name__}). Save it again as .xlsx or CSV."
        ) from None


def _choose(
    sheets: list[_Sheet], wanted: Wanted, name: str | None, path: Path
) -> tuple[_Sheet, Cells | None]:
    if name is not None:
        titles = [sheet.title for sheet in sheets]
        if not (sheets := [sheet for sheet in sheets if fold(sheet.title) == fold(name)]):
            raise InputError(f"{path} has no sheet {name!r}. Its sheets are: {', '.join(map(repr, titles))}.")
    heads = {sheet: sheet.head() for sheet in sheets}
    named = {sheet: header for sheet, head in heads.items() if (header := named_header(head, wanted))}
    if len(named) > 1:
        titles = [sheet.title for sheet in named]
        raise InputError(f"The sheets {', '.join(map(repr, titles))} of {path} all fit.", "several_sheets")
    if named:
        return named.popitem()
    fullest = max(sheets, key=lambda sheet: sum(row.extent for row in heads[sheet]))
    return fullest, likely_header(heads[fullest])
