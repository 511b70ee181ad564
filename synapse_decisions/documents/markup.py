"""The visible text of an HTML page, laid out as Markdown would be, with each piece's line in the file."""

import re
from html.parser import HTMLParser

_UNSEEN = frozenset({"script", "style", "template", "noscript", "svg", "del"})
_VOID = frozenset(
    {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "wbr"}
)
_SELF_ENDING = frozenset({"p", "li", "dt", "dd", "tr", "td", "th", "option"})
_BLOCK = re.compile(
    r"p|div|section|article|aside|header|footer|nav|main|blockquote|pre|table|caption|hr|figure|figcaption|"
    r"form|details|summary|address|body|title|h[1-6]"
)
_LINE_MARKS = {"li": "- ", "tr": "|", "br": "", "dt": "", "dd": "- ", "option": "- "}
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.lines: list[tuple[int, int]] = []
        self._length = 0
        self._gap = self._mark = ""
        self._hidden_by: str | None = None
        self._hidden_depth = 0
        self._in_line = self._in_pre = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == self._hidden_by and tag in _SELF_ENDING:
            self._hidden_by = None
        if self._hidden_by:
            self._hidden_depth += tag == self._hidden_by
            return
        given = dict(attrs)
        hidden = tag in _UNSEEN or "hidden" in given or _HIDING_STYLE.search(given.get("style") or "")
        if hidden and tag not in _VOID:
            self._hidden_by, self._hidden_depth = tag, 1
        elif tag in _LINE_MARKS:
            self._break("\n")
            if tag != "br":
                self._mark, self._in_line = _LINE_MARKS[tag], True
        elif tag in ("td", "th"):
            self._gap = self._gap or " "
            self._mark += " " if self._mark == "|" else "| "
        elif _BLOCK.fullmatch(tag):
            self._block(tag)
            self._in_pre |= tag == "pre"
            if tag == "title" or tag[1:].isdigit():
                self._mark = "#" * (1 if tag == "title" else int(tag[1])) + " "

    def handle_endtag(self, tag: str) -> None:
        if self._hidden_by:
            self._hidden_depth -= tag == self._hidden_by
            ended = self._hidden_by in _SELF_ENDING and tag in ("ul", "ol", "dl", "table", "select", "div")
            if ended or not self._hidden_depth:
                self._hidden_by = None
        elif tag in ("ul", "ol", "dl", "table"):
            self._in_line, self._mark = False, ""
            self._break("\n\n")
        elif _BLOCK.fullmatch(tag):
            self._in_pre &= tag != "pre"
            self._block(tag)

    def _block(self, tag: str) -> None:
        """Inside a list item or a table's row, a paragraph stays on that line."""
        self._break(" " if self._in_line and tag in ("p", "div") else "\n\n")

    def _break(self, gap: str) -> None:
        self._gap = max(self._gap, gap, key=["", " ", "\n", "\n\n"].index)

    def handle_data(self, data: str) -> None:
        if self._hidden_by:
            return
        for line, text in enumerate(data.split("\n"), self.getpos()[0]):
            if line > self.getpos()[0]:
                self._break("\n" if self._in_pre else " ")
            if text[:1].isspace():
                self._break(" ")
            if words := " ".join(text.split()):
                self._write((self._gap if self._length else "") + self._mark, words, line)
                self._gap, self._mark = " " * text[-1].isspace(), ""

    def _write(self, before: str, words: str, line: int) -> None:
        self.lines.append((self._length + len(before) - len(before.lstrip()), line))
        self.pieces.append(before + words)
        self._length += len(self.pieces[-1])


def visible_text(html: str) -> tuple[str, tuple[tuple[int, int], ...]]:
    page = _Page()
    page.feed(html.removeprefix("\ufeff"))
    page.close()
    return "".join(page.pieces), tuple(page.lines)
