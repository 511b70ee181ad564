"""The one seam between the port and whatever answers."""

from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any, Protocol, runtime_checkable

from msgspec import Struct

from synapse_decisions.core.answers import Execution, Reading, Reason, Step, Usage
from synapse_decisions.core.questions import Question
from synapse_decisions.core.request import Request
from synapse_decisions.core.values import Content

CALLER: ContextVar[object] = ContextVar("caller", default=None)
"""Whose turn at a local model the current task uses, however many calls it makes. Bulk rows share None."""
REJECTED = "The provider rejected this request"
"""How a failure's detail begins if the provider is up, and the request's own content may be the cause."""


class Profile(Struct, frozen=True):
    """What the port needs to know of a provider, whatever its kind."""

    alias: str
    kind: str
    execution: Execution
    threshold: float | None
    timeout_ms: int
    max_calls: int
    max_bulk_calls: int | None = None
    """The limit for a bulk row, where it differs from `max_calls`."""


class Plan(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What one call would do. Making a plan reads no key, loads no model and sends nothing."""

    provider: str
    execution: Execution
    estimate: Usage
    pairs: int = 0
    """How many pairs a local model would score."""
    url: str | None = None
    proxy: str | None = None
    body: dict[str, Any] | None = None
    """Exactly what a hosted provider would be sent."""

    @property
    def destination(self) -> str:
        return f"{self.url} through the proxy {self.proxy}" if self.proxy else str(self.url)


class Reply(Struct, frozen=True):
    readings: dict[str, Reading]
    """One for each question asked."""
    usage: Usage
    """Its `latency_ms` counts against the operation, so it leaves out loading and a bulk row's wait."""


class CallFailed(Exception):
    """No question could be judged. The port turns this into abstentions, so `detail` holds no text."""

    def __init__(
        self, reason: Reason, detail: str, *, retry_after_s: float | None = None, rate_limited: bool = False
    ) -> None:
        """`retry_after_s` is None when trying again is pointless, and 0 when no wait was asked for."""
        super().__init__(detail)
        self.reason: Reason = reason
        self.detail = detail
        self.retry_after_s = retry_after_s
        self.rate_limited = rate_limited
        """The port sees it only for a bulk row that may queue again at once, behind a pause."""
        self.elapsed_s: float | None = None
        """The time that counts against the operation, where a bulk row's wait makes it less than all."""

    @property
    def reading(self) -> Reading:
        return Reading(reason=self.reason, detail=self.detail)


@runtime_checkable
class Embedder(Protocol):
    """What a local provider can do besides: few-shot heads and retrieval need it."""

    async def embedder_sha256(self) -> str | None:
        """Load the embedding model and give its manifest's hash, or None if there is no such model."""

    async def embed(self, states: Sequence[Content], *, timeout_s: float, bulk: bool) -> list[list[float]]:
        """A unit vector for each state, or `CallFailed`. Each must be within the bounds of a pair."""


class Provider(Protocol):
    """Every method runs on the port's own event loop, and gets requests that are already checked."""

    @property
    def profile(self) -> Profile: ...

    def plan(self, request: Request) -> Plan:
        """Raise `InputError` for a request that is too large, and `ConsentError` if it may not be sent."""

    async def identify(self, question: Question) -> Step:
        """The pins of the model that would answer this. It may take long: no clock is running."""

    async def call(self, request: Request, *, timeout_s: float, bulk: bool) -> Reply:
        """Make one call, with no retry, or raise `CallFailed`."""

    async def close(self) -> None: ...
