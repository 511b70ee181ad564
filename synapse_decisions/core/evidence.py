"""The sources that a long reading takes, and what it reports about them."""

import re
from bisect import bisect_right
from typing import Literal, NamedTuple, TypeAlias

from msgspec import Struct

Role: TypeAlias = Literal["supports", "contradicts", "closest"]
_LINE_END = re.compile(r"\r\n?|\n")


class Progress(NamedTuple):
    stage: Literal["reading", "indexing", "judging"]
    done: float
    total: int


class Evidence(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One stretch of a source that the model read. `quote` is the source's `text[start:end]`."""

    source: str
    """A file's path, or the id of a passage."""
    sha256: str | None = None
    """Of the file's bytes."""
    line: int | None = None
    page: int | None = None
    start: int
    end: int
    quote: str
    role: Role
    """`closest` is text that bears on the question, and settles nothing by itself."""
    heading: str | None = None


class SentenceVerdict(Struct, frozen=True, kw_only=True):
    """One sentence of a claim, with its offsets in the claim."""

    start: int
    end: int
    text: str
    """As it was judged, which may be with the sentence that its pronoun refers to."""
    status: Literal["answered", "abstained"]
    value: str | None
    reason: str | None
    probabilities: dict[str, float] | None
    detail: str | None
    evidence: tuple[Evidence, ...]


class Omission(Struct, frozen=True):
    source: str
    detail: str


class Coverage(Struct, frozen=True, kw_only=True):
    """How much of the text the answer rests on."""

    sources: int
    characters: int
    read: int
    """The characters that the judging model saw."""
    only_searched: int
    search: Literal["words", "words_and_meaning", "none"]
    unread: tuple[Omission, ...] = ()
    """Documents that could not be read. With any, the answer is never `insufficient`."""
    skipped: tuple[Omission, ...] = ()
    """What a folder holds beside documents: other kinds of file, hidden ones, and links that lead out."""


class Source(Struct, frozen=True):
    id: str
    text: str
    sha256: str | None = None
    lines: tuple[tuple[int, int], ...] = ()
    """Offsets with their lines in the file, where the text was extracted from markup."""
    pages: tuple[int, ...] = ()
    """The offset at which each page starts."""

    def __repr__(self) -> str:
        return f"<Source of {len(self.text):,} characters>"

    def quote(self, start: int, end: int, role: Role, heading: str | None = None) -> Evidence:
        line = page = None
        if self.pages:
            page = bisect_right(self.pages, start)
        elif self.lines:
            line = self.lines[max(0, bisect_right(self.lines, start, key=lambda mark: mark[0]) - 1)][1]
        else:
            line = 1 + sum(1 for _ in _LINE_END.finditer(self.text, 0, start))
        return Evidence(
            source=self.id,
            sha256=self.sha256,
            line=line,
            page=page,
            start=start,
            end=end,
            quote=self.text[start:end],
            role=role,
            heading=heading,
        )
