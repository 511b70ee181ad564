"""`patterns`."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import click
import msgspec

from synapse_decisions.cli.main import StrictCommand
from synapse_decisions.cli.options import (
    CHECK_FAILED,
    FOLDER,
    INPUT_FILE,
    NOT_JUDGED,
    json_option,
    offline_option,
    port_options,
    read_text,
    workspace_option,
)
from synapse_decisions.cli.views.rulesets import echo_result
from synapse_decisions.cli.views.terminal import echo_json, echo_table, one_line, plain, show_list
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.values import json_fields, parse_json
from synapse_decisions.inputs.questions import load_document
from synapse_decisions.patterns.live_plan import live_plan
from synapse_decisions.patterns.packs import Catalogue
from synapse_decisions.patterns.playground import Playground
from synapse_decisions.patterns.receipt import PatternReceipt

packs_option = click.option(
    "--packs", "folder", type=FOLDER, help="A folder of your own packs, in place of the shipped ones."
)
provider_option = click.option(
    "--provider", metavar="ALIAS", help="A provider on this machine, in place of the recorded answers."
)
fixture_option = click.option("--fixture", metavar="ID", help="One of those in `patterns show`.")


@click.group("patterns")
def command() -> None:
    """Worked rulesets to learn from. They need no key, network or model, and call nothing hosted."""


@command.command("list")
@packs_option
@json_option
def list_packs(folder: Path | None, as_json: bool) -> None:
    """List the packs."""
    packs = Catalogue(folder).packs
    columns = ("id", "version", "status", "primitive", "privacy_class", "description")
    rows = [[getattr(pack.manifest, name) for name in columns] for pack in packs]
    items = ({"reference": p.reference} | {n: getattr(p.manifest, n) for n in columns} for p in packs)
    show_list(items, columns, rows, as_json)


@command.command("show")
@click.argument("pack")
@packs_option
@json_option
def show(pack: str, folder: Path | None, as_json: bool) -> None:
    """Show a PACK: its input, questions, rules, gates, limits and fixtures."""
    described = Catalogue(folder).get(pack).describe()
    if as_json:
        echo_json(described)
        return
    import yaml

    if schemas := described.pop("schemas", None):
        described["input_schema"] = schemas["input"]
        described["fixtures"] = {
            each["id"]: "{} -> {route} ({reason})".format(each["kind"], **each["expect"])
            for each in described.pop("fixtures")
        }
    text = yaml.safe_dump(json_fields(described), sort_keys=False, allow_unicode=True, width=100)
    click.echo(plain(text), nl=False)


@command.command("run", cls=StrictCommand)
@click.argument("pack")
@fixture_option
@provider_option
@click.option(
    "--input", "input_file", type=INPUT_FILE, help="Your own input, in JSON or YAML; - is JSON on stdin."
)
@click.option("--summary", is_flag=True, help="Print the receipt as JSON, without the result that it wraps.")
@click.option("--queue", is_flag=True, help="Put what is routed to review in the real review queue.")
@click.option(
    "--scope",
    metavar="ID",
    help="Accepted as elsewhere. A run on this machine needs none.",
    expose_value=False,
)
@port_options
@packs_option
@json_option
def run(
    pack: str,
    fixture: str | None,
    provider: str | None,
    input_file: Path | None,
    summary: bool,
    queue: bool,
    folder: Path | None,
    as_json: bool,
    **opening: Any,
) -> int:
    """Run a PACK on a fixture's recorded answers, or on a local model. Default: its first fixture."""
    if opening["calibration"] and not provider:
        raise click.UsageError("--calibration needs --provider: recorded answers come from no model.")
    own = _read_input(input_file) if input_file else None
    with Playground(folder, queue=queue, **opening) as playground:
        receipt = playground.run(pack, fixture, provider=provider, input=own)
    if as_json or summary:
        echo_json(receipt.summary() if summary else receipt)
    else:
        origin = receipt.actual_model or ("no model" if provider else "recorded, synthetic answers; no model")
        click.secho(one_line(f"{receipt.pack}, {receipt.fixture or 'your input'} ({origin})"), bold=True)
        echo_result(receipt.result)
    return 0 if receipt.result.judged or receipt.as_expected else NOT_JUDGED


def _read_input(path: Path) -> object:
    document = parse_json(read_text(path), "The input") if str(path) == "-" else load_document(path)
    if not isinstance(document, dict):
        raise InputError(
            f"{path} must hold an object with the pack's fields. `patterns show PACK` lists them."
        )
    return document


@command.command("run-all")
@provider_option
@offline_option
@workspace_option
@packs_option
@json_option
def run_all(provider: str | None, folder: Path | None, as_json: bool, **opening: Any) -> int:
    """Run every fixture, and exit 1 on an unexpected route or reason.

    With --provider, count how often that model reaches the expected route, and exit 1 only if it allows
    what a fixture expects to be denied.
    """
    by_pack: dict[str, list[PatternReceipt]] = defaultdict(list)
    with Playground(folder, **opening) as playground:
        for receipt in playground.run_all(provider=provider):
            by_pack[receipt.pack].append(receipt)
            if as_json:
                echo_json(receipt.summary())
        skipped = [pack.reference for pack in playground.catalogue.packs if not pack.available]
    receipts = [receipt for group in by_pack.values() for receipt in group]
    if not as_json:
        groups = (*by_pack.items(), ("all", receipts))
        echo_table(
            ("pack", "fixtures", "as expected", "allowed a deny"),
            [
                (name, len(g), sum(bool(r.as_expected) for r in g), sum(r.unsafe for r in g))
                for name, g in groups
            ],
        )
    for reference in skipped:
        click.echo(f"Not run, because it is unavailable: {reference}", err=True)
    missed = [receipt for receipt in receipts if not receipt.as_expected]
    for receipt in missed:
        click.echo(one_line(_miss(receipt)), err=True)
    if provider and not all(receipt.result.judged for receipt in receipts):
        return NOT_JUDGED
    return CHECK_FAILED if any(receipt.unsafe or not provider for receipt in missed) else 0


def _miss(receipt: PatternReceipt) -> str:
    expected, reached = (
        f"{each.route} ({each.reason}){'' if each.selected is None else f': {each.selected}'}" if each else ""
        for each in (receipt.expected, receipt)
    )
    return f"Unexpected: {receipt.pack} {receipt.fixture} reached {reached}, not {expected}"


@command.command("live-plan")
@click.argument("pack", required=False)
@fixture_option
@packs_option
@json_option
def plan(pack: str | None, fixture: str | None, folder: Path | None, as_json: bool) -> None:
    """Show what a live probe of a PACK, or of each, would send. It executes nothing."""
    if fixture and not pack:
        raise click.UsageError("--fixture needs a PACK.")
    catalogue = Catalogue(folder)
    for each in [catalogue.runnable(pack)] if pack else [p for p in catalogue.packs if p.available]:
        planned = live_plan(each, fixture)
        if as_json:
            echo_json(planned)
            continue
        limits = ", ".join(
            f"{name} {limit:g}" for name, limit in msgspec.structs.asdict(planned.limits).items()
        )
        click.secho(f"{planned.pack}, {planned.fixture}: nothing was sent", bold=True)
        click.echo(f"  needs, in Python: {', '.join(planned.needs)}\n  limits: {limits}")
        for call in planned.calls:
            when = f", if {json.dumps(call.when)}," if call.when else ""
            click.echo(
                plain(f"  {call.evaluation}{when} would send {json.dumps(call.state, ensure_ascii=False)}")
            )
