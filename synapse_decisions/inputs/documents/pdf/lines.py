"""From a page's words to lines, each broken where a column or a table's cell ends."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from synapse_decisions.inputs.documents.markdown import TICKED, UNTICKED, script
from synapse_decisions.inputs.documents.pdf.annotations import Field
from synapse_decisions.inputs.documents.pdf.graphics import Box, Graphics
from synapse_decisions.inputs.documents.pdf.words import Style, Word
from synapse_decisions.text.sentences import ITEM
from synapse_decisions.text.state import as_words

COLUMN_GAP = 0.9
"""In ems, as are the other distances here. Words this far apart are in different columns."""
MAX_DRAWN_BOXES = 300
"""A page with more squares than this shows a chart or a grid."""
_MARKER = re.compile(r"[☐☑☒–o●■\uf000-\uf0ff]")


@dataclass(slots=True)
class Line:
    words: list[Word]
    left: float
    right: float
    style: Style
    """That of its largest word."""

    @classmethod
    def of(cls, word: Word) -> "Line":
        return cls([word], word.left, word.right, word.style)

    def add(self, word: Word) -> None:
        self.words.append(word)
        self.left, self.right = min(self.left, word.left), max(self.right, word.right)
        self.style = word.style if word.style.size > 1.1 * self.style.size else self.style

    @property
    def is_bold(self) -> bool:
        return all(word.style.is_bold for word in self.words)

    @property
    def text(self) -> str:
        pieces = [self.words[0].text]
        for before, word in pairwise(self.words):
            shift, touches = (
                word.style.baseline - self.style.baseline,
                word.left - before.right < 0.15 * self.style.size,
            )
            if touches and abs(shift) > 0.08 * self.style.size and word.style.size < self.style.size:
                pieces.append(script(before.text, word.text, raised=shift > 0))
            else:
                pieces.append(" " * (word.after_space or not touches) + word.text)
        return "".join(pieces)

    def is_level_with(self, style: Style) -> bool:
        return abs(style.baseline - self.style.baseline) < 0.65 * max(style.size, self.style.size)


def lines_of(words: Sequence[Word], shapes: Sequence[Box]) -> list[Line]:
    rules = sorted(box for box in shapes if box.right - box.left < 3 < box.top - box.bottom)
    lines: list[Line] = []
    for word in words:
        if lines and lines[-1].is_level_with(word.style) and _goes_on(lines[-1], word, rules):
            lines[-1].add(word)
        else:
            lines.append(Line.of(word))
    lines = _unstretched(lines)
    for line in lines:
        line.words = [word for word in line.words if word.text]
    return [line for line in lines if line.words]


def _unstretched(pieces: Sequence[Line]) -> list[Line]:
    """Join the pieces of justified lines: their spaces are alike, and they end where a whole line does."""
    runs: list[list[Line]] = []
    for piece in pieces:
        if runs and runs[-1][-1].is_level_with(piece.style) and piece.left > runs[-1][-1].right:
            runs[-1].append(piece)
        else:
            runs.append([piece])
    for neighbour, run in (*pairwise(runs), *pairwise(reversed(runs))):
        if (
            len(neighbour) == 1 < len(run)
            and len(neighbour[0].words) > 1
            and _is_stretched(run, neighbour[0])
        ):
            for word in [word for piece in run[1:] for word in piece.words]:
                run[0].add(word)
            del run[1:]
    return [piece for run in runs for piece in run]


def _is_stretched(run: Sequence[Line], whole: Line) -> bool:
    size, last = whole.style.size, run[-1]
    words = [word for piece in run for word in piece.words]
    gaps = [word.left - before.right for before, word in pairwise(words) if word.after_space] or [0]
    is_next = abs(last.style.baseline - whole.style.baseline) < 2.2 * size
    return is_next and abs(last.right - whole.right) < 0.3 * size and max(gaps) - min(gaps) < 0.3 * size


def _goes_on(line: Line, word: Word, rules: Sequence[Box]) -> bool:
    between = rules[bisect_left(rules, (line.right - 1,)) : bisect_left(rules, (word.left + 1,))]
    if any(rule.bottom < word.style.baseline + 1 < rule.top for rule in between):
        return False
    first = line.words[0].text
    is_marker = len(line.words) == 1 and (ITEM.fullmatch(f"{first} ") or _MARKER.fullmatch(first))
    gap = max(word.left - line.right, line.left - word.right)
    return gap < (2.5 if is_marker and len(word.text) + len(first) > 2 else COLUMN_GAP) * max(
        line.style.size, word.style.size
    )


def with_fields(lines: list[Line], fields: Sequence[Field]) -> list[Line]:
    """Put each value beside its label. One that has no label on its own line goes by its field's name."""
    for box, value, name in sorted(fields, key=lambda one: (-one.box.top, one.box.left)):
        level = [
            one
            for one in lines
            if box.bottom - 0.5 * one.style.size <= one.style.baseline <= box.top - 0.3 * one.style.size
        ]
        before = max((one for one in level if one.left < box.left), key=lambda one: one.left, default=None)
        after = min((one for one in level if one.left >= box.left), key=lambda one: one.left, default=None)
        is_box = value in (TICKED, UNTICKED)
        if is_box and after and (not before or after.left - box.right < abs(box.left - before.right)):
            after.words.insert(0, Word(value, box.left, after.left - after.style.size, after.style))
            after.left = box.left
        elif before:
            before.add(
                Word(
                    value,
                    box.left,
                    min(box.right, box.left + len(value) * before.style.size / 2),
                    before.style,
                )
            )
            before.words.sort(key=lambda word: word.left)
            before.words = [word for word in before.words if word.text.strip("_.")]
        else:
            above = [
                one
                for one in lines
                if one.style.baseline > box.top - 2 and one.left < box.right and one.right > box.left
            ]
            label = min(above, key=lambda one: one.style.baseline, default=None)
            text = f"{value} {as_words(name)}" if is_box else f"{as_words(name)}: {value}".removeprefix(": ")
            if label and not is_box and label.style.baseline - box.top < label.style.size:
                label.add(
                    Word(
                        value if label.text.endswith(":") else f"– {value}",
                        label.right + 9,
                        label.right,
                        label.style,
                    )
                )
            else:
                place = next((n + 1 for n, one in enumerate(lines) if one is label), len(lines))
                lines.insert(place, Line.of(Word(text, box.left, box.right, Style(10, box.bottom))))
    return lines


def drawn_boxes(lines: Sequence[Line], graphics: Graphics, fields: Sequence[Field]) -> list[Field]:
    """The checkboxes that are only drawn: squares beside a line, with or without a mark in them."""
    found: list[Field] = []
    for box in graphics.squares if len(graphics.squares) <= MAX_DRAWN_BOXES else ():
        level = [
            line
            for line in lines
            if box.bottom - line.style.size / 2 <= line.style.baseline <= box.centre[1] + 1
        ]
        is_beside = any(
            max(line.left - box.right, box.left - line.right) < 3 * line.style.size for line in level
        )
        if is_beside and not any(one.box.holds(*box.centre) for one in (*fields, *found)):
            written = any(
                box.left - 1 < word.left < word.right < box.right + 3 for line in level for word in line.words
            )
            is_ticked = written or any(box.holds(*mark.centre) for mark in graphics.marks)
            found.append(Field(box, TICKED if is_ticked else UNTICKED, ""))
    return found
