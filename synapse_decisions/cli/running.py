"""What every command that makes a run shares: its ceilings, resuming, and its progress."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from synapse_decisions.cli.options import together
from synapse_decisions.cli.views.progress import progress_bar
from synapse_decisions.runs.setup import DEFAULT_MAX_CALLS, DEFAULT_MAX_USD, RunOptions

if TYPE_CHECKING:
    from synapse_decisions.runs.layer import RunLayer
    from synapse_decisions.runs.runner import Progress, Runner
    from synapse_decisions.store.api import Store


run_options = together(
    click.option("--max-calls", type=int, help=f"The ceiling on hosted calls. Default: {DEFAULT_MAX_CALLS}."),
    click.option("--max-usd", type=float, help=f"The ceiling on dollars. Default: {DEFAULT_MAX_USD:g}."),
    click.option("--resume", metavar="RUN", help="Finish a run, and retry its failed calls."),
)


def open_layer(
    origin: str, resume: str | None, store: "Store | None" = None, *, bar: bool = True, **options: Any
) -> "RunLayer":
    from synapse_decisions.runs.layer import RunLayer

    return RunLayer(
        RunOptions(**options), origin=origin, resume=resume, store=store, watch=partial(watching, bar=bar)
    )


@contextmanager
def watching(runner: "Runner", *, bar: bool = True) -> Iterator[Callable[["Progress"], None] | None]:
    """Name the run before it starts, since a killed one prints nothing more; then show its progress."""
    click.echo(
        f"Run {runner.id}" + ("" if runner.is_kept else " (in memory: it cannot be resumed)"), err=True
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with progress_bar() if bar else nullcontext() as shown:
            yield shown.show_run if shown else None
    except BaseException:
        if runner.is_kept:
            click.echo(f"The run stopped. To finish it, add: --resume {runner.id}", err=True)
        raise
