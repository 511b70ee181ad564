"""What an answer reports about the sources that it rests on."""

from typing import Literal, NamedTuple, TypeAlias

from msgspec import Struct

Role: TypeAlias = Literal["supports", "contradicts", "closest"]
Skip: TypeAlias = Literal["no_claim", "declined", "heading"]


class StageProgress(NamedTuple):
    stage: Literal["reading", "indexing", "judging"]
    done: float
    total: int


class Evidence(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One stretch of a source that the model read. `quote` is the source's `text[start:end]`."""

    source: str
    """A file's path, or the id of a passage."""
    sha256: str | None = None
    """The hash of the file's bytes."""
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
    """The sentence as it was judged: without its markup, its citations and any words that only frame it."""
    status: Literal["answered", "abstained", "skipped"]
    value: str | None
    reason: str | None
    """Why it abstained, or for a skipped one, a `Skip`."""
    probabilities: dict[str, float] | None
    detail: str | None
    evidence: tuple[Evidence, ...]
    cited: tuple[str, ...] = ()
    """The ids of the sources that it cites."""

    @property
    def unsupported(self) -> bool:
        """Whether it claims something and was not accepted as `supports`."""
        return self.status != "skipped" and self.value != "supports"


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
