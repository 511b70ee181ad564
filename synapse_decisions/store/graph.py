"""An explanation as a graph, and that graph in Mermaid."""

import re
from typing import Any, Literal

from msgspec import Struct

from synapse_decisions.core.answers import key_of
from synapse_decisions.store.entries import Entry, Outcome
from synapse_decisions.store.history import Branch, Explanation

_NOT_PLAIN = re.compile(r"[^\w .,:=()/-]")


class Node(Struct, frozen=True):
    id: str
    kind: Literal["decision", "outcome", "more"]
    label: str
    data: Any = None


class Edge(Struct, frozen=True):
    source: str
    target: str
    kind: Literal["outcome", "then", "fork", "more"]


class DecisionGraph(Struct, frozen=True, kw_only=True):
    schema: Literal["synapse.explanation/1"] = "synapse.explanation/1"
    root: str
    nodes: list[Node]
    edges: list[Edge]

    def to_mermaid(self) -> str:
        names = {node.id: f"n{number}" for number, node in enumerate(self.nodes)}
        lines = ["flowchart TD"]
        for node in self.nodes:
            # Escape with entity codes, so that nothing a user typed is read as Mermaid, Markdown or HTML.
            label = _NOT_PLAIN.sub(lambda match: f"#{ord(match[0])};", node.label)
            shape = f'["{label}"]' if node.kind == "decision" else f'(["{label}"])'
            lines.append(f"  {names[node.id]}{shape}")
        for edge in self.edges:
            arrow = "-->" if edge.kind in ("then", "fork") else "-.->"
            lines.append(f"  {names[edge.source]} {arrow}|{edge.kind}| {names[edge.target]}")
        return "\n".join(lines)


def describe_choice(entry: Entry) -> str:
    confidence = entry.confidence
    return ", ".join(
        f"{name} = {key_of(answer) or f'abstained ({answer.reason})'}"
        + ("" if confidence[name] is None else f" ({confidence[name]:.2f})")
        for name, answer in entry.decision.answers.items()
    )


def describe_outcome(outcome: Outcome) -> str:
    about = "" if outcome.question is None else f"{outcome.question}: "
    actual = "" if outcome.actual is None else f", actually {outcome.actual}"
    return f"{about}{outcome.outcome}{actual}" + (f" ({outcome.note})" if outcome.note else "")


def graph_of(explanation: Explanation) -> DecisionGraph:
    graph = DecisionGraph(root=explanation.entry.id, nodes=[], edges=[])
    _add_entry(graph, explanation.entry)
    _add_branch(graph, explanation.later, explanation.entry, forked=False)
    return graph


def _add_entry(graph: DecisionGraph, entry: Entry) -> None:
    where = f" in {entry.execution}" if entry.execution else ""
    graph.nodes.append(
        Node(entry.id, "decision", f"{entry.id[:8]}{where}: {describe_choice(entry)}", entry.flat())
    )
    for number, outcome in enumerate(entry.outcomes):
        graph.nodes.append(Node(f"{entry.id}/{number}", "outcome", describe_outcome(outcome), outcome))
        graph.edges.append(Edge(entry.id, graph.nodes[-1].id, "outcome"))


def _add_branch(graph: DecisionGraph, branch: Branch, start: Entry, *, forked: bool) -> None:
    previous = start
    for entry in branch.entries:
        _add_entry(graph, entry)
        graph.edges.append(Edge(previous.id, entry.id, "fork" if forked and previous is start else "then"))
        previous = entry
    if branch.more:
        graph.nodes.append(Node(f"more/{len(graph.nodes)}", "more", "more, past the limit"))
        graph.edges.append(Edge(previous.id, graph.nodes[-1].id, "more"))
    for fork in branch.forks:
        before = [entry for entry in branch.entries if entry.seq < fork.entries[0].seq]
        _add_branch(graph, fork, before[-1] if before else start, forked=True)
