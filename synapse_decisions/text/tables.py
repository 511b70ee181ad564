"""The cells of a Markdown table's rows."""

import re
from collections.abc import Iterator
from itertools import chain, repeat

RULE = re.compile(r"\s*\|[ :]*-[-|: ]*(?:[\r\n]|$)")
"""The line under the header."""
CELL = re.compile(r"(?<=\|)(?:\\\||[^|])+|(?<=\|)(?=\|)")
_TICKS = str.maketrans(dict.fromkeys("✓✔✅", "Yes") | dict.fromkeys("✗✘❌", "No") | {"\ufe0f": ""})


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
        text = cell[0].translate(_TICKS).strip()
        if text := "None" if text in ("-", "–", "—") else text:
            name = " ".join(f"{label} {column}".split())
            yield cell, f"{name}: {text}" if name else text
