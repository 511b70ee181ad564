"""CSV and TSV, with whichever separator the file uses."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.limits import MAX_INPUT_BYTES
from synapse_decisions.inputs.rows import UNDECODABLE_ROW, Record, Wanted, is_undecodable, read_lines
from synapse_decisions.inputs.tables import HEAD_ROWS, Cells, likely_header, named_header, table_records

SEPARATORS = ",;\t|"
NO_SEPARATOR = "\x1f"
"""It stands in as the separator of a one-column file, where a comma is part of the text."""

MOST_READ_AGAIN = 200_000
"""Lines. Each quote that is never closed swallows the lines below it, which are then read again."""
_JOINED = (
    "A pair of quotes joins lines {} to {}, though each looks like a row. If they are rows, put each text "
    'with a quote in quotes, and write its " as "". If they are one text, save the file as xlsx or JSONL.'
)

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
    taken, read_again = list[str](), 0

    def feed() -> Iterator[str]:
        for line in chain(iter(lambda: again.popleft() if again else None, None), source):
            taken.append(line)
            yield line

    while True:
        try:
            for values in csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True):
                if len(taken) > 1 and _are_rows(taken, separator, len(values)):
                    if separator == "\t":
                        raise csv.Error
                    for offset in (offset for offset, line in enumerate(taken) if line.strip()):
                        yield Cells(number + offset, [], _JOINED.format(number, number + len(taken) - 1))
                else:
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
            read_again += len(taken)
            if read_again > MOST_READ_AGAIN + 10 * (number + len(taken) + len(again)):
                raise InputError(
                    f'From line {number}, many quotes are not closed. Inside quotes, write " as "".'
                ) from None
            again.extendleft(reversed(taken[1:]))
            number += 1
            taken.clear()


def _are_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether lines that a pair of quotes joined are each as wide as a row, so that both may be strays."""
    rows = [line.split(separator) for line in lines if line.strip()]
    if len(rows) < 2 or min(map(len, rows)) < 2:
        return False
    if separator == "\t":  # A text seldom holds a tab.
        return len({len(row) for row in rows}) == 1
    # A text often holds commas, so a column outside the quotes must also look alike on every line.
    cells = [row[-1 if '"' in rows[0][0] else 0].strip() for row in rows]
    looks = {(" " in cell, any(map(str.isdigit, cell))) for cell in cells}
    is_telling = width > 2 or len(rows) > 2 or looks == {(False, True)}
    return is_telling and len(looks) == 1 and all(len(row) == width for row in rows)


def _cells(number: int, values: list[str], lines: list[str]) -> Cells:
    error = UNDECODABLE_ROW if any(map(is_undecodable, lines)) else None
    return Cells(number, [value.strip() for value in values], error)
