"""`mcp`."""

from pathlib import Path
from typing import Any

import click

from synapse_decisions.cli.main import StrictCommand
from synapse_decisions.cli.options import port_options
from synapse_decisions.core.errors import require_extra


def _folders(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> list[Path]:
    """Agent hosts start the server with no shell, so `~` arrives as typed, and an unset variable as ''."""
    if "" in given:
        raise click.BadParameter("It is empty. For the current folder, use a dot.")
    folder = click.Path(exists=True, file_okay=False)
    names = [str(Path.home() / name[2:]) if name == "~" or name.startswith("~/") else name for name in given]
    return [Path(str(folder.convert(name, parameter, context))) for name in names]


@click.command("mcp", cls=StrictCommand)
@click.option(
    "--root",
    "roots",
    multiple=True,
    metavar="DIR",
    callback=_folders,
    help="A folder that the tools may read and export in. Repeatable. With none, they take inline text only.",
)
@click.option("--provider", metavar="ALIAS", help="Who answers, unless `mode` or a call names another.")
@port_options
def command(roots: list[Path], provider: str | None, **opening: Any) -> None:
    """Offer classify, verify, decision, decision_map and decision_results to an agent, over stdio.

    The aliases that it may use, their scope and the dollar ceiling come from `serving` in the provider file.
    """
    require_extra("mcp", "The MCP server", "mcp")
    from synapse_decisions.serving.exposed import Exposed
    from synapse_decisions.serving.mcp.wording import TERMS

    with Exposed(provider, terms=TERMS, roots=roots, **opening) as exposed:
        from synapse_decisions.serving.mcp.server import serve

        serve(exposed, roots)
