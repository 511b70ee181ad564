"""`models list`, `pull`, `import`, `verify` and `probe`."""

from pathlib import Path

import click

from synapse_decisions.cli.options import (
    BAD_INPUT,
    CHECK_FAILED,
    FILE,
    FOLDER,
    json_option,
    offline_option,
    workspace_option,
)
from synapse_decisions.cli.views.terminal import echo_json, plain
from synapse_decisions.config.environment import Environment
from synapse_decisions.config.provider_file import load_config
from synapse_decisions.core.errors import InputError, ModelError, require_extra
from synapse_decisions.models.home import Home
from synapse_decisions.models.importing import import_model
from synapse_decisions.models.inventory import list_models, verify_model
from synapse_decisions.setup.pulling import model_folders, pull, pull_model


@click.group("models")
def command() -> None:
    """List, pull, import, verify and probe local models."""


@command.command("list")
@json_option
def list_(as_json: bool) -> None:
    """Show the catalogue and your imports, with licences and training data."""
    for model in list_models(Home(Environment.read().home)):
        if as_json:
            echo_json(model)
            continue
        state = "installed" if model.installed else "not installed"
        click.echo(f"{click.style(plain(model.name), bold=True)}  {model.bytes / 1e6:.0f} MB, {state}")
        click.echo(plain(f"  {model.use}\n  From: {model.repository} at {model.revision[:12]}"))
        click.echo(plain(f"  Licence: {model.license}\n  Training data: {model.training_data}"))


@command.command("pull")
@click.argument("name", required=False, metavar="[ALIAS|MODEL]")
@offline_option
@workspace_option
def pull_(name: str | None, offline: bool, workspace: Path | None) -> None:
    """Download, check and compile everything that an alias can need, or one model."""
    environment = Environment.read(offline=offline, workspace=workspace)
    name = name or load_config(environment).default_alias
    models = pull(name, environment)
    for model in models:
        how = model.graph.precision if model.graph else "torch"
        adapted = ", with its adapter" if model.ref.adapter else ""
        click.echo(plain(f"{model.ref.folder.name} is ready ({how}{adapted}) in {model.ref.folder}"))
    if not models:
        click.echo(plain(f"{name} needs no local model."))


@command.command("import")
@click.argument("folder", type=FOLDER)
@click.option("--name", help="Its name in the home. Default: the catalogue's, else the folder's.")
@click.option("--repository", help="Where it came from, for the provenance.")
@click.option("--revision", help="Its version, for the provenance.")
@click.option("--license", help="Its licence.")
def import_(folder: Path, **details: str | None) -> None:
    """Copy a checkpoint from a folder into the home, and write its manifest. It needs no network."""
    target = import_model(folder, Home(Environment.read().home), **details)
    click.echo(plain(f"Imported {target.name} to {target}"))


@command.command()
@click.argument("names", nargs=-1, metavar="[ALIAS|MODEL|FOLDER]...")
@workspace_option
@json_option
def verify(names: tuple[str, ...], workspace: Path | None, as_json: bool) -> int:
    """List every changed, missing and extra file. Default: every model in the home."""
    environment = Environment.read(workspace=workspace)
    home = Home(environment.home)
    folders = (
        [folder for name in names for folder in model_folders(name, environment)]
        if names
        else home.installed()
    )
    if not folders:
        raise InputError("There is no installed model to verify. Run `synapse-decisions models pull` first.")
    results = [result for folder in folders for result in verify_model(folder, home)]
    for result in results:
        if as_json:
            echo_json(result)
            continue
        click.echo(plain(f"{'intact' if result.intact else 'DAMAGED'}  {result.folder}"))
        for kind in ("changed", "missing", "extra"):
            for file in getattr(result, kind):
                click.echo(plain(f"  {kind}: {file}"))
        if result.error:
            click.echo(plain(f"  {result.error}"))
    return 0 if all(result.intact for result in results) else BAD_INPUT


@command.command()
@click.argument("name", required=False, metavar="[ALIAS|MODEL|FOLDER]")
@click.option("--onnx", type=FILE, help="Probe your own export.")
@offline_option
@workspace_option
@json_option
def probe(name: str | None, onnx: Path | None, offline: bool, workspace: Path | None, as_json: bool) -> int:
    """Compare the compiled graph, or your own .onnx file, with the torch reference. The report is JSON."""
    require_extra("torch", "`models probe`", "torch", "transformers")
    from synapse_decisions.models.probe import probe

    environment = Environment.read(offline=offline, workspace=workspace)
    model = pull_model(name or load_config(environment).default_alias, environment)
    candidate = onnx or model.graph_dir
    if candidate is None:
        raise ModelError(
            f"{model.ref.folder.name} runs on torch and has no compiled graph. Name an --onnx file."
        )
    report = probe(model.ref.folder, candidate)
    echo_json(report)
    return 0 if report.passed else CHECK_FAILED
