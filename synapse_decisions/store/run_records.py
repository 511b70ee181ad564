"""The records of stored runs."""

from typing import Any, Literal, TypeAlias

from msgspec import Struct

from synapse_decisions.core.answers import Decision

Status: TypeAlias = Literal["answered", "abstained", "error", "skipped"]
State: TypeAlias = Literal["unfinished", "finished"]


class StoredRun(Struct, frozen=True):
    id: str
    created_at: str
    attempt: int
    state: State
    """A run is unfinished while it is running, and after it was stopped or killed."""
    seconds: float
    spent: str
    setup: str
    pace: str | None
    summary: str | None = None
    """The summary under the run's own policy, once the run is finished and has been tallied."""


class StoredRow(Struct, frozen=True):
    index: int
    line: int
    record_id: Any
    fingerprint: bytes
    """A keyed hash of what was read from the input."""
    status: Status
    settled: bool
    """Whether trying again would be pointless."""
    carried: bool = False
    """Whether it was taken over from another run as it stood."""
    decision: Decision | None = None
    error: str | None = None
    text: Any = None
    """What was judged, where the user asked to keep it."""
