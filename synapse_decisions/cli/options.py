"""The options and input handling that commands share."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from synapse_decisions.cli.terms import TERMS
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.limits import MAX_INPUT_BYTES

if TYPE_CHECKING:
    from synapse_decisions.core.answers import Decision
    from synapse_decisions.port.api import DecisionPort

Command = Callable[..., Any]
CHECK_FAILED, BAD_INPUT, NOT_JUDGED = 1, 2, 3

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
INPUT_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
OUTPUT_FOLDER = click.Path(file_okay=False, path_type=Path)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, one object a line.")
offline_option = click.option(
    "--offline", is_flag=True, help="Download nothing, and call no hosted provider."
)
question_field_option = click.option(
    "--question-field", metavar="FIELD", help="The field with the question that the claim answers."
)
long_option = click.option(
    "--long", is_flag=True, default=None, help="Read a text that is too long for the model in passages."
)
encoding_option = click.option("--encoding", metavar="NAME", help="Of text files. Default: utf-8.")
threshold_option = click.option(
    "--threshold", metavar="P", type=click.FloatRange(0, 1), help="Abstain under this probability."
)
scope_option = click.option(
    "--scope", metavar="ID", help="Your name for where the text came from. Hosted providers need it."
)
plan_option = click.option("--dry-run", is_flag=True, help="Show what would be scored or sent, and stop.")
workspace_option = click.option(
    "--workspace",
    metavar="DIR",
    type=FOLDER,
    help="The folder that the provider file must lie outside. Default: the enclosing git work tree.",
)


@dataclass(frozen=True, slots=True)
class Deciding:
    """The options that every deciding command takes."""

    provider: str | None
    scope: str | None
    calibration: Path | None
    offline: bool
    workspace: Path | None
    as_json: bool

    def open(self, fallback: str | None = None) -> "DecisionPort":
        from synapse_decisions.port.api import DecisionPort

        return DecisionPort.open(
            self.provider or fallback,
            calibration=self.calibration,
            offline=self.offline,
            workspace=self.workspace,
        ).using(terms=TERMS)


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """One decorator that adds all these options, in this order."""
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


def option_group(
    name: str, record: Any, *options: Callable[[Command], Command]
) -> Callable[[Command], Command]:
    """Add the options, and hand their values to the command as one `record`, under this name."""

    def add(command: Command) -> Command:
        @wraps(command)
        def wrapper(**given: Any) -> Any:
            group = record(**{field: given.pop(field) for field in record.__slots__})
            return command(**given, **{name: group})

        return together(*options)(wrapper)

    return add


port_options = together(
    click.option("--calibration", metavar="FIT", type=FILE, help="Apply a fit that `calibrate` wrote."),
    offline_option,
    workspace_option,
)
"""Their names are those of the keyword arguments that open a port, so a command can pass them on."""
deciding_options = option_group(
    "deciding",
    Deciding,
    click.option(
        "--provider",
        metavar="ALIAS",
        help="Who answers: local, local-fast, local-multilingual, rules, or an alias in your provider file. "
        "Default: that file's, else local.",
    ),
    scope_option,
    port_options,
    json_option,
)


state_options = together(
    click.option("--template", metavar="TEXT", help="The state as text, such as '{subject}: {body}'."),
    click.option("--context", metavar="TEXT", help="A text that goes before every state."),
    click.option("--context-file", type=FILE, help="The same, from a file."),
)


def claim_scope_option(what: str) -> Callable[[Command], Command]:
    return click.option("--claim-scope", metavar="ID", help=f"Where the {what} came from. Default: --scope.")


def timeout_option(most_s: int, **settings: Any) -> Callable[[Command], Command]:
    def refuse_nan(context: click.Context, parameter: click.Parameter, value: float | None) -> float | None:
        if value and math.isnan(value):
            raise click.UsageError("--timeout must be a number of seconds.")
        return value

    seconds = click.FloatRange(0.001, most_s)
    return click.option("--timeout", type=seconds, metavar="SECONDS", callback=refuse_nan, **settings)


def names_option(name: str, help: str) -> Callable[[Command], Command]:
    """A repeatable option whose values are lists such as `a,b`. It gives one list, or None."""

    def split(context: click.Context, parameter: click.Parameter, given: Sequence[str]) -> list[str] | None:
        return [part.strip() for text in given for part in text.split(",")] or None

    return click.option(name, multiple=True, callback=split, metavar="A,B", help=help)


def check_output_name(path: Path, option: str, *suffixes: str) -> None:
    if path.suffix.lower() not in suffixes or not path.parent.is_dir():
        message = f"Give a name that ends in {suffixes[0]}, in a folder that exists."
        raise click.BadParameter(message, param_hint=option)


def read_context(text: str | None, file: Path | None, encoding: str | None) -> str | None:
    if file and text is not None:
        raise click.UsageError("Give --context or --context-file, not both.")
    return read_text(file, encoding) if file else text


def read_text(path: Path, encoding: str | None = None) -> str:
    """A document, or stdin for `-`. A text file keeps its line endings."""
    from synapse_decisions.inputs.documents.formats import whole_text

    with click.open_file(path, "rb") as file:
        data: bytes = file.read(MAX_INPUT_BYTES + 1)
    if len(data) > MAX_INPUT_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_INPUT_BYTES >> 20} MiB. Split it.")
    return whole_text(path, encoding or "utf-8", data)


def exit_status(decisions: Sequence["Decision"]) -> int:
    return 0 if all(decision.judged for decision in decisions) else NOT_JUDGED
