"""From evidence to a route. The strictest ruling wins, so nothing that is added can loosen one."""

from collections.abc import Mapping, Sequence

from msgspec import structs

from synapse_decisions.rulesets.artifacts import Conditions, Rule, Ruleset, Value
from synapse_decisions.rulesets.gates import check
from synapse_decisions.rulesets.pointers import lookup
from synapse_decisions.rulesets.results import Finding, GateCheck, Ruling
from synapse_decisions.rulesets.workflow import as_key, keys_of

_STRICTNESS = {"allow": 0, "review": 1, "deny": 2}
MAX_SELECTED = 200


def strictest(rulings: Sequence[Ruling]) -> Ruling:
    """The first of the strictest."""
    return max(rulings, key=lambda ruling: _STRICTNESS[ruling.route])


def holds(conditions: Conditions, findings: Mapping[str, Finding]) -> bool:
    return all(
        (value := findings[alias].value) is not None and as_key(value) in keys_of(wanted)
        for alias, wanted in conditions.items()
    )


def propose(ruleset: Ruleset, findings: Mapping[str, Finding], given: object) -> Ruling:
    """Every rule that matches has its say, and an answer that was not accepted asks for review."""
    doubts = [
        Ruling("review", str(finding.reason).replace("_", "-"), f"{alias}: {finding.detail}")
        for alias, finding in findings.items()
        if finding.status == "unaccepted"
    ]
    matched = [_ruling(rule, findings, given) for rule in ruleset.rules if holds(rule.when, findings)]
    ruling = strictest([*doubts, *matched] or [Ruling(ruleset.otherwise.route, ruleset.otherwise.reason)])
    if ruling.route == "allow" and len({each.selected for each in matched}) > 1:
        return Ruling("review", "conflicting-rules", "Several rules allow, and select different things.")
    return ruling


def _ruling(rule: Rule, findings: Mapping[str, Finding], given: object) -> Ruling:
    select = rule.select
    selected: Value | None = select.value if select else None
    if select and select.answer:
        selected = findings[select.answer].value
    elif select and select.input:
        selected = lookup(given, select.input)
        selected = str(selected) if type(selected) is int else selected
        if not isinstance(selected, str) or len(selected) > MAX_SELECTED:
            unnamed = Ruling("review", "nothing-to-select", f"{select.input} holds no short name.")
            return strictest([unnamed, Ruling(rule.route, rule.reason)])
    return Ruling(rule.route, rule.reason, selected=selected)


def apply_gates(ruleset: Ruleset, proposed: Ruling, given: object) -> tuple[Ruling, tuple[GateCheck, ...]]:
    """A selection survives only if it passed every gate, and was not denied."""
    checks = tuple(check(gate, given, proposed) for gate in ruleset.gates)
    failures = [
        Ruling(gate.route, gate.reason, checked.detail)
        for gate, checked in zip(ruleset.gates, checks, strict=True)
        if checked.status == "failed"
    ]
    ruling = strictest([*failures, proposed])
    return structs.replace(ruling, selected=None) if ruling.route == "deny" else ruling, checks
