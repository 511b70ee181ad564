"""From laid-out lines to Markdown: paragraphs, headings, tables, and words made whole again."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from synapse_decisions.inputs.documents import markdown
from synapse_decisions.inputs.documents.pdf.layout import Stack, Table
from synapse_decisions.inputs.documents.pdf.lines import Line
from synapse_decisions.text.sentences import ITEM

HEADING_SIZES = (1.7, 1.35, 1.12)
"""How many times the body's size a heading of each level has. One that is only bold comes below these."""
LONGEST_HEADING = 120
RUNNING_HEAD_PAGES = 3
_BREAK = "\0"
"""It stands for a hyphen at a line's end, until the whole document shows whether the word has one."""
_BROKEN = re.compile(rf"(?<![^\W\d_])([^\W\d_]*+){_BREAK}([^\W\d_]*+)")
_KEEPS_HYPHEN = re.compile(r"non|self|(?:twen|thir|for|fif|six|seven|eigh|nine)ty")
_STARTS_ITEM = re.compile(r"[☐☑☒●■–]|\[[ x]\]")


class PageBlock(NamedTuple):
    """A paragraph, or the rows of a table."""

    text: str
    size: float
    is_bold: bool
    """For a table, whether its first row is."""
    rows: Sequence[Sequence[str]] = ()
    has_groups: bool = False


def blocks_of(parts: Iterable[Stack | Table]) -> Iterator[PageBlock]:
    for part in parts:
        if isinstance(part, Table):
            is_bold = all(line.is_bold for cell in part.rows[0] for line in cell)
            yield PageBlock(
                "", 0, is_bold, [[_joined(cell) for cell in row] for row in part.rows], part.has_groups
            )
            continue
        paragraphs = [part[:1]] if part else []
        for above, line in pairwise(part):
            if _runs_on(above, line):
                paragraphs[-1].append(line)
            else:
                paragraphs.append([line])
        for lines in paragraphs:
            yield PageBlock(_joined(lines), lines[0].style.size, all(line.is_bold for line in lines))


def _runs_on(above: Line, line: Line) -> bool:
    size, last, first = above.style.size, above.words[-1].text, line.words[0].text
    if abs(line.style.size - size) > 0.08 * size:
        return False
    if first[0].islower() and last[-1] not in ".!?" and not ITEM.match(f"{first} "):
        return True  # A sentence may go on in the next column.
    return 0 < above.style.baseline - line.style.baseline < 1.6 * size and above.is_bold == line.is_bold


def _joined(lines: Stack) -> str:
    """A line that ends well short of the others was broken on purpose, and stays so."""
    right, pieces = max((line.right for line in lines), default=0), [line.text for line in lines]
    for number, (above, line) in enumerate(pairwise(lines)):
        text, following, word = pieces[number], pieces[number + 1], line.words[0]
        had_room = above.right + word.right - word.left + above.style.size < right
        is_item = ITEM.match(following) or _STARTS_ITEM.match(following)
        if re.search(r"\w[-‐]$", text[-2:]) and not is_item:
            pieces[number] = text[:-1] + _BREAK
        else:
            pieces[number] += "\n" if is_item or (had_room and not following[0].islower()) else " "
    return "".join(pieces)


def page_texts(pages: Sequence[Sequence[PageBlock]]) -> list[str]:
    sizes, repeats = (
        Counter[int](),
        Counter(text for page in pages for text in {_without_numbers(one) for one in page}),
    )
    for block in (block for page in pages for block in page):
        sizes[round(2 * block.size)] += len(block.text)
    body, header, texts = max(sizes, key=sizes.__getitem__, default=0) / 2, list[Sequence[str]](), list[str]()
    for page in pages:
        written, carried, header = [], header, []
        for number, block in enumerate(page):
            if block.rows:
                rows = (
                    [carried[0], *block.rows] if number < 2 and _goes_on(block, carried) else list(block.rows)
                )
                header = [rows[0], rows[-1]] if number >= len(page) - 3 and len(rows[0]) > 2 else []
                marked = 2 if block.has_groups else int(block.is_bold) or None
                written.append("\n".join(filter(None, markdown.table_lines(rows, marked))))
            else:
                is_running = (
                    number in (0, len(page) - 1) and repeats[_without_numbers(block)] >= RUNNING_HEAD_PAGES
                )
                level = 0 if is_running else _heading_level(block, body)
                written.append(markdown.heading(block.text, level) if level else block.text)
                carried = [] if level else carried
        # A page's last sentence may go on overleaf, so only a heading or a table is set off from it.
        text = re.sub(r"\n\n(?=[•●■◦▪] )", "\n", "\n\n".join(written))
        texts.append("\n" * (bool(texts) and text.startswith(("#", "|"))) + text)
    return _rejoined(texts)


def _goes_on(table: PageBlock, before: Sequence[Sequence[str]]) -> bool:
    """Whether it is the rest of the last page's table, given that one's header and last row."""
    first = table.rows[0]
    if not before or table.is_bold or len(first) != len(before[0]) or first == before[0]:
        return False
    # A row of words, where the last one had numbers, is a header of its own.
    has_digits = (any(char.isdigit() for cell in row for char in cell) for row in (first, before[1]))
    return next(has_digits) >= next(has_digits)


def _without_numbers(block: PageBlock) -> str:
    return re.sub(r"(?<!\w )\d+|(?i:page) \d+", "", block.text[:LONGEST_HEADING])


def _heading_level(block: PageBlock, body: float) -> int:
    if len(block.text) > LONGEST_HEADING or block.text[-1] in ".,;:" or not any(map(str.isalpha, block.text)):
        return 0
    larger = (level for level, ratio in enumerate(HEADING_SIZES, 1) if block.size >= ratio * body)
    return next(larger, (len(HEADING_SIZES) + 1) * block.is_bold)


def _rejoined(texts: list[str]) -> list[str]:
    """A word that a line's end broke is spelt as it is elsewhere in the document, if it is there."""
    words = {word for text in texts for word in re.findall(rf"[\w{_BREAK}-]+", text.lower())}

    def whole(match: re.Match[str]) -> str:
        first, second = match[1].lower(), match[2].lower()
        are_words = all(len(half) > 2 and half in words for half in (first, second))
        is_compound = are_words or f"{first}-{second}" in words or _KEEPS_HYPHEN.fullmatch(first)
        is_plain = first and match[2][:1].islower() and (first + second in words or not is_compound)
        return match[1] + "-" * (not is_plain) + match[2]

    return [_BROKEN.sub(whole, text).replace(_BREAK, "-") for text in texts]
