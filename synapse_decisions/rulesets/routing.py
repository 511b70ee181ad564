"""From evidence to a route. The strictest ruling wins, so nothing that is added can loosen one."""

from collections.abc import Mapping, Sequence, Set

from msgspec import structs

from synapse_decisions.core.projection import lookup
from synapse_decisions.core.values import as_key
from synapse_decisions.rulesets.artifacts import Conditions, RoutingRule, Ruleset, Value
from synapse_decisions.rulesets.gates import check
from synapse_decisions.rulesets.results import Finding, GateCheck, Ruling
from synapse_decisions.rulesets.workflow import keys_of

_STRICTNESS = {"allow": 0, "review": 1, "deny": 2}
MAX_SELECTED = 200


def strictest(rulings: Sequence[Ruling]) -> Ruling:
    """The strictest ruling. Of several that tie, the first wins."""
    return max(rulings, key=lambda ruling: _STRICTNESS[ruling.route])


def holds(conditions: Conditions, findings: Mapping[str, Finding]) -> bool:
    return all(
        (value := findings[alias].value) is not None and as_key(value) in keys_of(wanted)
        for alias, wanted in conditions.items()
    )


def _could_hold(conditions: Conditions, findings: Mapping[str, Finding], doubtful: Set[str]) -> bool:
    return holds({alias: wanted for alias, wanted in conditions.items() if alias not in doubtful}, findings)


def _could_match(ruleset: Ruleset, findings: Mapping[str, Finding]) -> bool:
    """Whether some rule might match, had every answer been accepted."""
    doubtful: set[str] = set()
    for each in ruleset.evaluations:
        held_back = not doubtful.isdisjoint(each.when) and _could_hold(each.when, findings, doubtful)
        if held_back or findings[each.alias].status == "unaccepted":
            doubtful.add(each.alias)
    return any(_could_hold(rule.when, findings, doubtful) for rule in ruleset.rules)


def rulings(ruleset: Ruleset, findings: Mapping[str, Finding], given: object) -> list[Ruling]:
    """A ruling from each rule that matches, and one for review from each answer that was not accepted."""
    said = [
        Ruling("review", str(finding.reason).replace("_", "-"), f"{alias}: {finding.detail}")
        for alias, finding in findings.items()
        if finding.status == "unaccepted"
    ]
    said += [_ruling(rule, findings, given) for rule in ruleset.rules if holds(rule.when, findings)]
    if not _could_match(ruleset, findings):
        said.append(Ruling(ruleset.otherwise.route, ruleset.otherwise.reason))
    return said


def propose(said: Sequence[Ruling]) -> Ruling:
    ruling = strictest(said)
    if ruling.route == "allow" and len({repr(each.selected) for each in said}) > 1:  # repr tells True from 1.
        return Ruling("review", "conflicting-rules", "Several rules allow, and select different things.")
    return ruling


def _ruling(rule: RoutingRule, findings: Mapping[str, Finding], given: object) -> Ruling:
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


def apply_gates(
    ruleset: Ruleset, said: Sequence[Ruling], given: object
) -> tuple[Ruling, tuple[GateCheck, ...]]:
    """Gates see every rule's selection, so that a doubt elsewhere cannot hide one that they would deny."""
    proposed = propose(said)
    picks = [proposed, *(each for each in said if each.selected is not None)]
    checks = tuple(check(gate, given, picks) for gate in ruleset.gates)
    failures = [
        Ruling(gate.route, gate.reason, checked.detail)
        for gate, checked in zip(ruleset.gates, checks, strict=True)
        if checked.status == "failed"
    ]
    ruling = strictest([*failures, proposed])
    return structs.replace(ruling, selected=None) if ruling.route == "deny" else ruling, checks
