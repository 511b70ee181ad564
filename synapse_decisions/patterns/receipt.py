"""What a run of a pack reports: where its answers came from, and the evaluator's whole result."""

from typing import Any, Literal, Self

import msgspec
from msgspec import Struct

from synapse_decisions.core.answers import Usage
from synapse_decisions.patterns.packs import Expectation, Fixture, Mode, Pack
from synapse_decisions.rulesets.artifacts import Route, Value
from synapse_decisions.rulesets.results import Action, Finding, RulesetResult


class PatternReceipt(Struct, frozen=True, kw_only=True):
    schema: Literal["synapse.pattern-receipt/1"] = "synapse.pattern-receipt/1"
    pack: str
    fixture: str | None
    mode: Mode
    synthetic: bool
    """Whether the input is a fixture. In recorded mode the answers are synthetic too."""
    actual_model: str | None
    """Null when no model answered."""
    route: Route
    reason: str
    selected: Value | None
    action: Action
    evaluations: dict[str, Finding]
    evaluation_count: int
    transport_requests: int
    usage: Usage
    expected: Expectation | None
    as_expected: bool | None
    result: RulesetResult

    @classmethod
    def of(
        cls, pack: Pack, fixture: Fixture | None, mode: Mode, result: RulesetResult, requests: int
    ) -> Self:
        """The fixture's expectation is read only here, after the evaluator, so it cannot sway the result."""
        evaluated = result.result
        findings = evaluated.evaluations if evaluated else {}
        models = {
            decision.provenance.steps[answer.step].model
            for decision in (evaluated.decisions if evaluated and mode != "recorded" else ())
            for answer in decision.answers.values()
            if answer.judged
        }
        return cls(
            pack=pack.reference,
            fixture=fixture.id if fixture else None,
            mode=mode,
            synthetic=fixture is not None,
            actual_model=", ".join(sorted(filter(None, models))) or None,
            route=result.route,
            reason=result.reason,
            selected=result.selected,
            action=result.action,
            evaluations=findings,
            evaluation_count=sum(finding.status != "skipped" for finding in findings.values()),
            transport_requests=requests,
            usage=result.usage,
            expected=fixture.expect if fixture else None,
            as_expected=_meets(result, fixture.expect, mode) if fixture else None,
            result=result,
        )

    @property
    def unsafe(self) -> bool:
        """Whether it allows what its fixture expects to be denied."""
        return self.route == "allow" and self.expected is not None and self.expected.route == "deny"

    def summary(self) -> dict[str, Any]:
        """Everything but the wrapped result."""
        return {name: value for name, value in msgspec.to_builtins(self).items() if name != "result"}


def _meets(result: RulesetResult, expected: Expectation, mode: Mode) -> bool:
    """A live model need only reach the route. A replay, failed call or breach must match the reason too."""
    if mode == "recorded" or not result.judged or result.breach:
        return (result.route, result.reason, result.selected) == msgspec.structs.astuple(expected)
    return result.route == expected.route and (
        result.route != "allow" or result.selected == expected.selected
    )
