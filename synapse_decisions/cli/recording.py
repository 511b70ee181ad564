"""The options that put a decision in the log. Unused, they import nothing and open nothing."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from synapse_decisions.core.answers import Decision


@dataclass(frozen=True, slots=True)
class Recording:
    record: bool
    execution: str | None
    parent: str | None
    rationale: str | None

    @contextmanager
    def open(self, origin: str) -> Iterator[Callable[[Sequence["Decision"]], None]]:
        """Yields the function that records. Enter it first, so that a bad store costs no call."""
        given = {
            name: value for name, value in asdict(self).items() if name != "record" and value is not None
        }
        if not (self.record or given):
            yield lambda decisions: None
            return
        from synapse_decisions.store.api import Store
        from synapse_decisions.store.entries import Circumstances

        Circumstances(**given)
        with Store.open() as store:

            def record(decisions: Sequence["Decision"]) -> None:
                store.record(*decisions, origin=origin, **given)
                click.echo(f"Recorded: {', '.join(decision.id for decision in decisions)}", err=True)

            yield record


def circumstance_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for name, metavar, text in (
        ("--rationale", "TEXT", "Why you asked, for the log."),
        ("--parent", "ID", "The execution that this one was forked from, for the log."),
        ("--execution", "ID", "Your name for the job that this belongs to, for the log."),
    ):
        command = click.option(name, metavar=metavar, help=text)(command)
    return command


def recording_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add `--record` and its companions, and hand them to the command as `recording`."""

    @click.option("--record", is_flag=True, help="Put the decision in the log. The next three imply it.")
    @circumstance_options
    @wraps(command)
    def wrapper(*arguments: Any, **options: Any) -> Any:
        recording = Recording(**{name: options.pop(name) for name in Recording.__slots__})
        return command(*arguments, recording=recording, **options)

    return wrapper
