"""What each tool returns. The handshake imports this, so it must not load the database libraries."""

from typing import Any

from msgspec import Struct

from synapse_decisions.core.answers import Decision, Reason
from synapse_decisions.core.policy import Verdict
from synapse_decisions.runs.export import Export
from synapse_decisions.runs.summary import Summary
from synapse_decisions.store.run_records import State, Status


class ToolReply(Struct, frozen=True, kw_only=True, omit_defaults=True):
    pass


class Answered(Decision, frozen=True, kw_only=True):
    warnings: tuple[str, ...]
    """These include a note of anything that was left out to keep the reply short."""


class Judged(Answered, frozen=True, kw_only=True):
    verdict: Verdict
    verdicts: dict[str, Verdict]


class BriefEstimate(ToolReply, frozen=True, kw_only=True):
    rows: int
    to_ask: int
    errors: int
    cost_usd: float | None
    seconds: float | None
    seconds_basis: str
    within_ceilings: bool


class BriefField(Struct, frozen=True):
    name: str
    types: tuple[str, ...]
    filled: int
    longest: int


class BriefSample(ToolReply, frozen=True, kw_only=True):
    rows: int
    fields: list[BriefField]
    more_fields: int = 0
    errors: list[str]
    """Those of the first few rows that could not be judged."""


class Mapped(ToolReply, frozen=True, kw_only=True):
    sample: BriefSample | None = None
    summary: Summary | None = None
    estimate: BriefEstimate | None = None
    export: Export | None = None
    warnings: tuple[str, ...] = ()


class BriefAnswer(ToolReply, frozen=True, kw_only=True):
    value: bool | int | str | None
    verdict: Verdict
    reason: Reason | None = None
    probabilities: dict[str, float] | None = None
    """Only the likeliest few answers are listed, with rounded probabilities."""


class BriefRow(ToolReply, frozen=True, kw_only=True):
    index: int
    line: int
    record_id: Any
    verdict: Verdict
    status: Status
    answers: dict[str, BriefAnswer]
    error: str | None = None


class ListedRun(ToolReply, frozen=True, kw_only=True):
    run: str
    created_at: str
    state: State
    provider: str
    file: str
    questions: tuple[str, ...]
    rows: int


class ResultsPage(ToolReply, frozen=True, kw_only=True):
    summary: Summary | None = None
    """The summary of the whole run. Only the first page has it."""
    rows: list[BriefRow] | None = None
    runs: list[ListedRun] | None = None
    next_offset: int | None = None
    """Present when there is more."""
    export: Export | None = None
