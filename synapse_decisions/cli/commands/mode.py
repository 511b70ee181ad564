"""`mode`."""

import click

from synapse_decisions.cli.options import json_option
from synapse_decisions.cli.views.terminal import echo_json, one_line
from synapse_decisions.config.environment import Environment
from synapse_decisions.core.errors import InputError
from synapse_decisions.serving.mode import Mode, read_mode, switch

alias_argument = click.argument("alias", required=False)


@click.group("mode")
def command() -> None:
    """Switch the tools of `mcp` on or off, and choose who answers. Running servers follow."""


@command.command()
@alias_argument
@click.option("--default", "forget", is_flag=True, help="Forget the ALIAS: each server uses its own default.")
@json_option
def on(alias: str | None, forget: bool, as_json: bool) -> int:
    """Offer the tools. ALIAS answers the calls that name no provider, until you name another."""
    if forget and alias is not None:
        raise click.UsageError("Give an ALIAS or --default, not both.")
    environment = Environment.read()
    _check_exposed(alias, environment)
    return _echo(switch(environment.home, on=True, alias=alias, forget_alias=forget), as_json)


@command.command()
@alias_argument
@json_option
def off(alias: str | None, as_json: bool) -> int:
    """Empty the tool list, and stop the calls in progress. ALIAS answers once they are on again."""
    environment = Environment.read()
    _check_exposed(alias, environment)
    return _echo(switch(environment.home, on=False, alias=alias), as_json)


@command.command()
@json_option
def status(as_json: bool) -> int:
    """Say whether the tools are on, and who answers."""
    return _echo(read_mode(Environment.read().home), as_json)


def _check_exposed(alias: str | None, environment: Environment) -> None:
    if alias is None:
        return  # Switching off must work whatever state the provider file is in.
    from synapse_decisions.config.provider_file import load_config
    from synapse_decisions.serving.exposed import exposed_aliases

    if alias not in (exposed := exposed_aliases(load_config(environment))):
        raise InputError(
            f"{alias!r} is not exposed, so the mode is as it was. Use one of {', '.join(exposed)}, "
            "or add it to `serving.aliases` in the provider file."
        )


def _echo(mode: Mode, as_json: bool) -> int:
    if as_json:
        echo_json(mode)
    else:
        who = one_line(mode.alias) if mode.alias else "each server's default"
        click.echo(f"The tools are {'on' if mode.on else 'off'}. Provider: {who}.")
    return 0
