"""The visible text of an HTML page, laid out as Markdown would be, with each piece's line in the file."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from cssselect2 import ElementWrapper
from lxml import etree

from synapse_decisions.core.errors import InputError
from synapse_decisions.inputs.documents import markdown
from synapse_decisions.inputs.documents.markdown import TICKED, UNTICKED, Cell, Extracted
from synapse_decisions.inputs.documents.selectors import Context
from synapse_decisions.inputs.documents.styles import ZERO, StyleSheets, hides, is_for_screen

MAX_ATTRIBUTES = 1000
"""The parser's time grows with the square of one tag's attributes."""
LONGEST_CELL = 400
"""A table with no header and a longer cell only lays the page out."""
_LAST_LINE_KNOWN = 65535
_UNSEEN = frozenset(
    {"script", "style", "template", "noscript", "svg", "iframe", "datalist", "del", "s", "strike"}
)
_BLOCK = re.compile(
    r"p|div|section|article|aside|header|footer|nav|main|blockquote|pre|table|caption|hr|figure|figcaption|"
    r"form|fieldset|details|summary|address|body|title|h[1-6]|ul|ol|dl|tr"
)
_LINE_MARKS = {"li": "- ", "dt": "", "dd": "- ", "td": "", "th": "", "option": "- "}
_TAG = re.compile(r"<[a-zA-Z][^>]*+")
_GAPS = ["", " ", "\n", "\n\n"]


class _Event(NamedTuple):
    element: Any
    text: str | None
    """None where the element opens or closes."""
    line: int
    opens: bool = False


class _Open(NamedTuple):
    element: Any
    children: Iterator[Any]
    wrappers: Iterator[ElementWrapper]
    context: Context
    is_sizeless: bool = False
    gap: str = ""
    """A space around an element that its style sets apart from its neighbours."""


def read_html(html: str) -> Extracted:
    page = _Page()
    try:
        page.add(_events(_parsed(html)))
    except RecursionError:
        raise InputError("Its styles are nested too deeply. Save it from a browser as PDF.") from None
    return Extracted("".join(page.pieces), tuple(page.lines))


def _parsed(html: str) -> Any:
    for tag in _TAG.finditer(html):
        if (
            len(tag[0]) > MAX_ATTRIBUTES
            and len(set(re.sub(r'"[^"]*"|\'[^\']*\'', "", tag[0]).split())) > MAX_ATTRIBUTES
        ):
            raise InputError(f"A tag has over {MAX_ATTRIBUTES:,} attributes. Check that it ends in `>`.")
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True)
    # A browser goes on reading after these end tags, where the parser would start a second tree.
    html = re.sub(r"(?i)</(?:body|html)>", "", html.removeprefix("\ufeff"))
    root = etree.fromstring(html.encode(errors="replace") + b" ", parser)
    if any(error.level_name == "FATAL" for error in parser.error_log):
        raise InputError(
            "Its elements are nested over 2,048 deep. Close its tags, or save it from a browser."
        )
    return etree.Element("html") if root is None else root


def _events(root: Any) -> Iterator[_Event]:
    """What a reader sees, in order. It keeps a stack of its own, as a page may be too deep for recursion."""
    sheets = StyleSheets(one.text or "" for one in root.iter("style") if is_for_screen(one.get("media", "")))
    line, stack = 1, [_Open(root, iter([root]), iter([ElementWrapper.from_html_root(root)]), Context())]
    while stack:
        parent = stack[-1]
        if (element := next(parent.children, None)) is None:
            stack.pop()
            yield _Event(parent.element, None, line)
            text = parent.gap + (parent.element.tail or "")
        elif not isinstance(element.tag, str):
            line, text = line + (element.text or "").count("\n"), element.tail
        else:
            style, context = sheets.style(wrapper := next(parent.wrappers), parent.context)
            line = element.sourceline if 0 < (element.sourceline or 0) < _LAST_LINE_KNOWN else line
            if _is_unseen(element) or hides(style):
                # A cell that is struck out or invisible still holds its place in the row.
                if (
                    element.tag in ("td", "th", "svg")
                    and style.get("display") != "none"
                    and "hidden" not in element.attrib
                ):
                    yield from (_Event(element, None, line, opens=True), _Event(element, None, line))
                line, text = line + etree.tostring(element, with_tail=False).count(b"\n"), element.tail
            else:
                # A size of 0 is often set on a wrapper, and set back on what it holds.
                sizeless = (
                    bool(ZERO.fullmatch(style["font-size"])) if "font-size" in style else parent.is_sizeless
                )
                gap = " " * (style.get("display", "inline") != "inline")
                stack.append(_Open(element, iter(element), wrapper.iter_children(), context, sizeless, gap))
                yield _Event(element, None, line, opens=True)
                text = gap + (element.text or "")
        if text and stack and not stack[-1].is_sizeless:
            yield _Event(None, text, line)
        line += (text or "").count("\n")


def _is_unseen(element: Any) -> bool:
    is_closed = element.tag == "dialog" and "open" not in element.attrib
    return is_closed or element.tag in _UNSEEN or "hidden" in element.attrib


def _until_closed(events: Iterator[_Event], element: Any) -> Iterator[_Event]:
    for event in events:
        if event.element is element:
            return
        yield event


def _holds_data(table: Any) -> bool:
    if (
        table.get("role") == "presentation"
        or next(table.iterdescendants("table", "h1", "h2"), None) is not None
    ):
        return False
    lengths = (len(" ".join("".join(cell.itertext()).split())) for cell in table.iter("td"))
    return table.find(".//th") is not None or max(lengths, default=0) <= LONGEST_CELL


def _control(element: Any, *, in_cell: bool) -> str:
    """What a form's control shows. In a table's cell, an icon often stands for yes or no."""
    if element.tag == "option":
        return f"{TICKED if 'selected' in element.attrib else UNTICKED} "
    if (checked := element.get("aria-checked")) and element.tag != "input":
        return f" {TICKED if checked == 'true' else UNTICKED} "
    if element.tag in ("img", "svg", "i"):
        return (
            str(element.get("alt") or element.get("aria-label") or element.findtext("title") or "") * in_cell
        )
    if element.tag != "input":
        return ""
    kind = element.get("type", "").lower()
    if kind in ("checkbox", "radio"):
        return f" {TICKED if 'checked' in element.attrib else UNTICKED} "
    return "" if kind in ("hidden", "password", "submit", "button") else f" {element.get('value', '')} "


def _span(cell: Any, name: str, most: int) -> int:
    given = cell.get(name, "").strip()
    return min(int(given), most) or 1 if given.isdecimal() and len(given) < 9 else 1


class _Page:
    def __init__(self, *, in_cell: bool = False) -> None:
        self.pieces: list[str] = []
        self.lines: list[tuple[int, int]] = []
        self._in_cell, self._length = in_cell, 0
        self._gap = self._mark = ""
        self._raised: bool | None = None
        self._in_item = self._in_pre = False

    def add(self, events: Iterator[_Event]) -> None:
        for element, text, line, opens in events:
            if text is not None:
                self._text(text, line)
            elif opens and element.tag == "table" and _holds_data(element):
                self._table(_until_closed(events, element))
            else:
                self._boundary(element.tag, opens=opens)
                if opens and (shown := _control(element, in_cell=self._in_cell)):
                    self._text(shown, line)

    def _boundary(self, tag: str, *, opens: bool) -> None:
        if tag in ("sup", "sub"):
            self._raised = tag == "sup" if opens else None
        elif tag == "br":
            self._break("\n")
        elif tag in _LINE_MARKS:
            self._break("\n")
            self._mark, self._in_item = (
                _LINE_MARKS[tag] * (opens and not self._in_cell),
                opens and tag in ("li", "dd"),
            )
        elif _BLOCK.fullmatch(tag):
            # Inside a list item, a paragraph stays on the item's line.
            self._break(" " if self._in_item and tag in ("p", "div") else "\n" if self._in_item else "\n\n")
            self._in_pre = opens if tag == "pre" else self._in_pre
            if (tag == "title" or tag[1:].isdigit()) and not self._in_cell:
                self._mark = markdown.heading("", 1 if tag == "title" else int(tag[1])) * opens

    def _table(self, events: Iterator[_Event]) -> None:
        rows: list[list[Cell]] = []
        lines, is_header = [], []
        self._break("\n\n")
        for element, text, line, opens in events:
            tag = element.tag if opens else None
            if tag == "tr" or (tag in ("td", "th") and not rows):
                rows.append([])
                lines.append(line)
                is_header.append(True)
            if tag in ("td", "th"):
                cell = _Page(in_cell=True)
                cell.add(_until_closed(events, element))
                spans = _span(element, "colspan", markdown.MAX_COLUMNS // 4), _span(element, "rowspan", 65534)
                rows[-1].append(Cell("".join(cell.pieces), *spans))
                in_head = element.getparent().getparent().tag == "thead"
                is_header[-1] &= tag == "th" or in_head or not cell.pieces
            elif text:  # A browser shows a caption, and any text between cells, above the table.
                self._text(text, line)
        header_rows = next((number for number, marked in enumerate(is_header) if not marked), 0)
        self._break("\n\n")
        for text, line in zip(
            markdown.table_lines(markdown.grid(rows), header_rows or None), lines, strict=True
        ):
            if text:
                self._write(text, line)
                self._break("\n")
        self._break("\n\n")

    def _break(self, gap: str) -> None:
        self._gap = max(self._gap, gap, key=_GAPS.index)

    def _text(self, data: str, first_line: int) -> None:
        for line, text in enumerate(data.split("\n"), first_line):
            if line > first_line:
                self._break("\n" if self._in_pre else " ")
            if text[:1].isspace():
                self._break(" ")
            if words := " ".join(text.split()):
                if self._raised is not None and self.pieces and not self._gap:
                    words = markdown.script(self.pieces[-1], words, raised=self._raised)
                self._write(words, line)
                self._gap = " " * text[-1].isspace()

    def _write(self, words: str, line: int) -> None:
        gap = self._gap if self._length else ""
        self.lines.append((self._length + len(gap), line))
        self.pieces.append(gap + self._mark + words)
        self._length += len(self.pieces[-1])
        self._gap, self._mark, self._raised = "", "", None
        markdown.check_length(self._length)
