"""`rulesets`."""

import dataclasses
import json
from pathlib import Path

import click

from synapse_decisions.cli.main import StrictCommand
from synapse_decisions.cli.options import (
    BAD_INPUT,
    CHECK_FAILED,
    FILE,
    NOT_JUDGED,
    Deciding,
    deciding_options,
)
from synapse_decisions.cli.views.terminal import one_line, show


@click.group("rulesets")
def command() -> None:
    """Route an input to allow, review or deny, by pinned questions, rules and gates."""


@command.command("run", cls=StrictCommand)
@click.argument("request", type=FILE)
@click.option("--require", type=click.Choice(["allow", "review", "deny"]), help="Exit 1 on any other route.")
@deciding_options
def run(deciding: Deciding, request: Path, require: str | None) -> int:
    """Run the invocation in a REQUEST file, or replay its receipt. No action is executed.

    The binding names the provider, so --provider only confirms it.
    """
    from synapse_decisions.cli.views.rulesets import echo_result
    from synapse_decisions.rulesets.api import Rulesets
    from synapse_decisions.rulesets.invocation import load_request
    from synapse_decisions.rulesets.receipts import ReceiptError

    invocation = load_request(request)
    if deciding.provider and {t.provider for t in invocation.binding.artifact.targets} != {deciding.provider}:
        raise click.UsageError("The binding names another provider. For a new backend, write a new binding.")
    if deciding.scope is not None:
        invocation = dataclasses.replace(invocation, scope=deciding.scope)
    try:
        with Rulesets.open(
            calibration=deciding.calibration, offline=deciding.offline, workspace=deciding.workspace
        ) as rulesets:
            result = rulesets.run(invocation)
    except ReceiptError as error:
        click.echo(json.dumps(error.fields), err=True)
        return BAD_INPUT
    show(result, echo_result, deciding.as_json)
    if not result.judged:
        return NOT_JUDGED
    return 0 if require in (None, result.route) else CHECK_FAILED


@command.command("pin")
@click.argument("files", type=FILE, nargs=-1, required=True)
def pin(files: tuple[Path, ...]) -> None:
    """Write the current digests into requests, rulesets or packs, and into the rulesets that they name."""
    from synapse_decisions.rulesets.pins import pin_file

    changed = [path for file in files for path in pin_file(file)]
    for path in changed:
        click.echo(one_line(f"Pinned {path}"))
    if not changed:
        click.echo("Every pin is already current.")
