"""Tables whose cells are ruled. Their rules say more than the places of their words do."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from synapse_decisions.inputs.documents.markdown import MAX_COLUMNS
from synapse_decisions.inputs.documents.pdf.graphics import Box
from synapse_decisions.inputs.documents.pdf.layout import MOST_CELL_LINES, Stack, Table, lay_out
from synapse_decisions.inputs.documents.pdf.lines import Line

NEAR = 3.0
"""In points. Rules this close are one, as a double border is."""
Place = tuple[int, int]


def with_ruled_tables(lines: Sequence[Line], shapes: Sequence[Box]) -> Iterator[Stack | Table]:
    """As `lay_out`, but each ruled table stands where its first line does."""
    across = [box for box in shapes if box.top - box.bottom < NEAR < box.right - box.left]
    down = sorted(
        (box for box in shapes if box.right - box.left < NEAR < 5 < box.top - box.bottom),
        key=lambda box: box.bottom,
    )
    tables: dict[int, Table] = {}
    for band in _bands(down):
        lattice = _Lattice(band, across)
        inside = [line for line in lines if lattice.holds(line)]
        if table := lattice.table(inside):
            tables |= dict.fromkeys(map(id, inside), table)
    done = set()
    for key, run in groupby(lines, lambda line: id(tables.get(id(line)))):
        if (table := tables.get(id((some := list(run))[0]))) is None:
            yield from lay_out(some)
        elif key not in done:
            done.add(key)
            yield table


def _bands(down: Sequence[Box]) -> Iterator[list[Box]]:
    """The upright rules of each stretch of the page that has them."""
    band, top = list[Box](), 0.0
    for rule in down:
        if band and rule.bottom > top + NEAR:
            yield band
            band = []
        top = max(top, rule.top) if band else rule.top
        band.append(rule)
    yield from [band] if band else []


def _distinct(places: Sequence[float]) -> list[float]:
    found: list[float] = []
    for place in sorted(places):
        found += [place] * (not found or place > found[-1] + NEAR)
    return found


class _Lattice:
    def __init__(self, down: Sequence[Box], across: Sequence[Box]) -> None:
        self._box = box = Box(
            min(r.left for r in down),
            min(r.bottom for r in down),
            max(r.right for r in down),
            max(r.top for r in down),
        )
        across = [
            r
            for r in across
            if box.bottom - NEAR < r.bottom < box.top + NEAR and r.left < box.right and r.right > box.left
        ]
        self._xs = _distinct([rule.centre[0] for rule in down])
        self._ys = _distinct([-rule.centre[1] for rule in across] + [-box.top, -box.bottom])
        self._down, self._across = defaultdict[int, list[Box]](list), defaultdict[int, list[Box]](list)
        for rule in down:
            self._down[bisect(self._xs, rule.centre[0]) - 1].append(rule)
        for rule in across:
            self._across[bisect(self._ys, -rule.centre[1]) - 1].append(rule)
        self._is_open = any(
            rule.left < box.left - 4 * NEAR or rule.right > box.right + 4 * NEAR for rule in across
        )

    def holds(self, line: Line) -> bool:
        return self._box.holds((line.left + line.right) / 2, line.style.baseline + 1)

    def table(self, lines: Sequence[Line]) -> Table | None:
        """None where the rules only frame the page, or leave a table's outer columns open."""
        height, width = len(self._ys) - 1, len(self._xs) - 1
        if (
            self._is_open
            or height < 2
            or not 2 <= width <= MAX_COLUMNS
            or len(lines) < 4
            or height * width > 20 * len(lines)
        ):
            return None
        origins: dict[Place, Place] = {}
        for row in range(height):
            for column in range(width):
                origins[row, column] = self._origin(row, column, origins)
        cells = defaultdict[Place, Stack](list)
        for line in lines:
            place = (
                bisect(self._ys, -line.style.baseline - 1) - 1,
                bisect(self._xs, (line.left + line.right) / 2) - 1,
            )
            cells[origins[min(max(place[0], 0), height - 1), min(max(place[1], 0), width - 1)]].append(line)
        rows = [[cells[origins[row, column]] for column in range(width)] for row in range(height)]
        rows = [part for row in rows if any(row) for part in _unruled_rows(row)]
        if len(rows) < 2 or any(len(cell) > MOST_CELL_LINES for row in rows for cell in row):
            return None
        # A first row with a cell across some columns, but not all, names groups of those below it.
        groups = len({origins[0, column] for column in range(width)})
        return Table(rows, has_groups=1 < groups < width)

    def _origin(self, row: int, column: int, origins: dict[Place, Place]) -> Place:
        """The first place of the merged cell that this one belongs to."""
        x, y = sum(self._xs[column : column + 2]) / 2, -sum(self._ys[row : row + 2]) / 2
        if column and not any(rule.bottom < y < rule.top for rule in self._down[column]):
            return origins[row, column - 1]
        if row and not any(rule.left < x < rule.right for rule in self._across[row]):
            return origins[row - 1, column]
        return row, column


def _unruled_rows(row: list[Stack]) -> list[list[Stack]]:
    """Where only the header is ruled, lines are rows if several cells have them all, and none wraps."""
    levels = sorted({round(line.style.baseline) for cell in row for line in cell}, reverse=True)
    is_full = len(row[0]) == len(levels) and sum(len(cell) == len(levels) for cell in row) > 1
    if len(levels) < 3 or not is_full or any(line.text[0].islower() for line in row[0]):
        return [row]
    return [
        [[line for line in cell if round(line.style.baseline) == level] for cell in row] for level in levels
    ]
