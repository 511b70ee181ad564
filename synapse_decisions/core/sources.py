"""The texts that a claim is checked against."""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol, TypeAlias

from msgspec import Struct

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.evidence import Evidence, Omission, Role
from synapse_decisions.core.hashing import digest
from synapse_decisions.core.limits import MAX_CHARACTERS
from synapse_decisions.core.values import check_json, check_text, is_blank

_LINE_END = re.compile(r"\r\n?|\n")
_HOW_TO_GIVE = (
    'Give the sources as a list of texts, or as text by id, such as {"faq": "Refunds take five days."}.'
)


class _Document(Protocol):
    """A LangChain document."""

    page_content: str


class _Node(Protocol):
    """A LlamaIndex node, with or without its score."""

    def get_content(self) -> str: ...


Chunk: TypeAlias = str | _Document | _Node
Chunks: TypeAlias = Mapping[str, Chunk] | Sequence[Chunk]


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


class Sources:
    """One or more sources with text in them. A port indexes them once, however many claims it checks."""

    def __init__(
        self,
        sources: Sequence[Source],
        *,
        unread: Sequence[Omission] = (),
        skipped: Sequence[Omission] = (),
        index_folder: Path | None = None,
        order: Sequence[str] = (),
    ) -> None:
        """The indexes are saved in `index_folder`. Without one, they stay in the port's memory."""
        if not sources:
            raise InputError("The sources are blank. Give at least one with some text.")
        self.sources, self.unread, self.skipped = sources, tuple(unread), tuple(skipped)
        self.index_folder = index_folder
        self.order = order
        """The ids that a citation counts through, blank chunks included. Files have no such order."""
        self.characters = sum(len(source.text) for source in sources)
        check_size(self.characters)
        self.hashes = [hashlib.sha256(source.text.encode()).hexdigest() for source in sources]
        self.sha256 = digest([(one.id, sha256) for one, sha256 in zip(sources, self.hashes, strict=True)])

    @classmethod
    def of(cls, chunks: "Chunks | Sources") -> "Sources":
        """The ids of a list's chunks are their positions, from "0"."""
        if isinstance(chunks, Sources):
            return chunks
        if isinstance(chunks, str) or not isinstance(chunks, Mapping | Sequence):
            raise InputError(_HOW_TO_GIVE)
        named = chunks.items() if isinstance(chunks, Mapping) else enumerate(chunks)
        texts, sources = {str(name): _text_of(chunk) for name, chunk in named}, []
        if len(texts) < len(chunks):
            raise InputError("Two sources have the same id once it is written as text. Rename one.")
        for name, text in texts.items():
            check_text(name, "A source's id")
            check_json(text, f"The source {name!r}")
            if not is_blank(text):
                sources.append(Source(name, text, hashlib.sha256(text.encode()).hexdigest()))
        return cls(sources, order=list(texts))

    @property
    def texts(self) -> dict[str, str]:
        return {source.id: source.text for source in self.sources}


def _text_of(chunk: object) -> str:
    text = chunk.get_content() if hasattr(chunk, "get_content") else getattr(chunk, "page_content", chunk)
    if not isinstance(text, str):
        raise InputError(_HOW_TO_GIVE)
    return text


def check_size(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise InputError(
            f"The sources hold over {MAX_CHARACTERS:,} characters, the most for one check.", "too_much_text"
        )
