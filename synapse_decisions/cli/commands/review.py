"""`review`."""

import getpass
import json
from collections.abc import Callable
from typing import Any

import click

from synapse_decisions.cli.options import json_option
from synapse_decisions.cli.views.terminal import one_line, show, show_list
from synapse_decisions.store.api import Store
from synapse_decisions.store.reviews import Review, Reviews


@click.group("review")
def command() -> None:
    """The items that rulesets routed to review. No command here executes an action."""


@command.command("list")
@click.option(
    "--status",
    type=click.Choice(["pending", "approved", "rejected", "expired", "all"], case_sensitive=False),
    default="pending",
    help="Which items. Default: pending.",
)
@json_option
def list_items(status: Any, as_json: bool) -> None:
    """List items, from the oldest."""
    with Store.open() as store:
        items = Reviews(store).find(None if status == "all" else status)
    headers = ("id", "status", "created", "ruleset", "subject", "reason", "effect")
    empty = "There are no items." if status == "all" else f"There are no {status} items."
    show_list(items, headers, [_row(item) for item in items], as_json, empty)


def _row(item: Review) -> list[str]:
    case, effect = item.case, item.effect.status if item.effect else ""
    return [
        item.id[:12],
        item.status,
        item.created_at[:19],
        case.ruleset,
        one_line(case.subject),
        case.reason,
        effect,
    ]


@command.command("show")
@click.argument("item")
@json_option
def show_item(item: str, as_json: bool) -> None:
    """Show an ITEM, by its id or the start of it, with its input while it is pending."""
    with Store.open() as store:
        review = Reviews(store).get(item)
    show(review, _echo_item, as_json)


def _echo_item(review: Review) -> None:
    case, resolution = review.case, review.resolution
    lines = {
        review.id: review.status,
        "subject": case.subject,
        "invocation": f"{case.invocation} of {case.ruleset}",
        "reason": f"{case.reason}. {case.detail or ''}",
        "action": case.action,
        "selected": case.selected,
        "expires": review.expires_at,
        **{pointer: json.dumps(value, ensure_ascii=False) for pointer, value in (review.input or {}).items()},
        **{f"question {alias}": asked.get("instructions") for alias, asked in case.questions.items()},
        **{f"answer to {alias}": found["probabilities"] for alias, found in case.evaluations.items()},
        "reviewer": resolution and f"{resolution.reviewer}, {resolution.at}. {resolution.note or ''}",
        "effect": review.effect and review.effect.status,
    }
    for name, value in lines.items():
        if value is not None:
            click.echo(one_line(f"{name}: {value}"))


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        raise click.UsageError("This account has no login name. Pass --reviewer.") from None


def _resolver(name: str, summary: str, resolve: Callable[..., Review]) -> None:
    @command.command(name, help=summary)
    @click.argument("item")
    @click.option("--reviewer", metavar="NAME", default=_login, help="Default: your login name.")
    @click.option("--note", metavar="TEXT", help="Why. It is stored as typed, for good.")
    @json_option
    def resolver(item: str, reviewer: str, note: str | None, as_json: bool) -> None:
        with Store.open() as store:
            review = resolve(Reviews(store), item, reviewer=reviewer, note=note)
        show(review, f"{review.id} is {review.status}. Nothing was executed.", as_json)


_resolver("approve", "Approve a pending ITEM, and erase its input.", Reviews.approve)
_resolver("reject", "Reject a pending ITEM, and erase its input.", Reviews.reject)
