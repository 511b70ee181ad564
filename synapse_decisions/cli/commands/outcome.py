"""`outcome`."""

from typing import Any

import click

from synapse_decisions.cli.main import StrictCommand
from synapse_decisions.cli.options import json_option
from synapse_decisions.cli.views.terminal import one_line, show
from synapse_decisions.store.api import Store


@click.command("outcome", cls=StrictCommand)
@click.argument("decision")
@click.argument("outcome")
@click.option("--question", metavar="ID", help="The answer that it is about. Default: the whole decision.")
@click.option("--actual", metavar="ANSWER", help="The answer that would have been right.")
@click.option("--note", metavar="TEXT", help="Anything else. It is stored as typed, for good.")
@json_option
def command(decision: str, outcome: str, as_json: bool, **details: Any) -> None:
    """Record how a DECISION turned out, in a word of your own, such as correct or incorrect.

    Nothing is overwritten: to correct an OUTCOME, record another.
    """
    with Store.open() as store:
        recorded = store.record_outcome(decision, outcome, origin="outcome", **details)
    show(recorded, one_line(f"Recorded {recorded.outcome} for {recorded.decision}."), as_json)
