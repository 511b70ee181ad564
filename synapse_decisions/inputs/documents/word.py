"""A Word document as it reads with its tracked changes accepted: headers, body, tables and notes."""

import io
import re
from collections.abc import Iterator
from itertools import chain, takewhile
from typing import Any

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml

from synapse_decisions.core.errors import InputError
from synapse_decisions.inputs.archives import check_archive
from synapse_decisions.inputs.documents import markdown
from synapse_decisions.inputs.documents.markdown import TICKED, UNTICKED, Cell, Extracted

MAX_UNPACKED_BYTES = 128 << 20
W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_WITHDRAWN = frozenset({"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "tblPr", "trPr", "tcPr"})
"""Deleted text, the second copy of a drawing, and properties. Nothing inside these is shown."""
_CHARACTERS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_UNREAD = {
    "chart": "a chart",
    "diagramData": "a diagram",
    "oleObject": "an embedded file",
    "package": "an embedded file",
    "aFChunk": "imported content",
}
LONGEST_HEADING = 100
Format = dict[str, str]
"""The values of a run's or a paragraph's properties, by name."""


def read_word(data: bytes) -> Extracted:
    try:
        check_archive(file := io.BytesIO(data), "It", MAX_UNPACKED_BYTES)
        return _Document(docx.Document(file)).extracted()
    except InputError:
        raise
    except Exception:  # noqa: BLE001 - python-docx raises whatever its zip and XML readers do
        raise InputError(
            "It is damaged, needs a password or is not a .docx file. Save a plain copy."
        ) from None


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _format(properties: Any) -> Format:
    return {} if properties is None else {_name(one): one.get(f"{W}val", "1") for one in properties}


def _is_on(format: Format, *names: str) -> bool:
    return any(format.get(name, "0") not in ("0", "false", "off") for name in names)


def _shown(parent: Any, *names: str) -> Iterator[Any]:
    """The outermost elements of these names that a reader sees."""
    for child in parent:
        if (name := _name(child)) in names:
            yield child
        elif name not in _WITHDRAWN and not _is_on(_format(child.find(f"{W}sdtPr")), "showingPlcHdr"):
            yield from _shown(child, *names)


class _Document:
    def __init__(self, document: Any) -> None:
        self._document, self._length = document, 0
        self._defined = {one.get(f"{W}styleId"): one for one in document.styles.element.iter(f"{W}style")}
        self._styles: dict[str | None, Format] = {None: {}}
        self._notes = {
            (_name(note), note.get(f"{W}id")): note
            for part in self._parts(RELATIONSHIP_TYPE.FOOTNOTES, RELATIONSHIP_TYPE.ENDNOTES)
            for note in parse_xml(part.blob)
        }
        has_background = document.element.find(f"{W}background") is not None
        self._bare_page = None if has_background else document.element.body
        self._asides: list[Any] = []
        """The notes and text boxes that were met last. They follow their paragraph or table."""

    def _parts(self, *kinds: str) -> list[Any]:
        return [one.target_part for one in self._document.part.rels.values() if one.reltype in kinds]

    def _margins(self) -> Iterator[Any]:
        """Word keeps the header of a first or an even page after it is switched off."""
        for section in self._document.sections:
            shown = {
                "default": True,
                "first": section.different_first_page_header_footer,
                "even": self._document.settings.odd_and_even_pages_header_footer,
            }
            for reference in section._sectPr.iter(f"{W}headerReference", f"{W}footerReference"):
                if shown.get(reference.get(f"{W}type"), True):
                    yield self._document.part.related_parts[reference.rId]

    def extracted(self) -> Extracted:
        # Headers and footers come first, so that they fall under no section's heading.
        margins = dict.fromkeys(self._margins())
        around = dict.fromkeys(
            text for part in margins for text in self._blocks(part.element, headings=False)
        )
        body = list(self._blocks(self._document.element.body))
        kinds = {one.reltype.rpartition("/")[2] for one in self._document.part.rels.values()}
        gaps = [
            f"It holds {what}. Save that as text."
            for what in sorted({_UNREAD[one] for one in kinds & _UNREAD.keys()})
        ]
        if "image" in kinds and not body:
            gaps.append("It holds only images. Run OCR on it.")
        text = re.sub(r"(?m)^(- .*)\n(?=\n- )", r"\1", "\n\n".join([*around, *body]))
        return Extracted(text, gaps=tuple(gaps))

    def _style(self, name: str | None) -> Format:
        """A style's properties, with those that it inherits."""
        if name not in self._styles:
            self._styles[name] = {}  # A style may be based on itself.
            if (style := self._defined.get(name)) is not None:
                own = _format(style)
                properties = _format(style.find(f"{W}pPr")) | _format(style.find(f"{W}rPr"))
                self._styles[name] = (
                    self._style(own.get("basedOn")) | properties | {"name": own.get("name", "")}
                )
        return self._styles[name]

    def _blocks(self, parent: Any, *, headings: bool = True, asides: bool = True) -> Iterator[str]:
        for block in _shown(parent, "p", "tbl"):
            text = self._paragraph(block, headings=headings) if _name(block) == "p" else self._table(block)
            markdown.check_length(self._length)
            if text:
                yield text
            while asides and self._asides:
                yield from self._blocks(self._asides.pop(0), headings=False, asides=False)

    def _paragraph(self, paragraph: Any, *, headings: bool) -> str:
        own = _format(paragraph.find(f"{W}pPr"))
        format, pieces, is_bold = self._style(own.get("pStyle")) | own, [""], True
        for run in _shown(paragraph, "r"):
            own = _format(run.find(f"{W}rPr"))
            look = format | self._style(own.get("rStyle")) | own
            # White text may stand on a table's or a shape's colour, but not on the bare page.
            is_white = (
                paragraph.getparent() is self._bare_page
                and look.get("color", "").upper() == "FFFFFF"
                and not look.keys() & {"shd", "highlight"}
            )
            if (
                is_white
                or _is_on(look, "strike", "dstrike", "vanish")
                or not (text := "".join(self._run(run)))
            ):
                continue
            if look.get("vertAlign", "baseline") != "baseline" and text[0] != "[":
                text = markdown.script(pieces[-1], text, raised=look["vertAlign"] == "superscript")
            pieces.append(text)
            is_bold &= _is_on(look, "b") or text.isspace()
        if not (text := "".join(pieces).strip()):
            return ""
        self._length += len(text)
        if headings and (level := _heading_level(format, text, is_bold=is_bold)):
            return markdown.heading(text, level)
        return f"- {text}" if "numPr" in format else text

    def _run(self, run: Any) -> Iterator[str]:
        fonts = run.find(f"{W}rPr/{W}rFonts")
        font = "" if fonts is None else fonts.get(f"{W}ascii", "")
        for child in run:
            match name := _name(child):
                case "t":
                    text = child.text or ""
                    is_symbols = font.startswith(("Wingdings", "Symbol"))
                    yield "".join(markdown.dingbat(font, one) for one in text) if is_symbols else text
                case "sym":
                    yield markdown.dingbat(child.get(f"{W}font", ""), chr(int(child.get(f"{W}char"), 16)))
                case "fldChar" if (box := child.find(f".//{W}checkBox")) is not None:
                    state = _format(box)
                    is_ticked = _is_on(state, "checked" if "checked" in state else "default")
                    yield f" {TICKED if is_ticked else UNTICKED} "
                case "fldChar" if (entries := child.find(f".//{W}ddList")) is not None:
                    names = [one.get(f"{W}val") for one in entries.iter(f"{W}listEntry")]
                    yield "".join(names[int(_format(entries).get("result", 0)) :][:1])
                case "footnoteReference" | "endnoteReference":
                    key = name.removesuffix("Reference"), child.get(f"{W}id")
                    self._asides += [self._notes.pop(key)] if key in self._notes else []
                case "drawing" | "pict" | "AlternateContent":
                    self._asides += _shown(child, "txbxContent")
                case _:
                    yield _CHARACTERS.get(name, "")

    def _table(self, table: Any) -> str:
        rows = [row for row in _shown(table, "tr") if "del" not in _format(row.find(f"{W}trPr"))]
        cells = [list(_shown(row, "tc")) for row in rows]
        if len(rows) < 2 or max(map(len, cells)) < 2:
            # Such a table only lays the page out.
            return "\n\n".join(text for cell in chain(*cells) for text in self._blocks(cell, asides=False))
        laid: list[list[str]] = []
        for row, own in zip(rows, cells, strict=True):
            skipped = int(_format(row.find(f"{W}trPr")).get("gridBefore", 0))
            merged, column = [Cell("", skipped)] * bool(skipped), skipped
            for cell in own:
                format = _format(cell.find(f"{W}tcPr"))
                text = " ".join(self._blocks(cell, headings=False, asides=False))
                if laid and format.get("vMerge", "restart") != "restart":
                    text = "".join(laid[-1][column : column + 1])[: markdown.MOST_REPEATED]
                merged.append(Cell(text, int(format.get("gridSpan", 1))))
                column += merged[-1].columns
            laid += markdown.grid([merged])
        marked = len(list(takewhile(lambda row: _is_on(_format(row.find(f"{W}trPr")), "tblHeader"), rows)))
        is_bold = all(cell.find(f".//{W}b") is not None for cell in cells[0])
        return "\n".join(filter(None, markdown.table_lines(laid, marked or int(is_bold) or None)))


def _heading_level(format: Format, text: str, *, is_bold: bool) -> int:
    """Many writers make a heading by hand, as a short line in bold."""
    if len(text) > 2 * LONGEST_HEADING:
        return 0
    if named := re.fullmatch(r"heading (\d)|title", format.get("name", "").lower()):
        return int(named[1] or 0) + 1
    if (level := int(format.get("outlineLvl", 9))) < 9:
        return level + 2
    return 6 if is_bold and len(text) <= LONGEST_HEADING and text[-1] not in ".,;:!?" else 0
