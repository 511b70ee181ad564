"""What a live probe of a pack would send, and within what limits. Making a plan executes nothing."""

from typing import Any, Literal

from msgspec import Struct

from synapse_decisions.core.projection import project
from synapse_decisions.core.question_format import to_jev
from synapse_decisions.patterns.packs import LiveLimits, Pack
from synapse_decisions.rulesets.artifacts import Conditions
from synapse_decisions.rulesets.egress import visible_fields

NEEDS = ("opt_in", "egress_approved", "model", "region", "usd_per_call", "a key in key_env")


class PlannedCall(Struct, frozen=True):
    evaluation: str
    when: Conditions
    state: Any
    question: dict[str, Any]


class LivePlan(Struct, frozen=True, kw_only=True):
    schema: Literal["synapse.pattern-live-plan/1"] = "synapse.pattern-live-plan/1"
    pack: str
    fixture: str
    executed: bool = False
    needs: tuple[str, ...] = NEEDS
    limits: LiveLimits
    egress_fields: tuple[str, ...]
    calls: tuple[PlannedCall, ...]
    """A call for each question. A call with a `when` is made only after those answers."""


def live_plan(pack: Pack, fixture: str | None = None) -> LivePlan:
    chosen = pack.fixture(fixture or pack.manifest.smoke.fixture)
    policy = pack.projection(pack.binding("live").artifact.targets[0], "unstated", "unstated")
    calls = []
    for alias, state in pack.workflow.states(chosen.input).items():
        item = pack.workflow.items[alias]
        sent = project(state, visible_fields(item, state, policy))
        calls.append(PlannedCall(alias, item.evaluation.when, sent, to_jev(item.question)))
    return LivePlan(
        pack=pack.reference,
        fixture=chosen.id,
        limits=pack.manifest.live_limits,
        egress_fields=policy.fields,
        calls=tuple(calls),
    )
