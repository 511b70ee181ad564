"""`results`."""

from pathlib import Path
from typing import Any

import click

from synapse_decisions.cli.main import StrictCommand
from synapse_decisions.cli.options import NOT_JUDGED, json_option, names_option
from synapse_decisions.cli.policy import PolicyOptions, policy_options
from synapse_decisions.cli.views import runs as run_view
from synapse_decisions.cli.views.terminal import echo_json, show, show_list
from synapse_decisions.runs.api import Runs
from synapse_decisions.runs.run import Run

PAGE = 20


@click.command("results", cls=StrictCommand)
@click.argument("run_id", metavar="[RUN]", required=False)
@names_option("--status", "answered, abstained, error or skipped.")
@names_option("--verdict", "PASS, REVIEW or FAIL.")
@click.option("--limit", type=click.IntRange(0), help=f"How many to show. Default: {PAGE}; all with --json.")
@click.option("--offset", type=click.IntRange(0), default=0, help="How many matching rows to pass over.")
@click.option("--summary", is_flag=True, help="Show the tallies alone.")
@click.option(
    "--output", "-o", type=click.Path(path_type=Path), help="Export all matching rows: .jsonl or .csv."
)
@click.option("--compare", "other", metavar="RUN", help="Show what differs in another run of the same rows.")
@click.option("--delete", is_flag=True, help="Remove the run's rows and kept text. Its log entries stay.")
@click.option("--sample", type=click.IntRange(1), metavar="N", help="Draw N rows at random, to label.")
@click.option("--for-labelling", is_flag=True, help="Write the sample, with label columns for `calibrate`.")
@policy_options
@json_option
def command(
    run_id: str | None,
    status: list[str] | None,
    verdict: list[str] | None,
    limit: int | None,
    offset: int,
    summary: bool,
    output: Path | None,
    other: str | None,
    delete: bool,
    sample: int | None,
    for_labelling: bool,
    policy: PolicyOptions,
    as_json: bool,
) -> int:
    """Show a RUN's rows, under a new policy if you state one. With no RUN, list the runs.

    No provider is called.
    """
    filters: dict[str, Any] = {"status": status or (), "verdict": verdict or ()}
    if for_labelling != (sample is not None):
        raise click.UsageError("--sample N and --for-labelling go together.")
    if sample and not output:
        output = Path("labels.csv")
    actions, filtered = sum(map(bool, (summary, output, other, delete))), bool(status or verdict)
    if actions > 1 or (filtered and (summary or other or delete)):
        raise click.UsageError(
            "Give one of --summary, --output, --compare and --delete. Only --output takes filters."
        )
    if (output or delete) and (limit is not None or offset):
        raise click.UsageError("--output and --delete act on all rows. Leave out --limit and --offset.")
    if run_id is None and (actions or filtered or policy.fail_on):
        raise click.UsageError("Name the RUN. `results` alone lists them.")
    page = PAGE if limit is None else limit
    with Runs.open() as runs:
        if run_id is None:
            _echo_runs(runs.latest(None if as_json and limit is None else offset + page)[offset:], as_json)
            return 0
        if delete:
            deleted = runs.delete(run_id)
            show({"deleted": deleted}, f"Deleted the run {deleted}.", as_json)
            return 0
        run = runs.get(run_id)
        run = run.under(stated := policy.load(run.questions))
        if sample and output:
            from synapse_decisions.evaluation.fitting.sample import write_sample

            show(write_sample(runs, run, sample, output, **filters), run_view.echo_export, as_json)
            click.echo("Fill in the label columns from the top, then pass the file to `calibrate`.", err=True)
        elif other:
            comparison = runs.compare(run.id, other, policy=stated, offset=offset, limit=page)
            show(comparison, run_view.echo_comparison, as_json)
        elif output:
            show(run.export(output, **filters), run_view.echo_export, as_json)
        elif summary:
            show(run.summary(), run_view.echo_summary, as_json)
        elif as_json:
            partial = {} if run.state == "finished" else {"partial": True}
            for row in run.rows(offset=offset, limit=limit, **filters):
                echo_json(row.flat() | partial)
            if partial:
                click.echo(
                    f"The run is unfinished, so this is partial. Use `map --resume {run.id}`.", err=True
                )
                return NOT_JUDGED
        else:
            rows = list(run.rows(offset=offset, limit=page + 1, **filters))
            run_view.echo_summary(run.summary())
            click.echo()
            run_view.echo_rows(run, rows[:page])
            if len(rows) > page:
                click.echo(f"For more: --offset {offset + page}", err=True)
        return 0 if policy.fail_on is None else policy.run_status(run.summary())


def _echo_runs(found: list[Run], as_json: bool) -> None:
    listed = [run.describe(rows=run.count()) for run in found]
    items = (fields | {"input_hash": run.setup.input_hash} for run, fields in zip(found, listed, strict=True))
    headers, rows = list(listed[0]) if listed else [], [list(fields.values()) for fields in listed]
    show_list(items, headers, rows, as_json, "There are no runs. `map` makes one.")
