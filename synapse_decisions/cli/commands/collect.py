"""`collect`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from synapse_decisions.cli.main import StrictCommand
from synapse_decisions.cli.options import (
    FILE,
    NOT_JUDGED,
    OUTPUT_FOLDER,
    json_option,
    offline_option,
    scope_option,
    workspace_option,
)
from synapse_decisions.cli.views.decisions import echo_plans
from synapse_decisions.cli.views.progress import progress_bar
from synapse_decisions.cli.views.terminal import plain, show
from synapse_decisions.config.environment import Environment
from synapse_decisions.core.ledger import Spend
from synapse_decisions.evaluation.labelled import Fields, load_labelled
from synapse_decisions.evaluation.studies import collecting
from synapse_decisions.evaluation.studies.collecting import APPROVAL_FILE, StudyFolder, StudyStatus
from synapse_decisions.evaluation.studies.journal import DECISIONS_FILE
from synapse_decisions.evaluation.studies.study import DEMO
from synapse_decisions.port.api import DecisionPort
from synapse_decisions.runs.runner import Progress, Runner

folder_argument = click.argument("folder", type=OUTPUT_FOLDER)


@click.group("collect")
def command() -> None:
    """Gather a hosted provider's answers on a synthetic study, within an approved budget."""


@command.command(cls=StrictCommand)
@click.argument("file", type=FILE, required=False)
@click.option("--demo", is_flag=True, help="Use the public demo study, which can be previewed but not sent.")
@click.option(
    "-o", "--output", "folder", required=True, type=OUTPUT_FOLDER, metavar="FOLDER", help="Where to keep it."
)
@click.option("--provider", required=True, metavar="ALIAS", help="The hosted provider to ask.")
@scope_option
@click.option("--synthetic", is_flag=True, help="Declare that no row is about real people or records.")
@click.option("--questions", type=FILE, help="For typed rows. Default: NAME.question.json beside FILE.")
@click.option("--question", metavar="ID", help="Which of several questions the labels are for.")
@click.option("--project", metavar="A,B", default="state", help="What typed questions see. Default: state.")
@click.option("--held-out", is_flag=True, help="Take only the held-out families.")
@workspace_option
@json_option
def prepare(
    *,
    file: Path | None,
    demo: bool,
    folder: Path,
    provider: str,
    scope: str | None,
    synthetic: bool,
    questions: Path | None,
    question: str | None,
    project: str,
    held_out: bool,
    workspace: Path | None,
    as_json: bool,
) -> None:
    """Freeze a labelled file as a study, and write a blank approval. It is free."""
    if demo == (file is not None):
        raise click.UsageError("Give either a labelled FILE or --demo.")
    fields = Fields(state=[name.strip() for name in project.split(",")])
    labelled = load_labelled(file or DEMO, questions, question_id=question, fields=fields, scope=scope)
    with DecisionPort.open(provider, workspace=workspace) as port:
        collecting.prepare(labelled.subset(held_out=held_out), port, folder, synthetic=synthetic or demo)
        show(_collection(folder).preview(port)[1], _echo_status, as_json)
    if labelled.unlabelled:
        click.echo(f"{labelled.unlabelled:,} row(s) with no label were left out.", err=True)
    click.echo(plain(f"To approve it, fill in {folder / APPROVAL_FILE}."), err=True)


@command.command()
@folder_argument
@click.option("--approval", type=FILE, help="The filled-in approval.")
@click.option("--dry-run", is_flag=True, help="Show what would be sent and reserved, and stop. It is free.")
@offline_option
@workspace_option
@json_option
def run(
    *,
    folder: Path,
    approval: Path | None,
    dry_run: bool,
    offline: bool,
    workspace: Path | None,
    as_json: bool,
) -> int:
    """Collect the rows that remain. It needs --approval and SYNAPSE_DECISION_COLLECT=1."""
    collection = _collection(folder)
    with DecisionPort.open(collection.study.provider, offline=offline, workspace=workspace) as port:
        plans, preview = collection.preview(port, approval)
        if dry_run:
            echo_plans(plans, as_json=as_json)
            show(preview, _echo_status, as_json)
            return 0
        result = collection.collect(port, approval, _watch)
    show(result, _echo_status, as_json)
    click.echo(plain(f"Score it with: eval FILE --decisions {folder / DECISIONS_FILE}"), err=True)
    return NOT_JUDGED if result.stopped or result.judged < result.rows else 0


@command.command()
@folder_argument
@json_option
def status(folder: Path, as_json: bool) -> None:
    """Show the rows collected, and what the study has spent from any folder."""
    show(_collection(folder).status(), _echo_status, as_json)


@command.command()
@folder_argument
@click.option("--approval", required=True, type=FILE, help="The study's first approval.")
@click.option("--calls", required=True, type=click.IntRange(0), metavar="N", help="Calls made so far.")
@click.option(
    "--tokens", required=True, type=click.IntRange(0), metavar="N", help="Input and output tokens so far."
)
@click.option("--usd", required=True, type=click.FloatRange(0), metavar="X", help="Dollars spent so far.")
@json_option
def repair(*, folder: Path, approval: Path, calls: int, tokens: int, usd: float, as_json: bool) -> None:
    """Rewrite a study's counter with the totals in the provider's own records."""
    for option, total in (("--calls", calls), ("--tokens", tokens), ("--usd", usd)):
        if not total <= 10**15:  # This refuses NaN too.
            raise click.BadParameter("Give a number, up to 10^15.", param_hint=option)
    show(_collection(folder).repair(approval, Spend(calls, tokens, usd)), _echo_status, as_json)


@contextmanager
def _watch(runner: Runner) -> Iterator[Callable[[Progress], None]]:
    """Show progress only. A study resumes from its folder, so the user needs no run id."""
    with progress_bar() as bar:
        yield bar.show_run


def _collection(folder: Path) -> StudyFolder:
    return StudyFolder(folder, Environment.read().home)


def _echo_status(state: StudyStatus) -> None:
    spent, limit, more = state.spent, state.approval, state.to_reserve
    lines = {
        "Study": state.study_sha256,
        "Collected": f"{state.collected:,} of {state.rows:,} rows, {state.judged:,} judged",
        "Spent": _amounts(spent.calls, spent.tokens, spent.usd),
        "Budget": _amounts(limit.max_calls, limit.max_tokens, limit.max_usd) if limit else "not fixed yet",
        "To reserve": more and _amounts(more.calls, more.input_tokens + more.output_tokens, more.cost_usd),
        "Repairs": state.repairs,
        "Stopped": state.stopped,
    }
    click.echo("\n".join(plain(f"{name:<11} {value}") for name, value in lines.items() if value))


def _amounts(calls: int, tokens: int, usd: float | None) -> str:
    return f"{calls:,} calls, {tokens:,} tokens" + ("" if usd is None else f", ${usd:.6f}")
