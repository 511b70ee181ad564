"""One invocation's steps: input, subject, egress, the port, rules, then gates. It executes nothing."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from msgspec import structs

from synapse_decisions.core.answers import Decision
from synapse_decisions.core.errors import ConfigError
from synapse_decisions.core.hashing import digest
from synapse_decisions.core.ledger import Ledger
from synapse_decisions.core.projection import select
from synapse_decisions.core.request import Request
from synapse_decisions.judging.acceptance import Acceptance
from synapse_decisions.port.pool import PortPool
from synapse_decisions.providers.base import CallFailed
from synapse_decisions.rulesets.artifacts import Projection, Target, pointer_to, within
from synapse_decisions.rulesets.budget import Allowance
from synapse_decisions.rulesets.egress import Denied, hosted_entry, origin_of, policy_for, visible_fields
from synapse_decisions.rulesets.invocation import Invocation
from synapse_decisions.rulesets.results import (
    Action,
    Evaluated,
    Finding,
    FindingStatus,
    RulesetResult,
    Ruling,
)
from synapse_decisions.rulesets.routing import apply_gates, holds, propose, rulings, strictest
from synapse_decisions.store.privacy import decision_without_text


class Evaluator:
    """Use it once. `batch=False` makes each question its own call; `deadline` is on `time.monotonic`."""

    def __init__(
        self,
        invocation: Invocation,
        ports: PortPool,
        *,
        ledger: Ledger | None = None,
        batch: bool = True,
        deadline: float | None = None,
    ) -> None:
        self._invocation, self._ports, self._batch = invocation, ports, batch
        self._items, self._ruleset = invocation.workflow.items, invocation.workflow.ruleset
        self._targets = invocation.binding.artifact.targets
        self._ledger = ledger or Ledger()
        self._budget = Allowance(invocation.binding.artifact, self._ledger, deadline)
        self._states = invocation.workflow.states(invocation.input)
        self._requests: dict[tuple[int, str], Request] = {}
        self._findings: dict[str, Finding] = {}
        self._decisions: list[Decision] = []

    def evaluate(self) -> RulesetResult:
        try:
            self._prepare()
        except Denied as denial:
            return self._result(Ruling("deny", denial.reason, denial.detail), None)
        while len(self._findings) < len(self._items):
            self._ask_what_is_ready()
        findings = {alias: self._findings[alias] for alias in self._items}
        said = rulings(self._ruleset, findings, self._invocation.input)
        ruling, checks = apply_gates(self._ruleset, said, self._invocation.input)
        if breach := self._ledger.breach:
            over = Ruling("review", "budget-breached", f"Reported usage passed the ceiling of {breach}.")
            ruling = strictest([over, ruling])
        decisions = tuple(map(decision_without_text, self._decisions))
        return self._result(
            ruling, Evaluated(evaluations=findings, proposed=propose(said), gates=checks, decisions=decisions)
        )

    def projected_input(self) -> dict[str, Any]:
        """What the questions were shown of the input, by pointer."""
        shown = {}
        for (_, alias), request in self._requests.items():
            sources = self._items[alias].sources if self._findings[alias].status != "skipped" else {}
            for name, source in sources.items():
                for field in request.fields or ():
                    if within(field, own := pointer_to(name)):
                        shown[source + field.removeprefix(own)] = select(request.content, field)
        return shown

    def _result(self, ruling: Ruling, evaluated: Evaluated | None) -> RulesetResult:
        return RulesetResult(
            invocation=self._invocation.id,
            subject=self._invocation.single_subject,
            **structs.asdict(ruling),
            action=Action(None if ruling.route == "deny" else self._ruleset.action),
            result=evaluated,
            usage=self._budget.usage,
            reservations=self._budget.reservations,
            breach=self._ledger.breach,
            pins=self._invocation.pins,
        )

    def _prepare(self) -> None:
        """Plan every request that might be made, so that nothing is sent unless all of it may be."""
        if self._invocation.single_subject is None:
            raise Denied(
                "multi-subject-batch-rejected", "Every evaluation must name the same, non-empty subject."
            )
        for index, target in enumerate(self._targets):
            policy = self._policy(target)
            for alias, state in self._states.items():
                if target.serves(alias):
                    item = self._items[alias]
                    fields = visible_fields(item, state, policy) or None
                    request = Request(state, {alias: item.question}, self._invocation.scope, fields=fields)
                    self._requests[index, alias] = request
        for (index, _), request in self._requests.items():
            self._ports.port(self._targets[index].provider).plan(request)

    def _policy(self, target: Target) -> Projection | None:
        if (entry := hosted_entry(self._ports.config, target.provider)) is None:
            return None
        policy = policy_for(
            self._invocation.projections,
            provider=target.provider,
            model=entry.model,
            origin=origin_of(target.provider, entry),
            region=target.region,
            purpose=self._ruleset.purpose,
        )
        if target.credential and self._invocation.credentials.get(target.credential) != entry.key_env:
            raise ConfigError(
                f"The binding's credential {target.credential!r} is not that of {target.provider!r}. In "
                "`credentials`, map it to the variable that the provider's key_env names."
            )
        return policy

    def _ask_what_is_ready(self) -> None:
        due = []
        for alias, item in self._items.items():
            if alias not in self._findings and item.evaluation.when.keys() <= self._findings.keys():
                if alias in self._states and holds(item.evaluation.when, self._findings):
                    due.append(alias)
                else:
                    self._findings[alias] = self._finding(alias, "skipped")
        for index, target in enumerate(self._targets):
            batches = defaultdict(list)
            for alias in filter(target.serves, due):
                request = self._requests[index, alias]
                batches[digest([request.content, request.fields]) if self._batch else alias].append(alias)
            for aliases in batches.values():
                self._findings |= self._ask(index, aliases)
            due = [alias for alias in due if alias not in self._findings or not self._findings[alias].judged]

    def _ask(self, target: int, aliases: list[str]) -> Mapping[str, Finding]:
        questions = {alias: self._items[alias].question for alias in aliases}
        request = structs.replace(self._requests[target, aliases[0]], questions=questions)
        port = self._ports.port(self._targets[target].provider)
        try:
            decision = self._budget.decide(target, port, request)
        except CallFailed as spent:
            why = {"reason": spent.reason, "detail": spent.detail}
            return {alias: self._finding(alias, "unaccepted", **why) for alias in aliases}
        self._decisions.append(decision)
        return {alias: self._answered(alias, decision) for alias in aliases}

    def _answered(self, alias: str, decision: Decision) -> Finding:
        answer = decision.answers[alias]
        reason, detail = answer.reason, answer.detail
        if reason is None and answer.probabilities is None:
            reason, detail = "no_probabilities", "A ruleset accepts no answer that lacks its probabilities."
        return self._finding(
            alias,
            "unaccepted" if reason else "accepted",
            value=None if reason else answer.value,
            probabilities=answer.probabilities,
            reason=reason,
            detail=detail,
            decision=decision.id,
        )

    def _finding(self, alias: str, status: FindingStatus, **details: Any) -> Finding:
        question = self._items[alias].question
        acceptance = Acceptance(question.threshold, getattr(question, "max_dispersion", None))
        return Finding(status=status, acceptance=acceptance, **details)
