"""The texts that a claim is checked against."""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.evidence import Evidence, Omission, Role
from synapse_decisions.core.hashing import digest
from synapse_decisions.core.limits import MAX_CHARACTERS
from synapse_decisions.core.values import check_json, check_text, is_blank

_LINE_END = re.compile(r"\r\n?|\n")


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
    ) -> None:
        """The indexes are saved in `index_folder`. Without one, they stay in the port's memory."""
        if not sources:
            raise InputError("The sources are blank. Give at least one with some text.")
        self.sources, self.unread, self.skipped = sources, tuple(unread), tuple(skipped)
        self.index_folder = index_folder
        self.characters = sum(len(source.text) for source in sources)
        check_size(self.characters)
        self.hashes = [hashlib.sha256(source.text.encode()).hexdigest() for source in sources]
        self.sha256 = digest([(one.id, sha256) for one, sha256 in zip(sources, self.hashes, strict=True)])

    @classmethod
    def of(cls, texts: "Mapping[str, str] | Sources") -> "Sources":
        if isinstance(texts, Sources):
            return texts
        if not isinstance(texts, Mapping) or not all(isinstance(text, str) for text in texts.values()):
            raise InputError('Give the sources as text by id, such as {"faq": "Refunds take five days."}.')
        sources = []
        for name, text in texts.items():
            check_text(str(name), "A source's id")
            check_json(text, f"The source {name!r}")
            if not is_blank(text):
                sources.append(Source(str(name), text, hashlib.sha256(text.encode()).hexdigest()))
        return cls(sources)

    @property
    def texts(self) -> dict[str, str]:
        return {source.id: source.text for source in self.sources}


def check_size(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise InputError(
            f"The sources hold over {MAX_CHARACTERS:,} characters, the most for one check.", "too_much_text"
        )
