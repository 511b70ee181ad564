"""`mode`."""

import click

from synapse_decisions.cli.options import json_option
from synapse_decisions.cli.views.terminal import one_line, show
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
def on(alias: str | None, forget: bool, as_json: bool) -> None:
    """Offer the tools. ALIAS answers the calls that name no provider, until you name another."""
    if forget and alias is not None:
        raise click.UsageError("Give an ALIAS or --default, not both.")
    _echo(_switch(alias, on=True, forget_alias=forget), as_json)


@command.command()
@alias_argument
@json_option
def off(alias: str | None, as_json: bool) -> None:
    """Empty the tool list, and stop the calls in progress. ALIAS answers once they are on again."""
    _echo(_switch(alias, on=False), as_json)


@command.command()
@json_option
def status(as_json: bool) -> None:
    """Say whether the tools are on, and who answers."""
    _echo(read_mode(Environment.read().home), as_json)


def _switch(alias: str | None, **changes: bool) -> Mode:
    environment = Environment.read()
    if alias is not None:  # Without one, switching off must work whatever state the provider file is in.
        from synapse_decisions.config.provider_file import load_config
        from synapse_decisions.serving.exposed import exposed_aliases

        if alias not in (exposed := exposed_aliases(load_config(environment))):
            raise InputError(
                f"{alias!r} is not exposed, so the mode is as it was. Use one of {', '.join(exposed)}, "
                "or add it to `serving.aliases` in the provider file."
            )
    return switch(environment.home, alias=alias, **changes)


def _echo(mode: Mode, as_json: bool) -> None:
    who = one_line(mode.alias) if mode.alias else "each server's default"
    show(mode, f"The tools are {'on' if mode.on else 'off'}. Provider: {who}.", as_json)
