"""`classify`."""

from pathlib import Path
from typing import Any

import click

from synapse_decisions.cli.main import StrictCommand
from synapse_decisions.cli.options import (
    INPUT_FILE,
    Deciding,
    claim_scope_option,
    encoding_option,
    read_text,
    threshold_option,
)
from synapse_decisions.cli.single import decide, single_options
from synapse_decisions.cli.views.terminal import note_file_names
from synapse_decisions.core.request import Request


@click.command("classify", cls=StrictCommand)
@click.option("--claim", required=True, metavar="TEXT", help="The statement to check.")
@click.option("--source", "texts", multiple=True, metavar="TEXT", help="A source. Give up to eight in all.")
@click.option(
    "--source-file", "files", multiple=True, type=INPUT_FILE, help="A source in a document; - is stdin."
)
@claim_scope_option("claim")
@threshold_option
@encoding_option
@single_options
def command(
    deciding: Deciding,
    claim: str,
    texts: tuple[str, ...],
    files: tuple[Path, ...],
    claim_scope: str | None,
    threshold: float | None,
    long: bool | None,
    encoding: str | None,
    **options: Any,
) -> int:
    """Say whether each source supports the claim, contradicts it, or is insufficient; or abstain.

    \b
      synapse-decisions classify --claim "It came on time." --source "It came a week late."

    For whole files and folders, use `verify`. For many rows, use `map`.
    """
    given = {
        "texts": (("", text) for text in texts),
        "files": ((f": {path}", read_text(path, encoding)) for path in files),
    }
    sources = [next(given[name]) for name in click.get_current_context().meta["typed"] if name in given]
    if not sources:
        raise click.UsageError("Give a source, with --source or --source-file.")
    note_file_names("--source", texts)
    requests = [
        Request.classify(
            text, claim, scope=deciding.scope, claim_scope=claim_scope, threshold=threshold, long=bool(long)
        )
        for _, text in sources
    ]
    titles = [f"Source {n}{origin}" if sources[1:] else None for n, (origin, _) in enumerate(sources, 1)]
    return decide(requests, titles, deciding, **options)
