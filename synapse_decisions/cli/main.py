"""Finding a command, and turning faults into a message and an exit status."""

import io
import os
import signal
import sys
from collections import Counter
from importlib import import_module
from typing import Any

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
    "serve": "Serve Jev's HTTP API, native routes and a web page.",
    "mcp": "Offer the tools to a coding agent, over stdio.",
    "mode": "Switch the agent's tools on or off, and choose who answers.",
    "cache": "Inspect or empty the cache of model output.",
    "eval": "Score providers on a labelled file.",
    "calibrate": "Fit a question to your labels, and certify a threshold.",
    "collect": "Gather a hosted provider's answers on a synthetic study.",
    "models": "List, pull, import, verify and probe local models.",
    "config": "Write, re-pin and check the provider file.",
}


class StrictCommand(click.Command):
    """Refuses a second value for an option that takes one, where click would drop the first, and stray words.

    It notes the options' names in the order typed, as `ctx.meta["typed"]`.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _, stray, order = self.make_parser(ctx).parse_args(list(args))
        if stray and not any(option.is_eager for option in order):
            raise click.UsageError("Too many arguments. A text goes in quotes, after its option.", ctx)
        for option, times in Counter(order).items():
            if times > 1 and isinstance(option, click.Option) and not (option.multiple or option.is_flag):
                raise click.UsageError(
                    f"{option.opts[0]} takes one value for the whole command. Give it once.", ctx
                )
        ctx.meta["typed"] = [option.name for option in order]
        return super().parse_args(ctx, args)


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"synapse_decisions.cli.commands.{cmd_name}").command
        for each in command.commands.values() if isinstance(command, click.Group) else ():
            each.short_help = each.get_short_help_str(limit=sys.maxsize)  # click would cut it off at "...".
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        try:
            return super().resolve_command(ctx, args)
        except click.NoSuchCommand as error:  # click suggests only commands that are already loaded.
            raise click.NoSuchCommand(error.command_name, possibilities=COMMANDS, ctx=ctx) from None

    def invoke(self, ctx: click.Context) -> Any:
        from synapse_decisions.config.environment import limit_library_threads

        limit_library_threads()
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # click would exit with 1, which here means that a check failed.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 128 + signal.SIGPIPE

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(
    cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="synapse-decisions")
def cli() -> None:
    """Typed answers about text, from a pinned local model. Start with classify, ask or verify.

    \b
    Exit status:
      0  everything was judged, low confidence included
      1  a check that you asked for failed
      2  bad usage, input, config, consent or integrity
      3  something could not be judged
    """


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="replace")  # Not every terminal has every character.
    try:
        status = cli.main(prog_name="synapse-decisions", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        status = 2
    except click.Abort:
        status = 128 + signal.SIGINT
    except (SynapseError, OSError) as error:
        from synapse_decisions.cli.terms import TERMS
        from synapse_decisions.cli.views.terminal import plain

        message = error.worded(TERMS) if isinstance(error, SynapseError) else str(error)
        click.echo(f"{click.style('Error:', fg='red', bold=True)} {plain(message)}", err=True)
        status = 2
    sys.exit(status if isinstance(status, int) else os.EX_OK)
