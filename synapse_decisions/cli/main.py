"""The entry point: finding a command, and turning faults into a message and an exit status."""

import os
import signal
import sys
from importlib import import_module

import click

from synapse_decisions.core.errors import SynapseError

# Each command lives in the module of its name. The summaries are here so that --help imports none.
COMMANDS = {
    "classify": "Does a source support a claim?",
    "ask": "Answer yes/no, choice and score questions about a text.",
    "verify": "Check a claim against whole files and folders, and quote the evidence.",
    "map": "Judge every row of a CSV, TSV, JSONL or xlsx file.",
    "results": "Filter, re-judge, export, compare and delete stored runs.",
    "outcome": "Record how a decision turned out.",
    "explain": "Show recorded decisions and what followed from them.",
    "rulesets": "Run a governed ruleset, and pin its artifacts.",
    "review": "List, approve and reject items routed to review.",
    "patterns": "Learn from twelve worked rulesets, offline.",
    "cache": "Inspect or empty the cache of model output.",
    "eval": "Score providers on a labelled file.",
    "calibrate": "Fit a question to your labels, and certify a threshold.",
    "collect": "Gather a hosted provider's answers on a synthetic study.",
    "models": "List, pull, import, verify and probe local models.",
    "config": "Write, re-pin and check the provider file.",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"synapse_decisions.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(
    cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="synapse-decisions")
def cli() -> None:
    """Typed answers about text, from a pinned local model.

    \b
    Exit status:
      0  everything was judged, low confidence included
      1  a check that you asked for failed
      2  bad usage, input, config, consent or integrity
      3  something could not be judged
    """


def main() -> None:
    try:
        status = cli.main(prog_name="synapse-decisions", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        status = 2
    except click.Abort:
        status = 128 + signal.SIGINT
    except (SynapseError, OSError) as error:
        from synapse_decisions.cli.terminal import plain

        click.echo(f"{click.style('Error:', fg='red', bold=True)} {plain(str(error))}", err=True)
        status = 2
    sys.exit(status if isinstance(status, int) else os.EX_OK)
