"""Splitting a text into sentences that tile it, each with the heading and lead-in that it sits under."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sentencex import get_sentence_boundaries

from synapse_decisions.text.language import known_language
from synapse_decisions.text.tokens import TOKEN

MAX_SENTENCE_TOKENS = 130
"""A longer sentence of a source is read in parts, each with the part that opens it."""
NONE = -1
WRAPPED_LINE = range(40, 131)
"""The lengths of a line that an editor or a page's margin may have broken."""
_PLAIN_HEADING_LEVEL = 7
"""Below Markdown's six. A numbered one is a level lower still."""
_STRETCH, _LOOKAHEAD = 4000, 1000
_LINE = re.compile(r"[^\r\n\f]*(?:\r\n|[\r\n\f])|[^\r\n\f]+")
_HASHES = re.compile(r"(#{1,6})\s")
_UNDERLINE = re.compile(r"={3,}|-{3,}")
ITEM = re.compile(
    r"(?:[-*+•·▪◦]|\(?(?:\d{1,3}(?:\.\d{1,3})*|[A-Za-z]|[ivx]{2,4})[.)]|\d{1,3}(?:\.\d{1,3})+)\s"
)
_LABEL = re.compile(r"[A-Z][\w ]{0,24}:\s")
_BREAKS = (re.compile(r"\n|[;；]\s*"), re.compile(r"[,:]\s+|[，、]"), re.compile(r"\s+"))
_LETTERS = re.compile(r"[^\W\d_]{2}|[^\W\d_\x00-\u052f]")
_BLANKS = " \t\r\n\f\v\ufeff\u00a0\u200b\u2028\u2029\u3000"


class Sentence(NamedTuple):
    start: int
    end: int
    tokens: int
    """An estimate."""
    paragraph: int
    heading: int
    """The index of the heading that it sits under, or NONE. A heading has its parent here."""
    lead: int
    """The index of what it cannot be read without: a list's lead-in, a table's header, its own opening."""
    is_heading: bool


class Block(NamedTuple):
    """A line, or the lines that wrapping made of it."""

    start: int
    end: int
    level: int
    """From 1 for a heading, else 0."""


def trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip(_BLANKS))
    return start, start + len(piece.strip(_BLANKS))


def split_sentences(text: str) -> list[Sentence]:
    """Every character is in exactly one, and none is longer than MAX_SENTENCE_TOKENS."""
    language = known_language(text)
    sentences: list[Sentence] = []
    headings: list[tuple[int, int]] = []
    lead, style, previous = NONE, "", ""
    for paragraph, block in enumerate(blocks(text)):
        body = text[block.start : block.end].strip(_BLANKS)
        while block.level and headings and headings[-1][0] >= block.level:
            headings.pop()
        if body.startswith("|"):
            lead = lead if previous.startswith("|") else len(sentences)
        elif block.level or not body:
            lead = NONE
        elif previous.endswith((":", "：")):
            lead, style = len(sentences) - 1, _item_style(body)
        elif not (body[0].islower() or (style and _item_style(body) == style)):
            lead = NONE
        whole = block.level or body.startswith("|")
        for start, end in [block[:2]] if whole else sentence_spans(text, block, language):
            first = len(sentences)
            for part in _parts(text, start, end):
                own = first if len(sentences) > first else NONE if lead == first else lead
                heading = headings[-1][1] if headings else NONE
                sentences.append(Sentence(*part, paragraph, heading, own, bool(block.level)))
        if block.level:
            headings.append((block.level, first))
        previous = body
    return sentences


def _item_style(line: str) -> str:
    """What the markers of one list have in common."""
    item = ITEM.match(line)
    return re.sub(r"\d+", "1", re.sub("[A-Za-z]+", "a", item[0].strip())) if item else ""


def blocks(text: str) -> Iterator[Block]:
    """They tile the text: blank lines go with the block before them."""
    start = level = 0
    previous, gap, fenced = "", True, False
    for match in _LINE.finditer(text):
        line = match[0].strip(_BLANKS)
        if not line:
            gap = True
            continue
        if previous and _UNDERLINE.fullmatch(line):
            if not gap and match.start() - start <= WRAPPED_LINE.stop and not fenced:
                level = 1 if line[0] == "=" else 2
            gap = True
            continue
        fenced ^= line.startswith(("```", "~~~"))
        own = 0 if fenced else _heading_level(line, after_gap=gap)
        plain = level >= _PLAIN_HEADING_LEVEL
        if not gap and not own and (plain or not level) and _continues(previous, line, after_heading=plain):
            level = 0
        else:
            if previous:
                yield Block(start, match.start(), level)
                start = match.start()
            level = own
        previous, gap = line, False
    if text:
        yield Block(start, len(text), level)


def _heading_level(line: str, *, after_gap: bool) -> int:
    if len(line) > WRAPPED_LINE.stop:
        return 0
    if hashes := _HASHES.match(line):
        return len(hashes[1])
    item = ITEM.match(line)
    numbered = bool(item) and line[0].isdigit()
    words = line[item.end() if item and numbered else 0 :].strip("*").split()
    if not 0 < len(words) <= 8 or line[-1] in ".,;:!?|" or not words[0][0].isupper() or _LABEL.match(line):
        return 0
    titled = all(not word[0].islower() for word in words if len(word) > 3)
    shouted = line.isupper() and len(line) < WRAPPED_LINE.start
    return _PLAIN_HEADING_LEVEL + numbered if titled and (after_gap or numbered or shouted) else 0


def _continues(previous: str, line: str, *, after_heading: bool) -> bool:
    if ITEM.match(line) or "|" in (line[0], previous[0]) or _LABEL.match(line):
        return False
    return line[0].islower() or (len(previous) in WRAPPED_LINE and not after_heading)


def sentence_spans(text: str, block: Block, language: str) -> list[tuple[int, int]]:
    """A block's whole sentences. A piece with no word in it, such as a clause's number, joins the next."""
    flat = re.sub(r"[\r\n\f]", " ", text[block.start : block.end])
    ends = (block.start + end for end in _sentence_ends(flat, language))
    spans, start = [], block.start
    for end in ends:
        if _LETTERS.search(text, max(start, end - 200), end):
            spans.append((start, end))
            start = end
    return [*spans[:-1], (spans[-1][0] if spans else block.start, block.end)]


def _sentence_ends(line: str, language: str) -> Iterator[int]:
    """The splitter's time grows with the square of the quotation marks, so it gets a stretch at a time."""
    start = 0
    while start < len(line):
        found = get_sentence_boundaries(language, line[start : start + _STRETCH + _LOOKAHEAD])
        limit = len(line) if start + _STRETCH + _LOOKAHEAD >= len(line) else start + _STRETCH
        ends = [end for one in found if start < (end := start + one["end_index"]) <= limit]
        yield from ends
        start = ends[-1] if ends and limit < len(line) else limit


def _parts(text: str, start: int, end: int) -> Iterator[tuple[int, int, int]]:
    """One sentence as parts within the limit, broken at the strongest mark that is not too early."""
    ends = [match.end() for match in TOKEN.finditer(text, start, end)]
    first = 0
    while len(ends) - first > MAX_SENTENCE_TOKENS:
        low, high = ends[first + MAX_SENTENCE_TOKENS // 3], ends[first + MAX_SENTENCE_TOKENS - 1]
        marks = ([match.end() for match in pattern.finditer(text, low, high)] for pattern in _BREAKS)
        cut = next((found[-1] for found in marks if found), high)
        count = sum(token <= cut for token in ends[first : first + MAX_SENTENCE_TOKENS])
        yield start, cut, count
        start, first = cut, first + count
    yield start, end, len(ends) - first
