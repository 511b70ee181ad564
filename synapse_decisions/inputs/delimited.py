"""CSV and TSV, with whichever separator the file uses."""

import csv
import re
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
    rows = _parse(read_lines(path, encoding), separator)
    return table_records(rows, header, wanted, str(path))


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
                if len(taken) > 1 and _are_rows(taken, separator, len(values)):
                    raise csv.Error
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


def _are_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether lines that a pair of quotes joined are each a row, so that both quotes are strays."""
    rows = [line.split(separator) for line in lines if line.strip()]
    if separator == "\t":  # A text seldom holds a tab.
        return len(rows) > 1 and all(len(row) > 1 for row in rows) and len({len(row) for row in rows}) == 1
    # A text often holds commas, so each line must also begin with an id, as the first does.
    shapes = {re.sub(r"\d+", "0", row[0]) for row in rows}
    return (
        len(rows) > 1
        and len(shapes) == 1
        and all(len(row) >= max(width, 2) for row in rows[1:])
        and '"' not in rows[0][0]
    )


def _cells(number: int, values: list[str], lines: list[str]) -> Cells:
    error = UNDECODABLE_ROW if any(map(is_undecodable, lines)) else None
    return Cells(number, [value.strip() for value in values], error)
