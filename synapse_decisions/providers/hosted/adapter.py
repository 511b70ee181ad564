"""What each kind of hosted API has to supply. Adapters translate; they neither send nor judge."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, TypeAlias, TypeVar

import msgspec
from msgspec import Meta, Struct

from synapse_decisions.config.schema import HostedEntry
from synapse_decisions.core.questions import Choice, Noul, Score
from synapse_decisions.core.values import Content

T = TypeVar("T")
Primitive: TypeAlias = Noul | Choice | Score
Count = Annotated[int, Meta(ge=0, le=10**9)]


class InvalidReply(Exception):
    """A reply or an answer breaks the contract. The message quotes nothing from it."""


class Stated(Struct, frozen=True):
    """One answer as the provider gave it, in Jev's shape, before validation."""

    type: str
    noul: float | None = None
    choice: str | None = None
    """The key picked. An adapter whose API has no probabilities sets it for any type."""
    score: float | None = None
    probabilities: dict[str, float] | None = None
    legend: dict[str, Any] | None = None
    confidence: float | None = None


class Billed(Struct, frozen=True):
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cost: Annotated[float, Meta(ge=0, le=10**9)] | None = None
    is_byok: bool | None = None
    """With the user's own upstream key, `cost` is only the gateway's fee."""


class Adapter(ABC):
    base_url: str
    route: str
    needs_legend = False
    gives_confidence = True
    rubric: tuple[str, ...] = ()
    """The version of this kind's own wording and arithmetic, where it has any."""

    def prices(self, model: str) -> tuple[float, float] | None:
        """The listed dollars per million input and output tokens, where they are known."""
        return None

    @abstractmethod
    def body(
        self, entry: HostedEntry, state: Content, questions: Mapping[str, Primitive]
    ) -> dict[str, Any]: ...

    def output_allowance(self, questions: Mapping[str, Primitive]) -> int:
        """The most output tokens that a call may be charged for."""
        return 0

    def was_cut(self, body: Mapping[str, Any], reply: Mapping[str, Any], read: int) -> bool:
        """Whether the server, which says that it `read` this many tokens, dropped a part of the request."""
        return False

    def billed(self, usage: object) -> Billed:
        return shaped(usage, Billed, "usage")

    @abstractmethod
    def answers(self, reply: Mapping[str, Any], questions: Mapping[str, Primitive]) -> Mapping[str, object]:
        """Each answer by its question's id, still unchecked. `stated` then reads them one at a time."""

    def stated(self, answer: object) -> Stated:
        return shaped(answer, Stated, "it")


def shaped(value: object, to: type[T], what: str) -> T:
    try:
        return msgspec.convert(value, to)
    except msgspec.ValidationError:  # Its message can quote the reply.
        raise InvalidReply(f"{what} lacks a field, or has one of the wrong type") from None


def unique(pairs: Iterable[tuple[str, T]], what: str) -> dict[str, T]:
    listed = list(pairs)
    mapping = dict(listed)
    if len(mapping) < len(listed):
        raise InvalidReply(f"it repeats {what}")
    return mapping
