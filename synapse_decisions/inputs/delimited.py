"""CSV and TSV, with whichever separator the file uses."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from synapse_decisions.core.limits import MAX_INPUT_BYTES
from synapse_decisions.inputs.rows import UNDECODABLE_ROW, Record, Wanted, is_undecodable, read_lines
from synapse_decisions.inputs.tables import HEAD_ROWS, Cells, likely_header, named_header, table_records

SEPARATORS = ",;\t|"
NO_SEPARATOR = "\x1f"
"""It stands in as the separator of a one-column file, where a comma is part of the text."""

csv.field_size_limit(max(csv.field_size_limit(), MAX_INPUT_BYTES))


def read_delimited(path: Path, wanted: Wanted, encoding: str) -> Iterator[Record]:
    def head(separator: str) -> list[Cells]:
        return list(islice(_parse(read_lines(path, encoding), separator), HEAD_ROWS))

    heads = {separator: head(separator) for separator in SEPARATORS}
    headers = {separator: named_header(rows, wanted) for separator, rows in heads.items()}
    if not any(headers.values()):
        headers = {separator: likely_header(rows) for separator, rows in heads.items()}

    def fit(separator: str) -> tuple[int, int]:
        header = headers[separator]
        width = len(header.values) if header else 0
        return sum(len(row.values) == width for row in heads[separator]) if width > 1 else 0, width

    separator = max(SEPARATORS, key=fit)
    header = headers[separator]
    if header and len(header.values) == 1:
        separator = NO_SEPARATOR
    return table_records(_parse(read_lines(path, encoding), separator), header, wanted, str(path))


def _parse(lines: Iterable[str], separator: str) -> Iterator[Cells]:
    """Rows of cells. A stray quote spoils its own line only: the lines that it swallowed are read again."""
    source, again, number = iter(lines), deque[str](), 1
    taken: list[str] = []

    def feed() -> Iterator[str]:
        for line in chain(iter(lambda: again.popleft() if again else None, None), source):
            taken.append(line)
            yield line

    while True:
        try:
            for values in csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True):
                yield _cells(number, values, taken)
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            if separator in ("\t", NO_SEPARATOR):  # Many programs write these with no quoting at all.
                yield _cells(number, taken[0].split(separator), taken[:1])
            else:
                yield Cells(
                    number, [], 'A quote in the row is not closed properly. Inside quotes, write " as "".'
                )
            again.extendleft(reversed(taken[1:]))
            number += 1
            taken.clear()


def _cells(number: int, values: list[str], lines: list[str]) -> Cells:
    error = UNDECODABLE_ROW if any(map(is_undecodable, lines)) else None
    return Cells(number, [value.strip() for value in values], error)
