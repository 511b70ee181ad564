"""`verify`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from synapse_decisions.cli.main import StrictCommand
from synapse_decisions.cli.options import (
    CHECK_FAILED,
    INPUT_FILE,
    Deciding,
    claim_scope_option,
    deciding_options,
    encoding_option,
    exit_status,
    plan_option,
    read_text,
    threshold_option,
    timeout_option,
)
from synapse_decisions.cli.recording import RecordOptions, recording_options
from synapse_decisions.cli.running import open_layer, run_options
from synapse_decisions.cli.terms import TERMS
from synapse_decisions.cli.views.decisions import echo_decision, echo_plans
from synapse_decisions.cli.views.progress import progress_bar
from synapse_decisions.cli.views.terminal import echo_json
from synapse_decisions.core.answers import Decision
from synapse_decisions.core.limits import MAX_LONG_MS
from synapse_decisions.core.questions import RELATIONS
from synapse_decisions.core.request import Request
from synapse_decisions.core.sources import Sources
from synapse_decisions.port.api import DecisionPort

if TYPE_CHECKING:
    from synapse_decisions.inputs.documents.claims import Claim
    from synapse_decisions.runs.rows import Row


@click.command("verify", cls=StrictCommand)
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path())
@click.option("--claim", metavar="TEXT", help="The claim. Each of its sentences is judged.")
@click.option("--claim-file", type=INPUT_FILE, help="One claim, such as an LLM's answer; - is stdin.")
@click.option(
    "--claims", "claims_file", type=INPUT_FILE, help="Many claims: one a line, or a table's `claim` field."
)
@click.option("--question", metavar="TEXT", help="What the claim answers. It is never evidence.")
@click.option(
    "--source",
    "chunks",
    multiple=True,
    metavar="TEXT",
    help="A chunk, in place of any PATH. Repeatable: [1] cites the first.",
)
@click.option("--include", multiple=True, metavar="GLOB", help="Read only files that match. Repeatable.")
@click.option("--exclude", multiple=True, metavar="GLOB", help="Leave out files that match. Repeatable.")
@click.option(
    "--require", type=click.Choice(RELATIONS, case_sensitive=False), help="Exit 1 on any other answer."
)
@claim_scope_option("claim")
@threshold_option
@timeout_option(86_400, help=f"The time for one claim, indexing included. Default: {MAX_LONG_MS // 1000}.")
@click.option("--no-cache", is_flag=True, help="Neither use nor keep the files' indexes, or cached answers.")
@encoding_option
@run_options
@plan_option
@recording_options
@deciding_options
def command(
    deciding: Deciding,
    *,
    paths: tuple[str, ...],
    claim: str | None,
    claim_file: Path | None,
    claims_file: Path | None,
    question: str | None,
    chunks: tuple[str, ...],
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    require: str | None,
    claim_scope: str | None,
    threshold: float | None,
    timeout: float | None,
    no_cache: bool,
    encoding: str | None,
    dry_run: bool,
    recording: RecordOptions,
    **running: Any,
) -> int:
    """Check a claim against chunks, or text, HTML, PDF, Word and mail files, and quote the evidence."""
    from synapse_decisions.inputs.documents.api import read_files
    from synapse_decisions.inputs.documents.claims import Claim, load_claims

    if sum(given is not None for given in (claim, claim_file, claims_file)) != 1:
        raise click.UsageError("Give one of --claim, --claim-file and --claims.")
    if bool(paths) == bool(chunks) or (chunks and (include or exclude)):
        raise click.UsageError("Give either a PATH, with any filters, or each chunk with --source.")
    if require and dry_run:
        raise click.UsageError("--dry-run judges nothing, so --require could never fail. Drop one of them.")
    encoding = encoding or "utf-8"
    if claims_file:
        claims = load_claims(claims_file, encoding, read_text)
    else:
        claims = [Claim(read_text(claim_file, encoding) if claim_file else claim or "")]
    if not claims_file and any(value is not None for value in running.values()):
        raise click.UsageError("--resume, --max-calls and --max-usd are for a run of many: use --claims.")
    settings: dict[str, Any] = {"scope": deciding.scope, "claim_scope": claim_scope, "threshold": threshold}
    settings["timeout_ms"] = round(timeout * 1000) if timeout else None
    with deciding.open() as opened, progress_bar() as bar:
        port = opened.using(on_progress=bar.show)
        # With `--claim-file - < answer.md`, the file is known only as what stdin is open on.
        own = [Path("/dev/stdin") if str(path) == "-" else path for path in (claim_file, claims_file) if path]
        files = (
            Sources.of(chunks)
            if chunks
            else read_files(
                paths,
                include=include,
                exclude=exclude,
                claim_files=own,
                cache=not no_cache,
                encoding=encoding,
                terms=TERMS,
                on_progress=bar.show,
            )
        )
        requests = [
            Request.verify(one.text, files, question=one.question or question, **settings) for one in claims
        ]
        texts = files.texts

        def echo_row(row: "Row") -> None:
            bar.clear()
            one = claims[row.index]
            if deciding.as_json:
                echo_json(row.flat() | {"claim": one.text})
            else:
                echo_decision(row.decision, title=f"Line {one.line}: {one.text}", texts=texts)

        if dry_run:
            plans = [plan for request in requests for plan in port.plan(request)]
            bar.clear()
            echo_plans(plans, as_json=deciding.as_json)
            return 0
        if claims_file:
            decisions = _run(port, requests, claims, echo_row, recording, no_cache, running)
        else:
            with recording.open("verify") as record:
                decisions = [decision := port.decide(requests[0])]
                bar.clear()
                record(decisions)
            echo_json(decision) if deciding.as_json else echo_decision(decision, texts=texts)
    failed = sum(decision.answers["relation"].value != require for decision in decisions) if require else 0
    if failed:
        click.echo(f"{failed:,} of {len(decisions):,} claim(s) did not get {require!r}.", err=True)
    return exit_status(decisions) or (CHECK_FAILED if failed else 0)


def _run(
    port: DecisionPort,
    requests: list[Request],
    claims: list["Claim"],
    on_row: Callable[["Row"], None],
    recording: RecordOptions,
    no_cache: bool,
    running: dict[str, Any],
) -> list[Decision]:
    from synapse_decisions.runs.engines import SerialEngine
    from synapse_decisions.store.api import Store

    store = Store.open() if recording.is_on else Store.in_memory() if no_cache else None
    options: dict[str, Any] = running | recording.context | {"origin": "verify", "no_cache": no_cache}
    with open_layer(store=store, bar=False, **options) as layer:
        places = [(index, one.line, one.id) for index, one in enumerate(claims)]
        [run] = layer.prepare((port, requests), places=places)
        return [row.decision for row in layer.execute(run, SerialEngine(), on_row)]
