"""`eval`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from synapse_decisions.cli.labelled import LabelledOptions, labelled_options
from synapse_decisions.cli.main import StrictCommand
from synapse_decisions.cli.options import (
    FILE,
    FOLDER,
    NOT_JUDGED,
    OUTPUT_FILE,
    OUTPUT_FOLDER,
    check_output_name,
    json_option,
    port_options,
    scope_option,
)
from synapse_decisions.cli.running import open_layer, run_options
from synapse_decisions.cli.terms import TERMS
from synapse_decisions.cli.views.evaluation import echo_report
from synapse_decisions.cli.views.terminal import show
from synapse_decisions.config.files import write_file
from synapse_decisions.evaluation.api import evaluate
from synapse_decisions.evaluation.report import DEFAULT_TARGET
from synapse_decisions.port.api import DecisionPort


@click.command("eval", cls=StrictCommand)
@click.argument("file", type=FILE)
@click.option("--provider", "providers", multiple=True, metavar="ALIAS", help="Who answers. Repeatable.")
@click.option("--decisions", multiple=True, type=FILE, help="Score saved JSONL, with no model. Repeatable.")
@labelled_options
@click.option(
    "--folder",
    type=FOLDER,
    help="Report candidate recall here. Rows then hold a claim, a file and quotes from it.",
)
@click.option("--held-out", is_flag=True, help="Score only the held-out families.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Score only the first N rows.")
@click.option(
    "--target",
    type=click.FloatRange(0, 1, min_open=True),
    default=DEFAULT_TARGET,
    show_default=True,
    help="The accuracy among accepted answers to find a threshold for.",
)
@click.option(
    "--save-decisions", type=OUTPUT_FOLDER, help="Write ALIAS.jsonl here for each provider, for --decisions."
)
@click.option("--html", type=OUTPUT_FILE, help="Write a report with plots.")
@scope_option
@click.option("--no-cache", is_flag=True, help="Ask again, and replace the cached answers.")
@run_options
@port_options
@json_option
def command(
    *,
    file: Path,
    providers: tuple[str, ...],
    decisions: tuple[Path, ...],
    labelled: LabelledOptions,
    calibration: Path | None,
    folder: Path | None,
    held_out: bool,
    limit: int | None,
    target: float,
    save_decisions: Path | None,
    html: Path | None,
    scope: str | None,
    offline: bool,
    workspace: Path | None,
    as_json: bool,
    **running: Any,
) -> int:
    """Score providers side by side on a labelled CSV, TSV, JSONL or xlsx file.

    A row holds a source, a claim and a label; or, with questions, a state and a label.
    """
    if folder:
        from synapse_decisions.cli.views.evidence import echo_recall
        from synapse_decisions.evaluation.recall import candidate_recall

        if decisions or held_out or limit or save_decisions or html or labelled.context or labelled.template:
            raise click.UsageError("--folder scores the search alone, on every row. Give only --provider.")
        for alias in providers or (None,):
            with DecisionPort.open(alias, offline=offline, workspace=workspace) as port:
                show(candidate_recall(port, file, folder, scope=scope), echo_recall, as_json)
        return 0
    if html:
        check_output_name(html, "--html", ".html", ".htm")
    data = labelled.load(file, scope).subset(held_out=held_out, limit=limit)

    def open_port(alias: str | None) -> DecisionPort:
        return DecisionPort.open(alias, offline=offline, workspace=workspace).using(terms=TERMS)

    with open_layer(origin="eval", **running) if providers or not decisions else nullcontext() as layer:
        report = evaluate(
            data,
            providers,
            decisions=decisions,
            save=save_decisions,
            target=target,
            calibration=calibration,
            open_port=open_port,
            layer=layer,
        )
    show(report, echo_report, as_json)
    if html:
        from synapse_decisions.evaluation.html import render_html

        write_file(html, render_html(report).encode())
    return 0 if report.judged else NOT_JUDGED
