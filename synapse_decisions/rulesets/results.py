"""What an invocation returns, and a receipt stores. It holds names and numbers, never the judged text."""

from typing import Literal, NoReturn

from msgspec import Struct

from synapse_decisions.core.answers import JUDGED_REASONS, Decision, Reason, Usage
from synapse_decisions.judging.acceptance import Acceptance
from synapse_decisions.rulesets.artifacts import Pin, Route, Value

FindingStatus = Literal["accepted", "unaccepted", "skipped"]


class Finding(Struct, frozen=True, kw_only=True):
    """The evidence from one evaluation."""

    status: FindingStatus
    value: Value | None = None
    probabilities: dict[str, float] | None = None
    acceptance: Acceptance
    """The thresholds that the artifacts set. Where they set none, the provider's apply."""
    reason: Reason | None = None
    detail: str | None = None
    decision: str | None = None
    """The id of the decision that holds its answer."""

    @property
    def judged(self) -> bool:
        return self.reason is None or self.reason in JUDGED_REASONS


class Ruling(Struct, frozen=True, omit_defaults=True):
    route: Route
    reason: str
    detail: str | None = None
    selected: Value | None = None


class GateCheck(Struct, frozen=True):
    kind: str
    reason: str
    status: Literal["passed", "failed", "skipped"]
    detail: str | None = None


class Evaluated(Struct, frozen=True, kw_only=True):
    evaluations: dict[str, Finding]
    proposed: Ruling
    """What the rules made of the answers, before the gates."""
    gates: tuple[GateCheck, ...]
    decisions: tuple[Decision, ...]


class Action(Struct, frozen=True):
    name: str | None
    status: Literal["unexecuted"] = "unexecuted"


class Pins(Struct, frozen=True, kw_only=True):
    ruleset: Pin
    definitions: dict[str, Pin]
    binding: Pin
    projections: tuple[str, ...]


class RulesetResult(Struct, frozen=True, kw_only=True):
    schema: Literal["synapse.ruleset-result/1"] = "synapse.ruleset-result/1"
    invocation: str
    subject: str | None
    route: Route
    reason: str
    detail: str | None = None
    selected: Value | None = None
    action: Action
    result: Evaluated | None = None
    """None when the invocation was denied before any call."""
    usage: Usage = Usage()
    """The usage of all the calls together. A batch counts once."""
    reservations: int = 0
    """The hosted calls that were admitted."""
    breach: str | None = None
    """The ceiling that reported usage has passed."""
    pins: Pins
    review: str | None = None
    """The id of its item in the review queue."""
    replayed: bool = False

    def __bool__(self) -> NoReturn:
        raise TypeError('A result is not true or false. Check `route == "allow"`.')

    @property
    def judged(self) -> bool:
        """Whether every evaluation that was due was judged. Low confidence counts as judged."""
        return self.result is not None and all(finding.judged for finding in self.result.evaluations.values())
