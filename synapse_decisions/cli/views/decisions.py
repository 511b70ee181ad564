"""The readable view of a decision, and of a plan."""

import json
from collections.abc import Mapping, Sequence

import click

from synapse_decisions.cli.views.evidence import COLOURS, evidence_lines
from synapse_decisions.cli.views.terminal import echo_json, one_line, plain
from synapse_decisions.core.answers import Answer, Decision
from synapse_decisions.providers.base import Plan

BAR_WIDTH = 20
MOST_BARS = 10


def echo_decision(
    decision: Decision,
    *,
    title: str | None = None,
    show_hypotheses: bool = False,
    texts: Mapping[str, str] | None = None,
) -> None:
    if title:
        click.secho(one_line(title), bold=True)
    for name, answer in decision.answers.items():
        label = "" if answer.type == "relation" and name == "relation" else f"{one_line(name)}: "
        click.echo(label + _headline(answer))
        for line in (*_details(answer, show_hypotheses), *evidence_lines(answer, texts or {})):
            click.echo(f"  {line}")
    for skipped in decision.provenance.skipped:
        click.echo(plain(f"Skipped {skipped.provider}: {skipped.detail}"))
    click.secho(one_line(_footer(decision)), dim=True)


def _headline(answer: Answer) -> str:
    if answer.status == "abstained":
        return click.style(f"abstained ({answer.reason})", fg="magenta", bold=True)
    text = json.dumps(answer.value) if answer.type == "noul" else _key_name(answer, str(answer.value))
    return click.style(text, fg=COLOURS[text] if answer.type == "relation" else "cyan", bold=True)


def _key_name(answer: Answer, key: str) -> str:
    return one_line(f"{key} {answer.legend[key]}" if answer.legend else key)


def _details(answer: Answer, show_hypotheses: bool) -> list[str]:
    shown = list((answer.probabilities or {}).items())
    if answer.type == "choice":
        shown.sort(key=lambda item: -item[1])
    names = {key: _key_name(answer, key) for key, _ in shown[:MOST_BARS]}
    width = min(40, max(map(len, names.values()), default=0))
    lines = [
        f"{names[key]:{width}}  {p:.3f}  {'█' * round(p * BAR_WIDTH)}".rstrip()
        for key, p in shown[:MOST_BARS]
    ]
    if len(shown) > MOST_BARS:
        lines.append(f"and {len(shown) - MOST_BARS} less likely options, in --json")
    if answer.mean is not None:
        lines.append(f"mean {answer.mean:.2f}, dispersion {answer.dispersion:.2f}")
    if answer.confidence is not None:
        lines.append(f"the provider claims a confidence of {answer.confidence:.2f}")
    if show_hypotheses:
        lines += [one_line(f"tested for {key}: {text}") for key, text in (answer.hypotheses or {}).items()]
    return lines + [one_line(text) for text in (answer.detail, *answer.notes) if text]


def _footer(decision: Decision) -> str:
    usage = decision.usage
    steps = (
        " ".join(filter(None, (s.provider + ":", s.model or s.kind, s.precision)))
        for s in decision.provenance.steps
    )
    parts = [*dict.fromkeys(steps), f"{usage.latency_ms:.0f} ms"]
    if usage.cost_usd:
        parts.append(f"${usage.cost_usd:.6f} {usage.cost_source}")
    return " · ".join(parts)


def echo_plans(plans: Sequence[Plan], *, as_json: bool) -> None:
    for plan in plans:
        if as_json:
            echo_json(plan)
        elif plan.execution == "local":
            pairs = f"{plan.pairs} pair{'s' * (plan.pairs != 1)}"
            click.echo(plain(f"{plan.provider} would score {pairs} here. Nothing would be sent."))
        else:
            cost = "an unknown cost" if plan.estimate.cost_usd is None else f"${plan.estimate.cost_usd:.6f}"
            click.echo(plain(f"{plan.provider} would send this to {plan.destination}:"))
            click.echo(plain(json.dumps(plan.body, indent=2, ensure_ascii=False)))
            click.echo(f"Estimated: {plan.estimate.input_tokens} input tokens, {cost}.")
