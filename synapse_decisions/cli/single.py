"""Deciding and printing the few requests of one `classify` or `ask`."""

from collections.abc import Sequence

import click

from synapse_decisions.cli.options import (
    Deciding,
    deciding_options,
    exit_status,
    long_option,
    plan_option,
    together,
)
from synapse_decisions.cli.policy import PolicyOptions, echo_verdict, policy_options
from synapse_decisions.cli.recording import RecordOptions, recording_options
from synapse_decisions.cli.views.decisions import echo_decision, echo_plans
from synapse_decisions.cli.views.progress import progress_bar
from synapse_decisions.cli.views.terminal import echo_json
from synapse_decisions.core.request import Request

single_options = together(plan_option, long_option, recording_options, policy_options, deciding_options)


def decide(
    requests: Sequence[Request],
    titles: Sequence[str | None],
    deciding: Deciding,
    *,
    recording: RecordOptions,
    policy: PolicyOptions,
    dry_run: bool,
    show_hypotheses: bool = False,
) -> int:
    """Decide and print the requests, and return the exit status."""
    with deciding.open() as port:
        plans = [plan for request in requests for plan in port.plan(request)]
        if dry_run:
            echo_plans(plans, as_json=deciding.as_json)
            return 0
        judge = policy.judge(requests[0].questions, port.policy)
        port.preload(requests[0].questions)  # The models load while any store opens.
        with recording.open(str(click.get_current_context().command.name)) as record, progress_bar() as bar:
            decisions = port.using(on_progress=bar.show).decide_together(requests)
            record(decisions)
    for title, decision in zip(titles, decisions, strict=True):
        if deciding.as_json:
            echo_json(judge.flat(decision) if judge else decision)
        else:
            echo_decision(decision, title=title, show_hypotheses=show_hypotheses)
            echo_verdict(decision, judge)
    return exit_status(decisions) or policy.status(judge.verdict(d) for d in decisions if judge)
