"""`explain`."""

from typing import Any

import click
from rich.console import Console
from rich.text import Text
from rich.tree import Tree

from synapse_decisions.cli.main import StrictCommand
from synapse_decisions.cli.options import json_option
from synapse_decisions.cli.views.terminal import echo_json, one_line, show_list
from synapse_decisions.store.api import Store
from synapse_decisions.store.entries import Entry
from synapse_decisions.store.graph import describe_choice, describe_outcome, graph_of
from synapse_decisions.store.history import Branch, Explanation

MOST_ALTERNATIVES = 5


@click.command("explain", cls=StrictCommand)
@click.argument("decision", required=False)
@click.option("--execution", metavar="ID", help="List the decisions of this execution, or of this run.")
@click.option("--origin", metavar="NAME", help="List those that this asked for: classify, ask, map, python.")
@click.option(
    "--outcome", metavar="WORD", help="List those whose latest outcome is this; `none` for no outcome."
)
@click.option("--after", type=click.IntRange(0), default=0, metavar="SEQ", help="List from this place on.")
@click.option(
    "--limit", type=int, default=20, show_default=True, help="Per list, or per execution in a graph."
)
@click.option("--mermaid", is_flag=True, help="Print the graph as a Mermaid flowchart.")
@json_option
def command(
    decision: str | None, after: int, limit: int, mermaid: bool, as_json: bool, **filters: Any
) -> None:
    """Show a recorded DECISION, its outcomes, and the later decisions of its execution and of forks.

    With no DECISION, list recorded decisions. Nothing is changed, and no provider is called.
    """
    if decision is not None and (after or any(filters.values())):
        raise click.UsageError("Give a DECISION to explain, or filters to list decisions, but not both.")
    if mermaid and (decision is None or as_json):
        raise click.UsageError("--mermaid needs a DECISION, and does not go with --json.")
    with Store.open(read_only=True) as store:
        if decision is None:
            entries = store.history.find(after=min(after, 2**62), limit=limit, **filters)
            headers = ("decision", "recorded", "origin", "execution", "choice", "outcome")
            rows = [_row(entry) for entry in entries]
            show_list(map(Entry.flat, entries), headers, rows, as_json, "No recorded decision matches.")
            if len(entries) == limit:
                click.echo(f"For more: --after {entries[-1].seq}", err=True)
            return
        explanation = store.history.explain(decision, limit=limit)
    if mermaid:
        click.echo(graph_of(explanation).to_mermaid())
    elif as_json:
        echo_json(graph_of(explanation))
    else:
        console = Console()
        console.width = console.width if console.is_terminal else 400
        console.print(_tree(explanation))


def _row(entry: Entry) -> list[str | None]:
    outcome = entry.outcomes[-1].outcome if entry.outcomes else ""
    return [entry.id, entry.recorded_at, entry.origin, entry.execution, describe_choice(entry), outcome]


def _text(text: str, style: str = "") -> Text:
    return Text(one_line(text), style)


def _tree(explanation: Explanation) -> Tree:
    entry = explanation.entry
    usage, steps = entry.decision.usage, entry.decision.provenance.steps
    tree = Tree(_text(f"{entry.id}: {describe_choice(entry)}", "bold"))
    where = [f"in {entry.execution}"] * bool(entry.execution) + [f"forked from {entry.parent}"] * bool(
        entry.parent
    )
    tree.add(_text(", ".join([f"asked by {entry.origin} at {entry.recorded_at}", *where])))
    if entry.rationale:
        tree.add(_text(f"rationale: {entry.rationale}"))
    for name, alternatives in entry.alternatives.items():
        answer = entry.decision.answers[name]
        step = steps[answer.step]
        likeliest = sorted(alternatives.items(), key=lambda item: -item[1])[:MOST_ALTERNATIVES]
        others = "; not " + ", ".join(f"{key} ({p:.2f})" for key, p in likeliest) if likeliest else ""
        source = f"{name}: by {step.provider} ({step.model or step.kind}){', cached' * answer.cached}"
        tree.add(_text(f"{source}{others}. {answer.detail or ''}"))
    cost = "unknown" if usage.cost_usd is None else f"${usage.cost_usd:g}"
    tree.add(_text(f"cost {cost}, {usage.latency_ms:.0f} ms"))
    _add_outcomes(tree, entry)
    later = explanation.later
    if later.entries or later.forks:
        _add_branch(tree.add(_text(f"later in {later.execution}", "bold")), later)
    return tree


def _add_outcomes(tree: Tree, entry: Entry) -> None:
    for outcome in entry.outcomes:
        tree.add(_text(f"outcome: {describe_outcome(outcome)}", "cyan"))


def _add_branch(tree: Tree, branch: Branch) -> None:
    for entry in branch.entries:
        _add_outcomes(tree.add(_text(f"{entry.id}: {describe_choice(entry)}")), entry)
    for fork in branch.forks:
        _add_branch(tree.add(_text(f"fork {fork.execution or ''}", "bold")), fork)
    if branch.more:
        tree.add(_text("more, past --limit", "dim"))
