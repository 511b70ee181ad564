"""From a page's lines to its paragraphs and tables, in reading order.

The file's own order is kept, except where it writes across columns. Those are a table or, if their text runs
on from line to line, prose.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple, TypeAlias

from synapse_decisions.inputs.documents.markdown import MAX_COLUMNS
from synapse_decisions.inputs.documents.pdf.lines import Line

LEADING = 1.45
"""In ems. Lines that are further apart than this are not in one cell."""
MOST_CELL_LINES = 12
Stack: TypeAlias = list[Line]
"""Lines that stand one under another."""
Span: TypeAlias = tuple[float, float]
_ENDS_SENTENCE = re.compile(r"[.!?。](?:\s|$)")


class Table(NamedTuple):
    rows: list[list[Stack]]
    has_groups: bool = False
    """Whether its header takes two rows."""


def lay_out(lines: Sequence[Line]) -> Iterator[Stack | Table]:
    flow: Stack = []
    for group in _grids(_rows(lines)):
        columns = _columns(group) if len(group) > 1 else []
        if len(columns) < 2:
            flow += (line for row in group for line in _flattened(row))
            continue
        yield flow
        flow, rows = [], [_placed(row, columns) for row in group]
        stacks = [[line for row in rows for line in row[number]] for number in range(len(columns))]
        yield from stacks if all(map(_is_prose, stacks)) else [Table(rows)]
    yield flow


def _span(stack: Stack) -> Span:
    return min(line.left for line in stack), max(line.right for line in stack)


def _overlap(first: Span, second: Span) -> float:
    return min(first[1], second[1]) - max(first[0], second[0])


def _is_under(line: Line, above: Line) -> bool:
    drop, size = above.style.baseline - line.style.baseline, above.style.size
    alike = abs(line.style.size - size) < 0.1 * size
    return alike and 0.65 * size <= drop < LEADING * size and _overlap(_span([line]), _span([above])) > 0


def _rows(lines: Sequence[Line]) -> list[list[Stack]]:
    """Each row holds stacks that stand side by side. Most have just one."""
    rows: list[list[Stack]] = []
    for line in lines:
        row = rows[-1] if rows else []
        if row and _is_under(line, row[-1][-1]) and (len(row) == 1 or line.left > _span(row[-2])[1]):
            row[-1].append(line)
        elif row and (beside := _beside(row, line)):
            if len(row) == 1 and beside < len(row[0]):  # The lines above those are a paragraph.
                rows[-1:] = [[row[0][:-beside]], [row[0][-beside:]]]
            rows[-1].append([line])
        else:
            rows.append([[line]])
    return rows


def _beside(row: Sequence[Stack], line: Line) -> int:
    """How many lines of the row's last stack the line stands to the right of."""
    size, count = line.style.size, 0
    for one in reversed(row[-1]):
        if one.right > line.left + 1:
            break
        count += 1
    if not count or (len(row) > 1 and count < len(row[-1])) or len(row) >= MAX_COLUMNS:
        return 0
    levels = [one.style.baseline for stack in (*row[:-1], row[-1][-count:]) for one in stack]
    # A cell's text may be centred beside taller or shorter ones.
    if not min(levels) - 0.65 * size < line.style.baseline < max(levels) + 3 * size:
        return 0
    if len(row) == 1 and any(
        abs(level - line.style.baseline) < 0.1 * size for level in levels[:1] + levels[-1:]
    ):
        count = sum(level < line.style.baseline + 0.65 * size for level in levels)
    return count


def _grids(rows: Sequence[list[Stack]]) -> Iterator[list[list[Stack]]]:
    """Runs of rows that share their columns, and each other row alone."""
    group: list[list[Stack]] = []
    for number, row in enumerate(rows):
        following = rows[number + 1] if number + 1 < len(rows) else []
        if group and not _joins(group, row, following):
            yield group
            group = []
        group.append(row)
    yield from [group] if group else []


def _joins(group: Sequence[list[Stack]], row: list[Stack], following: list[Stack]) -> bool:
    first, size = row[0][0], row[0][0].style.size
    drop = min(stack[-1].style.baseline for stack in group[-1]) - max(
        stack[0].style.baseline for stack in row
    )
    if len(group[0]) < 2 or not 0 < drop < 4 * size or max(map(len, (*row, *group[0]))) > MOST_CELL_LINES:
        return False
    spans = [_span(stack) for stack in max((group[0], *group[-3:]), key=len)]
    crossed = [sum(_overlap(_span(stack), span) > 0 for span in spans) for stack in row]
    if len(row) > 1:
        return sum(count <= 1 for count in crossed) >= 2
    # A lone cell belongs if the table goes on below it, or if it ends a column's text.
    is_alike = abs(size - group[-1][0][0].style.size) < 0.1 * size
    return (
        crossed[0] <= 1
        and is_alike
        and ((len(following) > 1 and drop < 2.6 * size) or (drop < LEADING * size and not first.is_bold))
    )


def _columns(rows: Sequence[list[Stack]]) -> list[Span]:
    """The fullest rows set them, so that a cell across two does not merge them."""
    columns: list[Span] = []
    for row in sorted(rows, key=len, reverse=True):
        for span in map(_span, row):
            met = [number for number, column in enumerate(columns) if _overlap(span, column) > 0]
            if not met:
                columns.append(span)
            elif len(met) == 1:
                columns[met[0]] = min(span[0], columns[met[0]][0]), max(span[1], columns[met[0]][1])
    columns = _paired(sorted(columns), rows)
    gaps = [right[0] - left[1] for left, right in pairwise(sorted(columns))]
    # The wide spaces of justified text leave no channel down the page.
    return sorted(columns) if gaps and min(gaps) > 0 and len(columns) <= 2 * max(map(len, rows)) - 2 else []


def _paired(columns: Sequence[Span], rows: Sequence[list[Stack]]) -> list[Span]:
    """A header on the left and its numbers on the right look like two columns, which no row has both of."""
    spare, paired = len(columns) - max(map(len, rows)), list[Span]()
    spans = [list(map(_span, row)) for row in rows] if spare > 0 else []
    for column in columns:
        if (
            spare > 0
            and paired
            and not any(
                all(any(_overlap(one, side) > 0 for one in row) for side in (paired[-1], column))
                for row in spans
            )
        ):
            paired[-1], spare = (paired[-1][0], column[1]), spare - 1
        else:
            paired.append(column)
    return paired


def _placed(row: Sequence[Stack], columns: Sequence[Span]) -> list[Stack]:
    """A stack for each column. A line across several is cut between its words."""
    cells: list[Stack] = [[] for _ in columns]
    for line in (line for stack in row for line in stack):
        parts: dict[int, Line] = {}
        for word in line.words:
            number = max(range(len(columns)), key=lambda n: _overlap((word.left, word.right), columns[n]))
            if number in parts:
                parts[number].add(word)
            else:
                parts[number] = Line.of(word)
        for number, part in parts.items():
            cells[number].append(part)
    return cells


def _is_prose(column: Stack) -> bool:
    """Whether its lines are long, and sentences run on from one to the next."""
    texts = [line.text for line in column]
    if len(texts) < 2 or fmean(len(text.split()) for text in texts) < 2.5:
        return False
    running = sum(
        len(above.split()) > 2
        and above[-1] not in ".!?"
        and (text[0].islower() or bool(_ENDS_SENTENCE.search(text)))
        for above, text in pairwise(texts)
    )
    return running >= len(texts) / 3 and any(map(_ENDS_SENTENCE.search, texts))


def _flattened(row: Sequence[Stack]) -> Iterator[Line]:
    """A row that is in no table. Where only its last stack has several lines, it is one paragraph."""
    if any(len(stack) > 1 for stack in row[:-1]) and not all(
        a[-1].is_level_with(b[0].style) for a, b in pairwise(row)
    ):
        yield from (line for stack in row for line in stack)
        return
    lines = list(row[0])
    for first, *others in row[1:]:
        for word in first.words:
            lines[-1].add(word)
        lines += others
    yield from lines
