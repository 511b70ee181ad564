"""Checkboxes in a text. What stands beside an unticked one was offered, and is not stated."""

import re

_BOX = re.compile(r"[☐☑☒⬜]\ufe0f?|(?<![^\s|:*])\[[ xX]\](?![^\s|*])")
_UNTICKED = ("☐", "⬜", "[ ]")
_LOOSE_BOX = re.compile(r"(?m)^([ \t]*+(?:[-*+•] )?[*_]{0,2})(\[ ?\](?!\()|\( \))|[□❑❒◻▢]")
"""Other spellings of an unticked box. They are also bullets, so they count only beside a ticked one."""
_ANY_TICK = re.compile(r"[☑☒✓✔■]|\[[xX]\]|(?m:^[-*+• \t]*+\([xX]\))")
_MARKER = re.compile(r"\s*+(?:[-*+•]|\d{1,3}[.)])?\s*+")
_LINE = re.compile(r"[^\r\n\f]+")
_CELL = re.compile(r"[^|]+")


def ticked_only(text: str) -> str:
    """The text with spaces for each box, and for the label of each unticked one. No offset changes."""
    if _ANY_TICK.search(text):
        text = _LOOSE_BOX.sub(lambda box: (box[1] or "") + "☐".ljust(len(box[2] or " ")), text)
    if not any(mark in text for mark in (*_UNTICKED, "[x]", "[X]", "☑", "☒")):
        return text
    unticked_indent, lacks_label = None, False

    def shown(match: re.Match[str]) -> str:
        nonlocal unticked_indent, lacks_label
        line = match[0]
        indent, marker = len(line) - len(line.lstrip()), _MARKER.match(line)
        assert marker
        # The label may stand below its box, or go on over several lines.
        goes_on = lacks_label or indent > (unticked_indent or 0) or line.lstrip()[:1].islower()
        if unticked_indent is not None and goes_on and not _BOX.search(line):
            lacks_label &= line.isspace()
            return " " * len(line)
        unticked_indent = indent if line.startswith(_UNTICKED, marker.end()) else None
        lacks_label = line[marker.end() :].strip() in _UNTICKED
        if line.lstrip().startswith("|"):
            return _row(line)
        labels = _labels(line)
        return labels if any(map(str.isalnum, labels)) or labels == line else " " * len(line)

    masked = _LINE.sub(shown, text)
    return masked if masked.strip() else "-" + masked[1:]


def _row(line: str) -> str:
    """A box alone in a cell is that cell's yes or no. If it is the only one, it is the whole row's."""
    boxes = [text for cell in _CELL.findall(line) if _BOX.fullmatch(text := cell.strip())]
    if len(boxes) == 1 and boxes[0].startswith(_UNTICKED):
        return _CELL.sub(lambda cell: " " * len(cell[0]), line)
    return _CELL.sub(lambda cell: cell[0] if _BOX.fullmatch(cell[0].strip()) else _labels(cell[0]), line)


def _labels(line: str) -> str:
    if not (boxes := list(_BOX.finditer(line))):
        return line
    characters = list(line)
    # A box stands before its label, unless one ends the line: "Smoker: Yes ☐ No ☒".
    follows = not any(map(str.isalnum, line[boxes[-1].end() :]))
    for number, box in enumerate(boxes):
        start, end = box.span()
        if box[0].startswith(_UNTICKED) and follows:
            start = boxes[number - 1].end() if number else 0
            if not number and len(boxes) > 1:  # The first label comes after the question.
                start = max(line.rfind(mark, 0, box.start()) for mark in ":?") + 1
        elif box[0].startswith(_UNTICKED):
            end = boxes[number + 1].start() if number + 1 < len(boxes) else len(line)
            start = start if len(boxes) > 1 else 0
        characters[start:end] = " " * (end - start)
    return "".join(characters)
