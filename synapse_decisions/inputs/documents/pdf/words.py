"""The words that a reader sees on a page, in the order in which the file writes them."""

import ctypes
import math
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from synapse_decisions.inputs.documents.markdown import dingbat
from synapse_decisions.inputs.documents.pdf.graphics import (
    NEARLY_BLACK,
    NEARLY_WHITE,
    Box,
    Graphics,
    shade_of,
)

_LINE_END_HYPHENS = (0x02, 0xFFFE, 0xAD)
"""PDFium puts one of the first two for a hyphen that ends a line."""
_BOLD = re.compile(r"bold|black|heavy|cmbx|-medi", re.IGNORECASE)
_SYMBOL_FONT = re.compile(r"wingdings ?2|wingdings|symbol", re.IGNORECASE)


class Style(NamedTuple):
    """What the characters of one text object share."""

    size: float
    baseline: float
    is_bold: bool = False
    shade: int = 0
    is_invisible: bool = False
    """OCR puts such text over a scan."""
    font: str = ""
    owner: bytes = b""


@dataclass(slots=True)
class Word:
    text: str
    left: float
    right: float
    style: Style
    after_space: bool = True


def upright(text_page: Any) -> Any:
    """The quarter turn that makes most of the page's text run from left to right."""
    count = raw.FPDFText_CountChars(text_page)
    angles = (raw.FPDFText_GetCharAngle(text_page, index) for index in range(0, count, 1 + count // 40))
    [(quarters, _)] = Counter(round(angle / (math.pi / 2)) % 4 for angle in angles).most_common(1) or [(0, 0)]
    return pdfium.PdfMatrix().rotate(90 * quarters, ccw=True)


class Characters:
    """A page's characters, without the spaces between them."""

    def __init__(self, text_page: Any, turn: Any) -> None:
        self.texts: list[str] = []
        self.styles: list[Style] = []
        self._after_space: list[bool] = []
        handle, rect, boxes, known, spaced = text_page.raw, raw.FS_RECTF(), [], dict[bytes, Style](), True
        for index in range(raw.FPDFText_CountChars(handle)):
            code = raw.FPDFText_GetUnicode(handle, index)
            text = "-" if code in _LINE_END_HYPHENS else chr(code) if 0 < code <= 0x10FFFF else "\ufffd"
            if text.isspace():
                spaced |= text not in "\r\n"  # PDFium breaks the line around some superscripts.
                continue
            owner = raw.FPDFText_GetTextObject(handle, index)
            style = known.get(key := bytes(owner)) or known.setdefault(
                key, _style(handle, index, owner, turn)
            )
            raw.FPDFText_GetLooseCharBox(handle, index, rect)
            boxes.append((rect.left, rect.bottom, rect.right, rect.top))
            self.texts.append(dingbat(style.font, text) if style.font and text >= "\uf000" else text)
            self.styles.append(style)
            self._after_space.append(spaced)
            spaced = False
        corners = np.array(boxes).reshape(-1, 2, 2) @ [turn.a, turn.c]
        self._left, self._right = corners.min(axis=1), corners.max(axis=1)
        self._middle = (self._left + self._right) / 2
        self._size, self._baseline, _, self._shade, invisible = (
            np.array([one[:5] for one in self.styles], float).reshape(-1, 5).T
        )
        self.is_invisible = invisible > 0

    def seen(self, page: Box, graphics: Graphics, struck: list[Box]) -> Any:
        """For each character, whether it is on the page, shows, and is not struck out or covered."""
        seen = self._within(page) & (self._size > 0)
        for hidden, behind in (
            (self.is_invisible, graphics.images),
            (self._shade >= NEARLY_WHITE, graphics.backgrounds),
        ):
            for box in behind if hidden.any() else ():
                hidden = hidden & ~self._within(box)
            seen &= ~hidden
        order = np.array([graphics.text_order.get(one.owner, np.inf) for one in self.styles])
        for drawn_before, box in graphics.covers:
            seen &= ~(self._within(box) & (order < drawn_before) & (box.top - box.bottom < 5 * self._size))
        for box in struck:
            seen &= ~self._within(box)
        for box in graphics.black:
            seen &= ~(
                self._within(box)
                & (self._shade < NEARLY_BLACK)
                & (box.top - box.bottom < 2 * self._size)
                & (box.top - box.bottom > self._size / 2)
            )
        for box in graphics.shapes:
            if box.right - box.left > 3 > box.top - box.bottom:
                seen &= ~self._struck_by(box)
        return seen

    def _within(self, box: Box) -> Any:
        height = self._baseline + 0.3 * self._size
        return (
            (box.left <= self._middle)
            & (self._middle <= box.right)
            & (box.bottom <= height)
            & (height <= box.top)
        )

    def _struck_by(self, line: Box) -> Any:
        height = ((line.bottom + line.top) / 2 - self._baseline) / np.maximum(self._size, 0.01)
        crossed = (
            (height > 0.15) & (height < 0.55) & (line.left <= self._middle) & (self._middle <= line.right)
        )
        if not crossed.any():
            return crossed
        # A chart's grid or a ruled background runs on far beyond the words that it crosses.
        beyond = line.right - line.left - (self._right[crossed].max() - self._left[crossed].min())
        return crossed & (beyond < 5 * self._size)

    def words(self, seen: Any) -> list[Word]:
        """A word that is not seen keeps its place, with no text, so that it leaves no gap like a column's."""
        words: list[Word] = []
        characters = zip(
            self.texts,
            self._left.tolist(),
            self._right.tolist(),
            self.styles,
            self._after_space,
            seen.tolist(),
            strict=True,
        )
        for text, left, right, style, after_space, is_seen in characters:
            text = text if is_seen else ""
            last = words[-1] if words and not after_space and bool(words[-1].text) == is_seen else None
            if last and _is_beside(last, left, right, style):
                last.text, last.left, last.right = (
                    last.text + text,
                    min(last.left, left),
                    max(last.right, right),
                )
            else:
                words.append(Word(text, left, right, style, after_space))
        for word in words:
            if not word.text.isascii():  # PDFium gives a character past U+FFFF as two halves.
                whole = word.text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
                word.text = unicodedata.normalize("NFC", whole)
        return words


def _is_beside(word: Word, left: float, right: float, style: Style) -> bool:
    is_level = abs(style.baseline - word.style.baseline) < 0.1 * style.size
    return is_level and max(left - word.right, word.left - right) < 0.3 * style.size


def _style(text_page: Any, index: int, owner: Any, turn: Any) -> Style:
    x, y, matrix, name = (
        ctypes.c_double(),
        ctypes.c_double(),
        raw.FS_MATRIX(),
        ctypes.create_string_buffer(128),
    )
    raw.FPDFText_GetCharOrigin(text_page, index, x, y)
    raw.FPDFText_GetMatrix(text_page, index, matrix)
    raw.FPDFText_GetFontInfo(text_page, index, name, len(name), None)
    font, mode = name.value.decode("latin-1"), raw.FPDFTextObj_GetTextRenderMode(owner)
    symbols = _SYMBOL_FONT.search(font)
    return Style(
        size=abs(raw.FPDFText_GetFontSize(text_page, index)) * math.hypot(matrix.c, matrix.d),
        baseline=turn.on_point(x.value, y.value)[1],
        is_bold=bool(_BOLD.search(font)),
        shade=shade_of(owner) if mode == raw.FPDF_TEXTRENDERMODE_FILL else 128,
        is_invisible=mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE,
        font=re.sub(r"(?<=s)2", " 2", symbols[0]) if symbols else "",
        owner=bytes(owner),
    )
