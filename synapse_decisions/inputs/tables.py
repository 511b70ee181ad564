"""From rows of cells to records: finding the header, and checking each row against it."""

from collections.abc import Iterable, Iterator, Sequence
from statistics import median_low

from msgspec import Struct

from synapse_decisions.core.errors import InputError
from synapse_decisions.inputs.rows import Record, Wanted, fold, no_such_field

HEAD_ROWS = 60
"""How far down a header is looked for."""


class Cells(Struct, frozen=True):
    line: int
    values: list[str]
    error: str | None = None

    @property
    def filled(self) -> int:
        return sum(map(bool, self.values))

    @property
    def extent(self) -> int:
        """The number of cells up to the last that holds something."""
        return next((end for end in range(len(self.values), 0, -1) if self.values[end - 1]), 0)


def named_header(head: Sequence[Cells], wanted: Wanted) -> Cells | None:
    """The row that names every required field, below any title or export details."""
    names = {fold(name) for name in wanted.required}
    header: Cells | None = None
    above: list[Cells] = []  # The rows since the last empty one.
    for row in head:
        # A row of data can hold a field's name too, but it is no fuller than the rows just above it.
        rivals = [*above, header] if header else above
        fits = all(row.extent > other.extent or row.filled > other.filled + 1 for other in rivals)
        if names and fits and names <= set(map(fold, row.values)) and not (header and above):
            header = row
        above = [*above, row] if row.extent or row.error else []
    return header


def likely_header(head: Sequence[Cells]) -> Cells | None:
    """The first row that is as wide as the table."""
    filled = [row for row in head if row.extent]
    if not filled:
        return None
    extents = [row.extent for row in filled]
    width = max(median_low(extents), min(extents[-2:]))
    return next(row for row in filled if row.extent >= width)


def table_records(rows: Iterable[Cells], header: Cells | None, wanted: Wanted, what: str) -> Iterator[Record]:
    if header is None:
        raise InputError(f"{what} is empty. It needs a header and at least one row.")
    return _records(rows, header, _column_names(header, wanted, what))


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


def _records(rows: Iterable[Cells], header: Cells, names: list[str]) -> Iterator[Record]:
    index, width = 0, len(header.values)
    for row in rows:
        if row.line <= header.line or not (row.error or any(row.values)):
            continue
        error = row.error
        if error is None and (len(row.values) < len(names) or any(row.values[width:])):
            error = (
                f"The row has {len(row.values)} cell(s), and the header on line {header.line} has "
                f"{len(names)}. Give one for each column, and put quotes around a text with the separator."
            )
        yield Record(index, row.line, {} if error else dict(zip(names, row.values, strict=False)), error)
        index += 1
