"""Stored runs, under the policy that the reader is trying. Nothing is changed, and no model is called."""

from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta
from starlette.responses import StreamingResponse

from synapse_decisions.config.schema import StrictRecord
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.policy import DEFAULT_FAIL_AT, DEFAULT_REVIEW_AT, VERDICTS, Policy, Verdict
from synapse_decisions.core.question_format import to_jev
from synapse_decisions.core.values import as_text
from synapse_decisions.judging.verdicts import Judge
from synapse_decisions.serving.http.page.stored import PAGE, ListOffset, Page, page_of, with_store
from synapse_decisions.store.run_records import Status

if TYPE_CHECKING:
    from synapse_decisions.runs.rows import Row
    from synapse_decisions.runs.run import Run
    from synapse_decisions.runs.summary import Summary
    from synapse_decisions.store.api import Store


class RunQuery(StrictRecord, frozen=True, kw_only=True):
    offset: ListOffset = 0


class Slice(StrictRecord, frozen=True, kw_only=True):
    run: str
    policy: Policy | None = None
    status: tuple[Status, ...] = ()
    verdict: tuple[Verdict, ...] = ()
    offset: Annotated[int, Meta(ge=0, lt=2**53)] = 0
    tallied: int | None = None
    """The finished attempt whose tallies the page has under this policy. Tallying reads the whole run."""


class Download(StrictRecord, frozen=True, kw_only=True):
    run: str
    policy: Policy | None = None
    format: Literal["csv", "jsonl"]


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
    summary: Summary | None = None
    found: Iterable[Row]
    if run.state != "finished":
        summary, stored_verdicts, found = _so_far(run, judge, body)
    else:
        summary = None if body.tallied == run.attempt else run.summary()
        stored_verdicts = stored.summary().verdicts
        found = run.rows(status=body.status, verdict=body.verdict, offset=body.offset, limit=PAGE + 1)
    return run.describe() | {
        "questions": _questions(stored),
        "tallied": run.attempt if run.state == "finished" else None,
        "summary": summary,
        "stored_verdicts": stored_verdicts,
        "page": page_of((_row(row, judge) for row in found), body.offset),
    }


def _so_far(run: "Run", stored: Judge, body: Slice) -> tuple["Summary", dict[Verdict, int], list["Row"]]:
    """The tallies, the stored verdicts and a page, from one pass, since rows may be arriving meanwhile."""
    verdicts, found, matches = dict.fromkeys(VERDICTS, 0), list["Row"](), count()

    def take(row: "Row") -> None:
        verdicts[stored.verdict(row.decision)] += 1
        is_match = row.status in (body.status or [row.status]) and row.verdict in (body.verdict or VERDICTS)
        if is_match and 0 <= next(matches) - body.offset <= PAGE:
            found.append(row)

    return run.summary(on_row=take), verdicts, found


@with_store
def export(store: "Store", body: Download) -> StreamingResponse:
    from synapse_decisions.runs.api import Runs

    run = Runs(store).get(body.run).under(body.policy)
    if run.state != "finished":
        raise InputError("The run is unfinished, so rows would be missing. Download it once it is finished.")
    with TemporaryDirectory() as folder:
        file = Path(run.export(Path(folder, f"run.{body.format}")).path).open("rb")  # noqa: SIM115

    def chunks() -> Iterator[bytes]:
        with file:  # It has no name by now, so nothing is left if the client goes.
            yield from iter(lambda: file.read(1 << 20), b"")

    return StreamingResponse(
        chunks(), media_type="application/octet-stream", headers={"cache-control": "no-store"}
    )


def _questions(run: "Run") -> list[dict[str, Any]]:
    """The run's questions, each with the rule that it was stored under and its defaults filled in."""
    described = []
    for name, question in run.questions.items():
        rule = run.policy.questions[name]
        fail_at = DEFAULT_FAIL_AT if rule.fail_at is None else rule.fail_at
        review_at = min(fail_at, DEFAULT_REVIEW_AT if rule.review_at is None else rule.review_at)
        bands = {"fail_at": fail_at, "review_at": review_at, "bad": rule.bad or ()}
        whole = bands | ({"declined": rule.declined} if rule.declined else {})
        described.append(to_jev(question) | {"id": name, "keys": question.keys, "rule": whole})
    return described


def _row(row: "Row", stored: Judge) -> dict[str, Any]:
    """The user's values go as text, because JavaScript would round a long number."""
    return row.flat() | {
        "record_id": None if row.record_id is None else as_text(row.record_id),
        "text": {name: as_text(value) for name, value in (row.text or {}).items()},
        "stored_verdict": stored.verdict(row.decision),
    }
