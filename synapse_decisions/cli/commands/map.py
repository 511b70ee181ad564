"""`map`."""

import dataclasses
import gc
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from msgspec import structs

from synapse_decisions.cli.main import StrictCommand
from synapse_decisions.cli.options import (
    FILE,
    Deciding,
    claim_scope_option,
    deciding_options,
    encoding_option,
    long_option,
    names_option,
    question_field_option,
    read_context,
    state_options,
    threshold_option,
)
from synapse_decisions.cli.policy import PolicyOptions, echo_warnings, policy_options
from synapse_decisions.cli.recording import log_options
from synapse_decisions.cli.running import run_options, watching
from synapse_decisions.cli.views import runs as run_view
from synapse_decisions.cli.views.terminal import show
from synapse_decisions.inputs.questions import load_questions
from synapse_decisions.runs.export import check_output
from synapse_decisions.runs.job import Job
from synapse_decisions.runs.setup import SELECTORS, RunOptions
from synapse_decisions.runs.source import Input

if TYPE_CHECKING:
    from synapse_decisions.runs.api import Runs
    from synapse_decisions.runs.engines import Engine


@click.command("map", cls=StrictCommand)
@click.argument("file", required=False, type=FILE)
@click.option(
    "--output", "-o", type=click.Path(path_type=Path), help="Export the rows to a .jsonl or .csv file."
)
@click.option(
    "--questions", "questions_file", type=FILE, help="A JSON or YAML file of questions for every row."
)
@names_option("--project", "The fields that make up the state.")
@state_options
@click.option("--source-field", metavar="FIELD", help="Classify this field against --claim-field.")
@click.option("--claim-field", metavar="FIELD", help="The field that holds the claim.")
@question_field_option
@click.option("--id-field", metavar="FIELD", help="The field to export as record_id. Default: id.")
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook, where several fit.")
@encoding_option
@threshold_option
@claim_scope_option("claims or questions")
@click.option(
    "--sample", type=click.IntRange(1, 1000), metavar="N", help="Show the fields and N rows, and stop."
)
@click.option(
    "--dry-run", is_flag=True, help="Show the pairs, time and dollars that it would take, and stop."
)
@click.option("--no-cache", is_flag=True, default=None, help="Ask again, and replace the cached answers.")
@click.option(
    "--keep-text", is_flag=True, default=None, help="Store the judged fields until the run is deleted."
)
@run_options
@click.option("--from-run", metavar="RUN", help="Ask again about some rows of a run, and keep the rest.")
@names_option("--only", f"With --from-run: {', '.join(SELECTORS)}. Default: abstained.")
@click.option(
    "--engine",
    type=click.Choice(["local", "ray"]),
    default="local",
    help="Where the workers run. Default: local.",
)
@click.option(
    "--ray-address", metavar="HOST:PORT", help="A Ray cluster. Default: a private one on this machine."
)
@long_option
@log_options
@policy_options
@deciding_options
def command(
    deciding: Deciding,
    policy: PolicyOptions,
    file: Path | None,
    output: Path | None,
    questions_file: Path | None,
    context_file: Path | None,
    sample: int | None,
    dry_run: bool,
    resume: str | None,
    engine: str,
    ray_address: str | None,
    **given: Any,
) -> int:
    """Judge every row of a CSV, TSV, JSONL or xlsx FILE, and print a summary.

    With --resume or --from-run, the file and the questions come from that run.
    """
    given["context"] = read_context(given["context"], context_file, given["encoding"])
    given["questions"] = questions_file and load_questions(questions_file)
    job_fields = {name: value for name in Job.__struct_fields__ if (value := given.pop(name)) is not None}
    options = RunOptions(scope=deciding.scope, **given)
    earlier = resume or options.from_run
    if file is None and (sample or not earlier):
        raise click.UsageError("Give the FILE to judge.")
    if file and sample:
        return _sample(file, sample, job_fields, deciding.as_json)
    if earlier:
        with _open_runs() as runs:
            basis = runs.get(earlier)
        job_fields, file = structs.asdict(basis.job) | job_fields, file or basis.path
        if resume and deciding.provider is None:
            deciding = dataclasses.replace(deciding, provider=basis.setup.provider)
    job = Job(**job_fields)
    gc.set_threshold(50_000)  # Collect less often: at the usual 700, rows in flight are scanned in vain.
    if output:
        check_output(
            output, file, basis.path if earlier else None, questions_file, context_file, policy.policy_file
        )
    source, stated = file and Input(file, job), policy.load(job.asked)
    with deciding.open() as port:
        if not (dry_run or earlier or ray_address) and engine == "local":
            port.preload(job.asked)  # The models load while the store's libraries are imported.
        with _open_runs() as runs:
            prepared = runs.prepare(port, source, job, options, policy=stated, resume=resume)
            echo_warnings(prepared.warnings)
            if dry_run:
                show(prepared.estimate(), run_view.echo_estimate, deciding.as_json)
                return 0
            runner = prepared.start(_engine(engine, ray_address, deciding))
            with watching(runner) as on_progress:
                run = runner.execute(on_progress)
            port.close()  # The export needs no model.
            summary = run.summary(output)
    show(summary, run_view.echo_summary, deciding.as_json)
    return policy.run_status(summary)


def _open_runs() -> "Runs":
    from synapse_decisions.runs.api import Runs

    return Runs.open()


def _sample(file: Path, count: int, fields: dict[str, Any], as_json: bool) -> int:
    from synapse_decisions.runs.api import Runs

    reading = {name: fields[name] for name in ("sheet", "encoding") if name in fields}
    job = Job(**fields) if fields.keys() & {"questions", "source_field", "claim_field"} else None
    show(Runs.sample(file, count, job, **reading), run_view.echo_sample, as_json)
    return 0


def _engine(name: str, address: str | None, deciding: Deciding) -> "Engine | None":
    if name == "local" and address is None:
        return None
    from synapse_decisions.runs.cluster import RayEngine

    return RayEngine(deciding.open, address=address)
