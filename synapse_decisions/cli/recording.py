"""The options that put a decision in the log. They import and open nothing unless they are used."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import click

from synapse_decisions.cli.options import option_group, together

if TYPE_CHECKING:
    from synapse_decisions.core.answers import Decision


@dataclass(frozen=True, slots=True)
class RecordOptions:
    record: bool
    execution: str | None
    parent: str | None
    rationale: str | None

    @property
    def context(self) -> dict[str, str]:
        return {name: value for name, value in asdict(self).items() if name != "record" and value is not None}

    @property
    def is_on(self) -> bool:
        return self.record or bool(self.context)

    @contextmanager
    def open(self, origin: str) -> Iterator[Callable[[Sequence["Decision"]], None]]:
        """Yields the function that records. Enter it first, so that a bad store costs no call."""
        if not self.is_on:
            yield lambda decisions: None
            return
        from synapse_decisions.store.api import Store
        from synapse_decisions.store.entries import LogContext

        LogContext(**self.context)
        with Store.open() as store:

            def record(decisions: Sequence["Decision"]) -> None:
                store.record(*decisions, origin=origin, **self.context)
                click.echo(f"Recorded: {', '.join(decision.id for decision in decisions)}", err=True)

            yield record


log_options = together(
    click.option(
        "--execution", metavar="ID", help="Your name for the job that this belongs to, for the log."
    ),
    click.option("--parent", metavar="ID", help="The execution that this one was forked from, for the log."),
    click.option("--rationale", metavar="TEXT", help="Why you asked, for the log."),
)


recording_options = option_group(
    "recording",
    RecordOptions,
    click.option("--record", is_flag=True, help="Put the decision in the log. The next three imply it."),
    log_options,
)
