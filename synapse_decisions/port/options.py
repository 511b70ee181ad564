"""What a port may be handed beside its providers, and what one operation may use."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from synapse_decisions.core.answers import Reading
from synapse_decisions.core.evidence import StageProgress
from synapse_decisions.core.ledger import Ledger
from synapse_decisions.core.limits import MAX_LONG_MS, MAX_OPERATION_MS
from synapse_decisions.core.messages import PYTHON, Terms
from synapse_decisions.judging.fit import Fit
from synapse_decisions.providers.base import Provider
from synapse_decisions.providers.registry import Route


class Cache(Protocol):
    """Raw readings by content key. Both methods run on the port's event loop, so they must be quick."""

    def get(self, keys: Sequence[str]) -> Mapping[str, Reading]: ...

    def put(self, readings: Mapping[str, Reading]) -> None: ...


@dataclass(frozen=True, slots=True)
class PortOptions:
    """What a port may be handed, beside its providers."""

    cache: Cache | None = None
    ledgers: tuple[Ledger, ...] = ()
    fit: Fit | None = None
    on_progress: Callable[[StageProgress], object] = lambda progress: None
    """Told how far the reading of long sources has come."""
    terms: Terms = PYTHON
    """How an abstention words its remedy."""


class Operation:
    """The calls made so far by the requests that share one `classify`, `ask` or bulk row."""

    def __init__(self, *, bulk: bool = False, queued: bool = False) -> None:
        self.bulk = bulk
        self.waits = bulk or queued
        """Whether its wait for the model is off the clock."""
        self.limit_ms = MAX_LONG_MS if queued else MAX_OPERATION_MS
        self.caller = None if bulk else self
        self._calls: dict[str, int] = {}

    def refusal(self, route: Route, provider: Provider) -> str | None:
        profile = provider.profile
        most = (self.bulk and profile.max_bulk_calls) or profile.max_calls
        if self._calls.get(profile.alias, 0) >= most:
            return f"The operation has used max_calls ({most}) of {profile.alias!r}."
        if sum(self._calls.values()) >= route.max_calls:
            return f"The operation has used its max_calls ({route.max_calls})."
        return None

    def count(self, provider: Provider, calls: int = 1) -> None:
        self._calls[provider.profile.alias] = self._calls.get(provider.profile.alias, 0) + calls
