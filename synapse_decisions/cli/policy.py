"""The options that state a verdict policy. They import nothing unless they are used."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from synapse_decisions.cli.options import CHECK_FAILED, FILE, NOT_JUDGED, option_group
from synapse_decisions.cli.terms import TERMS
from synapse_decisions.cli.views.terminal import one_line, plain
from synapse_decisions.core.messages import Message

if TYPE_CHECKING:
    from synapse_decisions.core.answers import Decision
    from synapse_decisions.core.policy import Bands, Policy
    from synapse_decisions.core.questions import Question
    from synapse_decisions.judging.verdicts import Judge
    from synapse_decisions.runs.summary import Summary

COLOURS = {"PASS": "green", "REVIEW": "yellow", "FAIL": "red"}


@dataclass(frozen=True, slots=True)
class PolicyOptions:
    policy_file: Path | None
    fail_at: tuple[str, ...]
    review_at: tuple[str, ...]
    bad: tuple[str, ...]
    declined: str | None
    fail_on: str | None

    def load(self, questions: Mapping[str, "Question"]) -> "Policy | None":
        """The file's policy with the flags overriding it, or None if neither was given."""
        if not (self.policy_file or self.fail_at or self.review_at or self.bad or self.declined):
            return None
        from synapse_decisions.inputs.policy import read_policy

        return read_policy(self.policy_file, questions, self.fail_at, self.review_at, self.bad, self.declined)

    def judge(self, questions: Mapping[str, "Question"], owners: "Bands") -> "Judge | None":
        """The judge of a single call, or None unless a flag or the provider file asks for verdicts."""
        policy = self.load(questions)
        if not (policy or self.fail_on) and owners.fail_at is None and owners.review_at is None:
            return None
        from synapse_decisions.judging.verdicts import Judge, policy_warnings

        judge = Judge.of(questions, policy, owners)
        echo_warnings(policy_warnings(questions, policy, owners))
        return judge

    def status(self, verdicts: Iterable[str]) -> int:
        """The exit status that `--fail-on` asks for."""
        failing = {None: (), "fail": ("FAIL",), "review": ("FAIL", "REVIEW")}[self.fail_on]
        return CHECK_FAILED if any(verdict in failing for verdict in verdicts) else 0

    def run_status(self, summary: "Summary") -> int:
        """A run passes a gate only if all of it was judged."""
        if summary.unjudged or summary.state != "finished":
            return NOT_JUDGED
        return self.status(verdict for verdict, count in summary.verdicts.items() if count)


policy_options = option_group(
    "policy",
    PolicyOptions,
    click.option(
        "--policy",
        "policy_file",
        type=FILE,
        help="A verdict policy in JSON or YAML.",
    ),
    click.option(
        "--fail-at",
        multiple=True,
        metavar="[QUESTION=]P",
        help="FAIL if a bad answer is this likely. Default: 0.85.",
    ),
    click.option(
        "--review-at", multiple=True, metavar="[QUESTION=]P", help="The same for REVIEW. Default: 0.6."
    ),
    click.option("--bad", multiple=True, metavar="[QUESTION=]ANSWER", help="An answer that counts as bad."),
    click.option(
        "--declined",
        type=click.Choice(list(COLOURS), case_sensitive=False),
        help="The verdict for a checked answer that refuses, or says that it does not know.",
    ),
    click.option(
        "--fail-on",
        type=click.Choice(["fail", "review"], case_sensitive=False),
        help="Exit with status 1 on a verdict this bad or worse.",
    ),
)


def echo_verdict(decision: "Decision", judge: "Judge | None") -> None:
    if judge is not None:
        verdict, each = judge.verdict(decision), judge.verdicts(decision)
        causes = [name for name in each if each[name] == verdict and verdict != "PASS" and len(each) > 1]
        click.echo(f"Verdict: {styled(verdict)}" + (f" ({one_line(', '.join(causes))})" if causes else ""))


def styled(verdict: str) -> str:
    return click.style(verdict, fg=COLOURS[verdict], bold=True)


def echo_warnings(warnings: Iterable[Message]) -> None:
    for warning in warnings:
        click.echo(
            f"{click.style('Warning:', fg='yellow', bold=True)} {plain(TERMS.word(warning))}", err=True
        )
