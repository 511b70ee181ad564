"""`outcome`."""

import click

from synapse_decisions.cli.main import StrictCommand
from synapse_decisions.cli.options import json_option
from synapse_decisions.cli.views.terminal import echo_json, one_line
from synapse_decisions.store.api import Store


@click.command("outcome", cls=StrictCommand)
@click.argument("decision")
@click.argument("outcome")
@click.option("--question", metavar="ID", help="The answer that it is about. Default: the whole decision.")
@click.option("--actual", metavar="ANSWER", help="The answer that would have been right.")
@click.option("--note", metavar="TEXT", help="Anything else. It is stored as typed, for good.")
@json_option
def command(
    decision: str, outcome: str, question: str | None, actual: str | None, note: str | None, as_json: bool
) -> int:
    """Record how a DECISION turned out, in a word of your own, such as correct or incorrect.

    Nothing is overwritten: to correct an OUTCOME, record another.
    """
    with Store.open() as store:
        recorded = store.record_outcome(
            decision, outcome, question=question, actual=actual, note=note, origin="outcome"
        )
    if as_json:
        echo_json(recorded)
    else:
        click.echo(one_line(f"Recorded {recorded.outcome} for {recorded.decision}."))
    return 0
