"""The cells of a Markdown table's rows."""

import re
from collections.abc import Collection, Iterator
from itertools import chain, repeat

from synapse_decisions.core.limits import MAX_TEXT_BYTES
from synapse_decisions.text.words import content_stems

RULE = re.compile(r"\s*\|[ :]*-[-|: ]*(?:[\r\n]|$)")
"""The line under the header."""
CELL = re.compile(r"(?<=\|)(?:\\\||[^|])+|(?<=\|)(?=\|)")
_TICKS = str.maketrans(dict.fromkeys("✓✔✅☑☒", "Yes") | dict.fromkeys("✗✘✕✖❌☐⬜", "No") | {"\ufe0f": ""})
_MARKS = {"-": "None", "–": "None", "—": "None", "[x]": "Yes", "[X]": "Yes", "[ ]": "No", "×": "No"}
_BLANK = "left blank"
_TABLE = re.compile(r"^[ \t]*+(\|.*+)\n[ \t]*+\|[ :]*+-[-|: ]*+\r?((?:\n[ \t]*+\|.*+)++)", re.MULTILINE)


def named_cells(row: str, header: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each cell that is not blank, and its text after the names of its row and column.

    A model cannot count columns, so it would take any cell of a row for any other.
    """
    if RULE.match(row):
        return
    cells, columns = list(CELL.finditer(row)), chain(CELL.findall(header), repeat(""))
    has_values = any(cell[0].strip() for cell in cells[1:])
    label = cells[0][0] if has_values else ""
    for cell, column in list(zip(cells, columns, strict=False))[has_values:]:
        if text := _value(cell[0]):
            name = " ".join(f"{label} {column}".split())
            yield cell, f"{name}: {text}" if name else text


def _value(cell: str) -> str:
    text = cell.translate(_TICKS).strip()
    return _MARKS.get(text, text)


def row_as_text(row: str, header: str, about: Collection[str]) -> str:
    """A source's row as a sentence for each cell. `about` holds the stems of what is asked.

    Where that names a column, other columns' yeses and noes are left out, as a model confuses them.
    A lone one stays, since it may say whether the whole row holds.
    """
    if RULE.match(row):
        return ""
    label, *values = [_value(cell) for cell in CELL.findall(row)] or [""]
    kind, *columns = [cell.strip() for cell in CELL.findall(header)] or [""]
    cells = list(zip(chain(columns, repeat("")), values, strict=False))
    named = {column for column in columns if any(stem in about for stem in content_stems(column))}
    marks = {column for column, value in cells if value.lower() in ("yes", "no", "none", "")}
    left_out = marks - named if named and len(marks) > 1 else set()
    if named and not any(value for column, value in cells if column in named):
        # A model would fill the blank from its neighbour.
        left_out |= {column for column, value in cells if any(map(str.isdigit, value))}
    sentences = [
        f"{f'{kind} {label}'.strip()}, {column}".strip(", ") + f": {value.rstrip('.') or _BLANK}."
        for column, value in cells
        if (value or column) and column not in left_out
    ]
    return (" ".join(sentences).removeprefix(": ") or label) if any(values) or label else ""


def tables_as_text(text: str, about: str) -> str:
    """The text with each row of its tables written out."""
    if "|" not in text or len(text) > MAX_TEXT_BYTES:
        return text
    stems = set(content_stems(about))

    def rows(table: re.Match[str]) -> str:
        return "\n".join(
            row_as_text(row.strip(), table[1].strip(), stems) or row for row in table[2].strip().split("\n")
        )

    return _TABLE.sub(rows, text)
