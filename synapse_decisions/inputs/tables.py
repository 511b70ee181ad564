"""From rows of cells to records: finding the header, and checking each row against it."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from statistics import median_low

from msgspec import Struct

from synapse_decisions.core.errors import InputError
from synapse_decisions.inputs.rows import Record, Wanted, fold, no_such_field

HEAD_ROWS = 60
"""How far down a header is looked for."""
DETAILS_WIDTH, MOST_DETAILS = 2, 25
"""An export's details stand above its header as a few names, each with a value."""
_ID = re.compile(r"[^\W\d]{0,8}[-#]?\d{1,12}|[\da-f-]{12,}")


class Cells(Struct, frozen=True):
    line: int
    values: list[str]
    error: str | None = None
    faults: Mapping[int, str] = {}
    """What is wrong with single cells, by column. It matters only if the caller reads that column."""

    @property
    def filled(self) -> int:
        return sum(map(bool, self.values))

    @property
    def extent(self) -> int:
        """The number of cells up to the last that holds something."""
        return next((end for end in range(len(self.values), 0, -1) if self.values[end - 1]), 0)

    @property
    def names(self) -> set[str]:
        return {fold(value) for value in self.values if value}


def named_header(head: Sequence[Cells], wanted: Wanted) -> Cells | None:
    """The row that names every required field, below any title or export details."""
    names = {fold(name) for name in wanted.required}
    header: Cells | None = None
    above: list[Cells] = []  # The rows since the last empty one.
    for row in head:
        # A row of data can hold a field's name too, but it is no fuller than the rows just above it.
        rivals = [*above, header] if header else above
        fits = all(row.extent > other.extent or row.filled > other.filled + 1 for other in rivals)
        if (
            names
            and fits
            and names <= row.names
            and not (header and (above or _heads_a_table(header, row, head)))
        ):
            header = row
        above = [*above, row] if row.extent or row.error else []
    return header


def _heads_a_table(first: Cells, second: Cells, head: Sequence[Cells]) -> bool:
    """Whether the first is a header with records under it, and not a title or a detail above the second."""
    has_rows = any(first.line < row.line < second.line and row.extent for row in head)
    return has_rows and (first.extent > DETAILS_WIDTH or (first.filled > 1 and first.names <= second.names))


def likely_header(head: Sequence[Cells]) -> Cells | None:
    """The first row that is as wide as the table."""
    filled = [row for row in head if row.extent]
    if not filled:
        return None
    extents = [row.extent for row in filled]
    usual, widest = (
        next(row for row in filled if row.extent >= width)
        for width in (median_low(extents), max(median_low(extents), min(extents[-2:])))
    )
    return usual if _heads_a_table(usual, widest, head) else widest


def table_records(rows: Iterable[Cells], header: Cells | None, wanted: Wanted, what: str) -> Iterator[Record]:
    if header is None:
        raise InputError(f"{what} is empty. It needs a header and at least one row.")
    return _records(iter(rows), header, _column_names(header, wanted, what), wanted, what)


def _column_names(header: Cells, wanted: Wanted, what: str) -> list[str]:
    names = header.values[: header.extent]
    renamed = wanted.spellings(names)
    for field in (*wanted.required, *wanted.optional):
        if (names.count(field) or sum(fold(name) == fold(field) for name in names)) > 1:
            raise InputError(f"{what} has more than one column called {field!r}. Rename all but one.")
    names = [renamed.get(name, name) for name in names]
    if missing := [field for field in wanted.required if field not in names]:
        raise no_such_field(what, missing, list(filter(None, names)))
    first = {name: position for position, name in reversed(list(enumerate(names)))}
    return [
        name if name and first[name] == i else f"{name} (column {i + 1})".strip()
        for i, name in enumerate(names)
    ]


def _records(
    rows: Iterator[Cells], header: Cells, names: list[str], wanted: Wanted, what: str
) -> Iterator[Record]:
    _pass_titles(rows, header, what)
    index, read = 0, {*wanted.required, *wanted.optional} if wanted.required else None
    known = {fold(name) for name in wanted.required} if len(wanted.required) > 1 else header.names
    for row in rows:
        if not (row.error or row.faults or any(row.values)):
            continue
        if _is_header(row, known):  # Exports that were joined repeat it, perhaps with other columns.
            header, names = row, _column_names(row, wanted, what)
            continue
        faults = (
            f"Its {names[n]!r} {fault}"
            for n, fault in row.faults.items()
            if n < len(names) and (read is None or names[n] in read)
        )
        error = row.error or next(faults, None)
        if error is None and (len(row.values) < len(names) or any(row.values[len(header.values) :])):
            error = (
                f"The row has {len(row.values)} cell(s), and the header on line {header.line} has "
                f"{len(names)}. Give one for each column, and put quotes around a text with the separator."
            )
        yield Record(index, row.line, {} if error else dict(zip(names, row.values, strict=False)), error)
        index += 1


def _is_header(row: Cells, names: set[str]) -> bool:
    longest = 2 * max(map(len, names))
    short = [value for value in row.values if len(value) <= longest]
    return 1 < len(names) <= len(short) and names <= set(map(fold, short))


def _pass_titles(rows: Iterator[Cells], header: Cells, what: str) -> None:
    """Read up to the header. Records above it would be lost, so they refuse the file."""
    above = [row for row in takewhile(lambda row: row.line < header.line, rows) if row.extent]
    as_wide = [row for row in above if row.filled > DETAILS_WIDTH and row.extent >= header.extent - 1]
    # A detail begins with its name, and a record often with its id.
    has_ids = any(
        row.filled > 1 and row.extent >= header.extent - 1 and _ID.fullmatch(row.values[0]) for row in above
    )
    if has_ids or len(as_wide) > 1 or len(above) > MOST_DETAILS:
        raise InputError(
            f"{what} has {len(above)} row(s) that look like records above its header, on line {header.line}. "
            "Put the header first, or save each table as a file of its own."
        )
