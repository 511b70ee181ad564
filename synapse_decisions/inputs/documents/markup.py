"""The visible text of an HTML page, laid out as Markdown would be, with each piece's line in the file."""

import re
from collections import Counter
from html.parser import HTMLParser

_UNSEEN = frozenset({"script", "style", "template", "noscript", "svg", "iframe", "del", "s", "strike"})
_VOID = frozenset(
    {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "wbr"}
)
_ENDED_BY = {
    "li": {"li"},
    "option": {"option", "optgroup"},
    "tr": {"tr", "tbody", "tfoot"},
    **dict.fromkeys(("dt", "dd"), frozenset({"dt", "dd"})),
    **dict.fromkeys(("td", "th"), frozenset({"td", "th", "tr", "tbody", "tfoot"})),
}
"""The elements other than <p> that need no end tag, with the start tags that end them."""
_ENDS_PARAGRAPH = frozenset({"ul", "ol", "dl", "li", "dt", "dd", "tr", "td", "th"})
_BLOCK = re.compile(
    r"p|div|section|article|aside|header|footer|nav|main|blockquote|pre|table|caption|hr|figure|figcaption|"
    r"form|details|summary|address|body|title|h[1-6]"
)
_LINE_MARKS = {"li": "- ", "tr": "|", "br": "", "dt": "", "dd": "- ", "option": "- "}
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|line-through", re.IGNORECASE)
_SCRIPT_MARKS = {"sup": "^", "sub": "_"}


def _ends(tag: str, element: str) -> bool:
    if element == "p":
        return tag in _ENDS_PARAGRAPH or bool(_BLOCK.fullmatch(tag))
    return tag in _ENDED_BY.get(element, ())


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.lines: list[tuple[int, int]] = []
        self._length = 0
        self._gap = self._mark = ""
        self._script = ""
        self._open: list[str] = []
        self._open_counts: Counter[str] = Counter()
        self._hidden_depth = 0
        """How many elements were open, itself included, when the outermost hidden one began."""
        self._in_line = self._in_pre = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        while self._open and _ends(tag, self._open[-1]):
            self._close()
        if tag not in _VOID:
            self._open.append(tag)
            self._open_counts[tag] += 1
        if self._hidden_depth:
            return
        given = dict(attrs)
        hidden = tag in _UNSEEN or "hidden" in given or _HIDING_STYLE.search(given.get("style") or "")
        if hidden and tag not in _VOID:
            self._hidden_depth = len(self._open)
        elif tag in _SCRIPT_MARKS:
            self._script = _SCRIPT_MARKS[tag]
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
        while self._open_counts[tag] and self._open[-1] != tag:
            self._close()
        hidden = self._hidden_depth
        if self._open_counts[tag]:
            self._close()
        if hidden:
            return
        if tag in ("ul", "ol", "dl", "table"):
            self._in_line, self._mark = False, ""
            self._break("\n\n")
        elif _BLOCK.fullmatch(tag):
            self._in_pre &= tag != "pre"
            self._block(tag)

    def _close(self) -> None:
        self._open_counts[self._open.pop()] -= 1
        if len(self._open) < self._hidden_depth:
            self._hidden_depth = 0

    def _block(self, tag: str) -> None:
        """Inside a list item or a table's row, a paragraph stays on that line."""
        self._break(" " if self._in_line and tag in ("p", "div") else "\n\n")

    def _break(self, gap: str) -> None:
        self._gap = max(self._gap, gap, key=["", " ", "\n", "\n\n"].index)

    def handle_data(self, data: str) -> None:
        if self._hidden_depth:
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
        if not before and self.pieces and self.pieces[-1][-1].isdigit() and words[0].isdigit():
            before = self._script  # Otherwise a power or a footnote would join the number before it.
        self._script = ""
        self.lines.append((self._length + len(before) - len(before.lstrip()), line))
        self.pieces.append(before + words)
        self._length += len(self.pieces[-1])


def visible_text(html: str) -> tuple[str, tuple[tuple[int, int], ...]]:
    page = _Page()
    # A browser takes any `<![...>` for a comment, where the parser raises on those that it does not know.
    page.feed(html.removeprefix("\ufeff").replace("<![", "<!-["))
    page.close()
    return "".join(page.pieces), tuple(page.lines)
