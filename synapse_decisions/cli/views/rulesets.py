"""The readable view of a ruleset's result."""

import click

from synapse_decisions.cli.views.terminal import one_line
from synapse_decisions.core.values import as_key
from synapse_decisions.rulesets.results import Finding, RulesetResult

_COLOURS = {"allow": "green", "review": "yellow", "deny": "red"}


def echo_result(result: RulesetResult) -> None:
    selected = "" if result.selected is None else f": {as_key(result.selected)}"
    click.secho(one_line(f"{result.route} ({result.reason}){selected}"), fg=_COLOURS[result.route], bold=True)
    lines = [result.detail] if result.detail else []
    if evaluated := result.result:
        lines += [f"{alias}: {_finding(finding)}" for alias, finding in evaluated.evaluations.items()]
        if evaluated.proposed.route != result.route:
            lines.append(f"The rules alone said {evaluated.proposed.route} ({evaluated.proposed.reason}).")
        lines += [f"{gate.kind} gate ({gate.reason}): {gate.status}" for gate in evaluated.gates]
    lines.append(f"action{f' {result.action.name}' if result.action.name else ''}: {result.action.status}")
    if result.review:
        lines.append(f"review item: {result.review}")
    for line in lines:
        click.echo(f"  {one_line(line)}")
    ruleset, binding = result.pins.ruleset, result.pins.binding
    calls = "replayed from its receipt" if result.replayed else f"{result.usage.calls} call(s)"
    click.secho(
        f"{ruleset.id} {ruleset.version} · binding {binding.id} {binding.version} · {calls}", dim=True
    )


def _finding(finding: Finding) -> str:
    head = f"{finding.status} ({finding.reason})" if finding.reason else finding.status
    shares = sorted((finding.probabilities or {}).items(), key=lambda item: -item[1])
    text = head if finding.value is None else f"{as_key(finding.value)}, {head}"
    return f"{text} [{', '.join(f'{key} {p:.2f}' for key, p in shares)}]" if shares else text
