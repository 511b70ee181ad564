"""The options and input handling that commands share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from synapse_decisions.cli.terms import TERMS
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.limits import MAX_INPUT_BYTES
from synapse_decisions.core.values import decode_text

if TYPE_CHECKING:
    from synapse_decisions.core.answers import Decision
    from synapse_decisions.port.api import DecisionPort

Command = Callable[..., Any]
CHECK_FAILED, BAD_INPUT, NOT_JUDGED = 1, 2, 3

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
INPUT_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, one object a line.")
offline_option = click.option(
    "--offline", is_flag=True, help="Download nothing, and call no hosted provider."
)
long_option = click.option(
    "--long", is_flag=True, default=None, help="Read a text that is too long for the model in passages."
)
threshold_option = click.option(
    "--threshold", metavar="P", type=click.FloatRange(0, 1), help="Abstain under this probability."
)
scope_option = click.option(
    "--scope", metavar="ID", help="Your name for where the text came from. Hosted providers need it."
)
plan_option = click.option("--dry-run", is_flag=True, help="Show what would be scored or sent, and stop.")
calibration_option = click.option(
    "--calibration",
    metavar="FIT",
    type=FILE,
    help="Apply a fit that `calibrate` wrote.",
)
workspace_option = click.option(
    "--workspace",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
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


deciding_options = option_group(
    "deciding",
    Deciding,
    click.option(
        "--provider",
        metavar="ALIAS",
        help="Who answers: local, local-multilingual, rules, or an alias in your provider file. "
        "Default: that file's, else local.",
    ),
    scope_option,
    calibration_option,
    offline_option,
    workspace_option,
    json_option,
)


state_options = together(
    click.option("--template", metavar="TEXT", help="The state as text, such as '{subject}: {body}'."),
    click.option("--context", metavar="TEXT", help="A text that goes before every state."),
    click.option("--context-file", type=FILE, help="The same, from a UTF-8 file."),
)


def read_context(text: str | None, file: Path | None) -> str | None:
    if file and text is not None:
        raise click.UsageError("Give --context or --context-file, not both.")
    return read_text(file) if file else text


def read_text(path: Path) -> str:
    """A UTF-8 file, or stdin for `-`, with its line endings as they are."""
    with click.open_file(path, "rb") as file:
        data: bytes = file.read(MAX_INPUT_BYTES + 1)
    if len(data) > MAX_INPUT_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_INPUT_BYTES >> 20} MiB. Split it.")
    return decode_text(data, str(path), "utf-8-sig")


def exit_status(decisions: Sequence["Decision"]) -> int:
    return 0 if all(decision.judged for decision in decisions) else NOT_JUDGED
