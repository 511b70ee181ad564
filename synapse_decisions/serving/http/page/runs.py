"""Stored runs, under the policy that the reader is trying. Nothing is changed, and no model is called."""

from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta

from synapse_decisions.config.schema import StrictRecord
from synapse_decisions.core.policy import DEFAULT_FAIL_AT, DEFAULT_REVIEW_AT, Policy
from synapse_decisions.core.question_format import to_jev
from synapse_decisions.core.values import as_text
from synapse_decisions.judging.verdicts import Judge
from synapse_decisions.serving.http.page.stored import PAGE, ListOffset, Page, page_of, with_store

if TYPE_CHECKING:
    from synapse_decisions.runs.rows import Row
    from synapse_decisions.runs.run import Run
    from synapse_decisions.store.api import Store


class RunQuery(StrictRecord, frozen=True, kw_only=True):
    offset: ListOffset = 0


class Slice(StrictRecord, frozen=True, kw_only=True):
    run: str
    policy: Policy | None = None
    status: tuple[str, ...] = ()
    verdict: tuple[str, ...] = ()
    offset: Annotated[int, Meta(ge=0, lt=2**53)] = 0
    tally: bool = True
    """Tallies read the whole run, and only a new policy changes them."""


@with_store
def latest(store: "Store", body: RunQuery) -> Page[dict[str, Any]]:
    from synapse_decisions.runs.api import Runs

    found = Runs(store).latest(body.offset + PAGE + 1)[body.offset :]
    return page_of((run.describe(rows=run.count()) for run in found), body.offset)


@with_store
def rows(store: "Store", body: Slice) -> dict[str, Any]:
    from synapse_decisions.runs.api import Runs

    stored = Runs(store).get(body.run)
    run, judge = stored.under(body.policy), Judge.of(stored.questions, stored.policy)
    found = run.rows(status=body.status, verdict=body.verdict, offset=body.offset, limit=PAGE + 1)
    return run.describe() | {
        "questions": _questions(stored),
        "summary": run.summary() if body.tally else None,
        "page": page_of((_row(row, judge) for row in found), body.offset),
    }


def _questions(run: "Run") -> list[dict[str, Any]]:
    """The run's questions, each with the rule that it was stored under and its defaults filled in."""
    described = []
    for name, question in run.questions.items():
        rule = run.policy.questions[name]
        fail_at = DEFAULT_FAIL_AT if rule.fail_at is None else rule.fail_at
        review_at = min(fail_at, DEFAULT_REVIEW_AT if rule.review_at is None else rule.review_at)
        bands = {"fail_at": fail_at, "review_at": review_at, "bad": rule.bad or ()}
        described.append(to_jev(question) | {"id": name, "keys": question.keys, "rule": bands})
    return described


def _row(row: "Row", stored: Judge) -> dict[str, Any]:
    """The user's values go as text, because JavaScript would round a long number."""
    return row.flat() | {
        "record_id": None if row.record_id is None else as_text(row.record_id),
        "text": {name: as_text(value) for name, value in (row.text or {}).items()},
        "stored_verdict": stored.verdict(row.decision),
    }
