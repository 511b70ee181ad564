"""What every kind of document is turned into: Markdown's headings, items and tables."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.limits import MAX_CHARACTERS

TICKED, UNTICKED = "[x]", "[ ]"
MAX_COLUMNS = 200
MOST_REPEATED = 200
"""A merged cell of up to this many characters stands in each place that it covers."""
_DINGBATS = {
    "wingdings": dict(zip("\xa8\x6f\x71\xfe\xfd\x78\xfc\xfb\xa7\xd8", "☐☐☐☑☒☒✓✗••", strict=True)),
    "wingdings 2": dict(zip("\xa3\x52\x53\x54\x50\x4f", "☐☑☒☒✓✗", strict=True)),
    "symbol": dict(zip("\xb7\xa3\xb3\xb1\xb0\xb4m", "•≤≥±°×μ", strict=True)),
}


class Extracted(Struct, frozen=True):
    text: str
    lines: tuple[tuple[int, int], ...] = ()
    pages: tuple[int, ...] = ()
    """These two are as in `Source`."""
    gaps: tuple[str, ...] = ()
    """A sentence for each part that could not be read."""


class Cell(NamedTuple):
    text: str
    columns: int = 1
    rows: int = 1


def check_length(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise InputError(f"It holds over {MAX_CHARACTERS:,} characters of text. Split it.")


def heading(text: str, level: int) -> str:
    return f"{'#' * min(level, 6)} {' '.join(text.split())}"


def script(before: str, text: str, *, raised: bool) -> str:
    """A superscript or subscript, marked where it would otherwise join a number: 10^6, but 1st and H2O."""
    is_number = text.lstrip("-−–+")[:1].isdigit()
    return "^_"[not raised] * (is_number and before[-1:].isdigit()) + text


def dingbat(font: str, character: str) -> str:
    """What a symbol font shows for a character. Word and PDF keep those at U+F000 and up."""
    return _DINGBATS.get(font.lower(), {}).get(chr(ord(character) & 0xFF), character)


def grid(rows: Iterable[Sequence[Cell]]) -> list[list[str]]:
    """The text in each place of a table whose cells may be merged."""
    laid: list[list[str]] = []
    above: dict[int, tuple[str, int]] = {}
    size = 0
    for number, cells in enumerate(rows):
        above = {column: cell for column, cell in above.items() if cell[1] > number}
        row, column = {column: text for column, (text, _) in above.items()}, 0
        for cell in cells:
            while column in row:
                column += 1
            if column + cell.columns > MAX_COLUMNS:
                raise InputError(f"A table has over {MAX_COLUMNS} columns. Split it.")
            repeated = cell.text if len(cell.text) <= MOST_REPEATED else ""
            for place in range(column, column + cell.columns):
                row[place] = cell.text if place == column else repeated
                above[place] = repeated, number + cell.rows
        laid.append([row.get(place, "") for place in range(max(row, default=-1) + 1)])
        check_length(size := size + sum(len(text) + 3 for text in laid[-1]))
    return laid


def table_lines(rows: Sequence[Sequence[str]], header_rows: int | None) -> list[str]:
    """A line for each row; one that has gone into the header gets an empty one.

    `header_rows` is None where nothing marks a header. Then a table of two columns is taken for names and
    values, and a wider one to begin with its header.
    """
    rows = [[" ".join(text.replace("|", r"\|").split()) for text in row] for row in rows]
    width = max(map(len, rows), default=0)
    titles = next((number for number, row in enumerate(rows) if not _is_title(row)), len(rows))
    lines, rows = [row[0] if row else "" for row in rows[:titles]], rows[titles:]
    count = (
        int(width > 2)
        if header_rows is None
        else max(header_rows - titles, int(header_rows > 0 and width > 2))
    )
    if not 0 < count < len(rows):
        return lines + [_plain_row(row) for row in rows]
    check_length(3 * width * len(rows))
    rows = [[*row, *[""] * (width - len(row))] for row in rows]
    names = [" ".join(dict.fromkeys(filter(None, column))) for column in zip(*rows[:count], strict=True)]
    header = f"{_row(names)}\n|{'---|' * width}"
    return [*lines, header, *[""] * (count - 1), *(_row(row) if any(row) else "" for row in rows[count:])]


def _is_title(row: Sequence[str]) -> bool:
    """Whether it is one cell across the table."""
    return len(set(row)) < 2


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _plain_row(cells: Sequence[str]) -> str:
    name, *values = [text for text in dict.fromkeys(cells) if text] or [""]
    is_box = name in (TICKED, UNTICKED, "☐", "☑", "☒")
    return f"- {name.rstrip(':')}{' ' if is_box else ': '}{'; '.join(values)}" if values else name
