"""The readable views of runs."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from synapse_decisions.cli.policy import styled
from synapse_decisions.cli.views.terminal import echo_table, one_line, plain
from synapse_decisions.core.answers import Answer

if TYPE_CHECKING:
    from synapse_decisions.runs.compare import Comparison
    from synapse_decisions.runs.export import Export
    from synapse_decisions.runs.preview import Estimate, Sample
    from synapse_decisions.runs.rows import Row
    from synapse_decisions.runs.run import Run
    from synapse_decisions.runs.summary import Summary

CELL_WIDTH = 100


def echo_summary(summary: Summary) -> None:
    state = "" if summary.state == "finished" else " so far (unfinished)"
    heading = f"Run {summary.run}: {summary.rows:,} rows{state} by {summary.provider}"
    click.secho(one_line(f"{heading}, from {', '.join(summary.fields)}"), bold=True)
    click.echo("  ".join(f"{styled(verdict)} {count:,}" for verdict, count in summary.verdicts.items()))
    click.echo(" · ".join(f"{count:,} {status}" for status, count in summary.statuses.items() if count))
    from synapse_decisions.runs.summary import TOO_LONG

    for problem in summary.problems:
        detail = problem.detail + " Try --long." * (problem.detail == TOO_LONG)
        click.echo(
            one_line(f"Not judged: {problem.rows:,} row(s), first on line {problem.first_line}. {detail}")
        )
    carried = [f"{summary.carried:,} rows taken over"] * bool(summary.carried)
    spent = [f"{summary.calls:,} calls", f"{summary.cache_hits:,} cache hits", _dollars(summary.cost_usd)]
    click.echo(" · ".join([*carried, *spent, _duration(summary.seconds)]))
    click.secho(f"input_hash {summary.input_hash}", dim=True)
    if summary.export:
        echo_export(summary.export)


def echo_export(export: Export) -> None:
    click.echo(plain(f"Wrote {export.rows:,} rows to {export.path}, sha256 {export.sha256}"))


def echo_estimate(estimate: Estimate) -> None:
    click.echo(f"{estimate.rows:,} rows: {estimate.to_ask:,} to ask, {estimate.errors:,} with an error.")
    for number, step in enumerate(estimate.steps):
        work = f"{step.calls:,} hosted calls" if step.execution == "hosted" else f"{step.pairs:,} pairs here"
        click.echo(plain(f"{step.provider}: {'at most ' * bool(number)}{work}, {_dollars(step.cost_usd)}"))
    time = "unknown" if estimate.seconds is None else f"about {_duration(estimate.seconds)},"
    click.echo(plain(f"Time: {time} {estimate.seconds_basis}. Cached answers would lower all of this."))
    if not estimate.within_ceilings:
        click.echo(f"That is over --max-calls {estimate.max_calls} or --max-usd {estimate.max_usd:g}.")
    click.secho(f"input_hash {estimate.input_hash}", dim=True)


def echo_sample(sample: Sample) -> None:
    shapes = (
        (f.name, ", ".join(f.types), f"{f.filled}/{len(sample.rows)}", f.longest) for f in sample.fields
    )
    echo_table(["field", "type", "filled", "longest"], shapes)
    for row in sample.rows:
        click.secho(f"\nRecord {row.index}, line {row.line}", bold=True)
        for name, value in row.values.items():
            click.echo(f"  {_short(name)}: {_short(value)}")
        if row.error or row.state is not None:
            click.echo(
                f"  Error: {one_line(row.error)}"
                if row.error
                else f"  The provider sees: {_short(row.state)}"
            )


def echo_rows(run: Run, rows: Iterable[Row]) -> None:
    cells = (
        [row.index, _short(row.record_id), row.verdict, *map(_answer, row.answers.values()), row.error]
        for row in rows
    )
    echo_table(["index", "record_id", "verdict", *run.questions, "error"], cells)


def _answer(answer: Answer) -> str:
    if answer.status == "abstained":
        return f"abstained ({answer.reason})"
    top = f" {max(answer.probabilities.values()):.2f}" if answer.probabilities else ""
    level = f" {_short(answer.legend[str(answer.value)])}" if answer.legend else ""
    return _short(answer.value) + level + top


def echo_comparison(comparison: Comparison) -> None:
    click.echo(
        f"{comparison.changed:,} of {comparison.rows:,} rows differ from {' to '.join(comparison.runs)}."
    )
    if not comparison.same_input_hash:
        click.echo("Their input_hash differs: the states or the questions are not the same.")
    for name, count in (
        comparison.verdicts | {f"answers to {q}": n for q, n in comparison.answers.items()}
    ).items():
        click.echo(f"  {one_line(name)}: {count:,}")
    rows = [
        [
            change.index,
            _short(change.record_id),
            " > ".join(change.verdicts),
            "; ".join(f"{name}: {_value(old)} > {_value(new)}" for name, (old, new) in change.values.items()),
        ]
        for change in comparison.changes
    ]
    if rows:
        echo_table(["index", "record_id", "verdict", "answers"], rows)


def _value(value: object) -> str:
    return "abstained" if value is None else _short(value)


def _short(value: object) -> str:
    text = one_line(
        value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
    )
    return text if len(text) <= CELL_WIDTH else f"{text[:CELL_WIDTH]}… ({len(text):,} characters)"


def _dollars(cost: float | None) -> str:
    if cost is None:
        return "cost unknown"
    return f"${cost:,.2f}" if cost >= 0.1 or not cost else f"${cost:.6f}"


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"
