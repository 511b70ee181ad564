"""`config init`, `config pin` and `config check`."""

import shlex
import sys
from pathlib import Path

import click
from msgspec.structs import astuple

from synapse_decisions.cli.options import (
    BAD_INPUT,
    OUTPUT_FILE,
    json_option,
    offline_option,
    workspace_option,
)
from synapse_decisions.cli.views.terminal import plain, show_list
from synapse_decisions.config.environment import CONFIG_VARIABLE, Environment
from synapse_decisions.config.schema import BUILTIN_ALIASES, BuiltinEntry
from synapse_decisions.core.errors import ConfigError
from synapse_decisions.models.home import Home
from synapse_decisions.setup.diagnosis import Diagnosis, diagnose
from synapse_decisions.setup.pinning import init_config, pin_config
from synapse_decisions.setup.pulling import find_model


@click.group("config")
def command() -> None:
    """Write, re-pin and check the provider file, which SYNAPSE_DECISION_CONFIG names."""


@command.command()
@click.argument("path", required=False, type=OUTPUT_FILE)
@click.option("--alias", default="local", show_default=True, help="The name that callers will use.")
@click.option("--python", metavar="PATH", help="The worker's interpreter. Default: this one.")
@click.option("--model", metavar="NAME|FOLDER", help="The evidence model. Default: all the models of local.")
@click.option("--questions-model", metavar="NAME|FOLDER", help="The model for typed questions.")
@click.option("--embedding-model", metavar="NAME|FOLDER", help="The model for embeddings.")
@click.option("--force", is_flag=True, help="Replace a file that is already there.")
@offline_option
@workspace_option
def init(
    path: Path | None,
    alias: str,
    python: str | None,
    model: str | None,
    questions_model: str | None,
    embedding_model: str | None,
    force: bool,
    offline: bool,
    workspace: Path | None,
) -> None:
    """Write a fully pinned provider file.

    PATH defaults to SYNAPSE_DECISION_CONFIG, else to providers.json in your config folder.
    """
    import platformdirs

    environment = Environment.read(offline=offline, workspace=workspace)
    fallback = platformdirs.user_config_path("synapse-decisions") / "providers.json"
    path = (path or environment.config_path or fallback).absolute()
    local = BUILTIN_ALIASES["local"]
    assert isinstance(local, BuiltinEntry)
    names = {
        "evidence": model or local.evidence,
        "questions": questions_model or (None if model else local.questions),
        "embedding": embedding_model or (None if model else local.embedding),
    }
    models = {role: find_model(name, Home(environment.home)) for role, name in names.items() if name}
    interpreter = str(Path(python).absolute()) if python else sys.executable
    init_config(path, environment, alias=alias, python=interpreter, models=models, force=force)
    click.echo(plain(f"Wrote {path}. To use it:"), err=True)
    click.echo(plain(f"export {CONFIG_VARIABLE}={shlex.quote(str(path))}"))


@command.command()
@click.option("--dry-run", is_flag=True, help="Show what would change, and write nothing.")
@workspace_option
def pin(dry_run: bool, workspace: Path | None) -> None:
    """Bring the file's hashes up to date, and show what changed."""
    environment = Environment.read(workspace=workspace)
    if environment.config_path is None:
        raise ConfigError(
            f"{CONFIG_VARIABLE} is not set. Point it at your file, or write one with `config init`."
        )
    changes = pin_config(environment.config_path, environment, write=not dry_run)
    for change in changes:
        click.echo(plain(f"{change.place}\n  was {change.old}\n  now {change.new}"))
    if not changes:
        click.echo("Every pin is up to date.")


@command.command()
@click.option("--provider", metavar="ALIAS", help="Check just this one.")
@workspace_option
@json_option
def check(provider: str | None, workspace: Path | None, as_json: bool) -> int:
    """Check every pin and gate, and try each of the worker's restrictions. Nothing is contacted."""
    findings = list(diagnose(Environment.read(workspace=workspace), provider))
    show_list(findings, Diagnosis.__struct_fields__, [astuple(one) for one in findings], as_json)
    return BAD_INPUT if any(finding.status == "error" for finding in findings) else 0
