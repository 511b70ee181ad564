"""The tables of `eval` and `calibrate`."""

import click

from synapse_decisions.cli.views.terminal import echo_table, one_line
from synapse_decisions.evaluation import tables
from synapse_decisions.evaluation.metrics import Figure
from synapse_decisions.evaluation.report import Report


def echo_report(report: Report) -> None:
    data = report.data
    click.echo(
        one_line(
            f"{data.name}: {data.rows:,} rows in {data.families:,} families; {data.held_out_rows:,} rows "
            "are held out. In brackets: 95% intervals, by family."
        )
    )
    click.echo(one_line(f"Question: {tables.question(report)}"))
    echo_figures(tables.summary(report))
    if data.training_rows and data.held_out_rows:
        echo_figures(tables.summary(report, held_out=True))
    for result in report.results:
        if not result.baseline:
            echo_figures(tables.answers(f"Each answer of {result.name}", result.by_answer))
            echo_figures(tables.confusion(report, result))
            echo_figures(tables.mistakes(report, result))
    for table in (*tables.slices(report), tables.timing(report)):
        echo_figures(table, intervals=False)
    if lines := list(tables.thresholds(report)):
        click.secho(
            f"\nThresholds for {report.target * 100:g}% accepted accuracy, from training rows", bold=True
        )
        click.echo("\n".join(map(one_line, lines)))
    for remark in tables.remarks(report):
        click.secho(f"\n{one_line(remark)}", fg="yellow")


def echo_figures(table: tables.Table, *, intervals: bool = True) -> None:
    if table.rows:
        click.secho(f"\n{one_line(table.title)}", bold=True)
        echo_table(
            table.headers,
            ([c.text(interval=intervals) if isinstance(c, Figure) else c for c in row] for row in table.rows),
        )
