"""The review queue: items wait for a person, and an approved one may have one effect."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, TypeAlias

import msgspec
import sqlalchemy as sa
from msgspec import Struct, structs

from synapse_decisions.core.answers import Decision
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.values import check_text, to_json
from synapse_decisions.store.api import Store
from synapse_decisions.store.database import now
from synapse_decisions.store.entries import MAX_PROSE, LogContext, check_label
from synapse_decisions.store.history import find_id
from synapse_decisions.store.log import append_unrecorded
from synapse_decisions.store.schema import outcomes, reviews

Status: TypeAlias = Literal["pending", "approved", "rejected", "expired"]
_QUEUE_LOCK = 0x52455657
_DEFERRING = (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction)
_PLAIN = (
    "An executor must be a plain function that has finished when it returns: not async, and no generator."
)


class Case(Struct, frozen=True, kw_only=True):
    """Why an invocation was routed to review. It holds no judged text."""

    schema: Literal["synapse.review-case/1", "synapse.review-case/2"] = "synapse.review-case/2"
    invocation: str
    subject: str
    ruleset: str
    reason: str
    detail: str | None
    action: str | None
    selected: bool | int | str | None
    pins: dict[str, Any]
    evaluations: dict[str, Any]
    decisions: tuple[str, ...] = ()
    questions: dict[str, dict[str, Any]] = {}
    """What each evaluation asked, without its examples. Version 1 lacks them."""
    arguments: tuple[str, ...] = ()
    """The pointers, among those of the item's input, that say what the action would be given."""


class Resolution(Struct, frozen=True):
    reviewer: str
    note: str | None
    at: str


class Effect(Struct, frozen=True, kw_only=True):
    """The receipt of a resume. Only `executed` and `unknown` mean that the executor was ever called."""

    schema: Literal["synapse.effect/1"] = "synapse.effect/1"
    review: str
    status: Literal["executed", "unknown", "unauthorised", "pending", "rejected", "expired"]
    actor: str
    started_at: str | None = None
    finished_at: str | None = None
    output: Any = None


class Review(Struct, frozen=True, kw_only=True):
    id: str
    status: Status
    created_at: str
    expires_at: str | None
    case: Case
    input: dict[str, Any] | None
    """The projected input and the action's arguments, by pointer. It lasts only while the item is pending."""
    resolution: Resolution | None
    effect: Effect | None


class Reviews:
    def __init__(self, store: Store) -> None:
        self._database, self._key = store.database, store.key

    def add(
        self,
        content_sha256: str,
        case: Case,
        decisions: Sequence[Decision],
        projected: dict[str, Any],
        *,
        expires_s: int | None = None,
    ) -> str:
        """Queue an item and log its decisions. The same content is one item, however often it comes."""
        name = self._key.hash(content_sha256.encode()).hex()[:32]
        expiry = datetime.now(UTC) + timedelta(seconds=expires_s) if expires_s else None
        with self._locked() as connection:
            if connection.scalar(sa.select(reviews.c.id).where(reviews.c.id == name)) is None:
                log_context = LogContext(origin="rulesets", execution=case.invocation)
                append_unrecorded(connection, decisions, self._key, log_context)
                row = {
                    "id": name,
                    "status": "pending",
                    "created_at": now(),
                    "expires_at": expiry and expiry.isoformat(timespec="milliseconds"),
                    "item": to_json(structs.replace(case, decisions=tuple(each.id for each in decisions))),
                    "input": to_json(projected),
                }
                connection.execute(reviews.insert(), row)
        return name

    def find(
        self, status: Status | None = "pending", *, limit: int | None = None, after: str | None = None
    ) -> list[Review]:
        """Items with a status, or all for None, from the oldest, or from the one `after` an item's id."""
        query = sa.select(reviews).order_by(reviews.c.created_at, reviews.c.id).limit(limit)
        with self._locked() as connection:
            if after is not None:
                last = _get(connection, after)
                query = query.where(
                    sa.tuple_(reviews.c.created_at, reviews.c.id) > (last.created_at, last.id)
                )
            rows = connection.execute(query if status is None else query.where(reviews.c.status == status))
            return [_review(row) for row in rows]

    def get(self, review_id: str) -> Review:
        """One item, by its id or the start of it."""
        with self._locked() as connection:
            return _get(connection, review_id)

    def approve(self, review_id: str, *, reviewer: str, note: str | None = None) -> Review:
        """Record an approval. It executes nothing."""
        return self._resolve(review_id, "approved", reviewer, note)

    def reject(self, review_id: str, *, reviewer: str, note: str | None = None) -> Review:
        return self._resolve(review_id, "rejected", reviewer, note)

    def _resolve(self, review_id: str, status: Status, reviewer: str, note: str | None) -> Review:
        _check_name(reviewer, "The reviewer")
        check_label(note, "The note", MAX_PROSE)
        with self._locked() as connection:
            review = _get(connection, review_id)
            if review.status == "pending":
                _close(connection, review, status, Resolution(reviewer, note, now()))
                review = _get(connection, review.id)
        self._database.purge_wal()
        if review.status != status:
            raise InputError(
                f"The item {review.id} is already {review.status}. To decide it afresh, "
                "run its request again with a new invocation id."
            )
        return review

    def resume(
        self,
        review_id: str,
        executor: Callable[[Review], object],
        *,
        actor: str,
        authorise: Callable[[str, Review], bool],
    ) -> Effect:
        """Call the executor at most once, ever, if the item is approved and `authorise` returns True.

        The effect is stored as `unknown` before the call, and stays so if the executor raises or dies.
        """
        _check_name(actor, "The actor")
        if not callable(executor) or any(test(executor) for test in _DEFERRING):
            raise InputError(f"Nothing was executed. {_PLAIN}")
        review = self.get(review_id)
        if authorise(actor, review) is not True:
            return Effect(review=review.id, status="unauthorised", actor=actor)
        started = Effect(review=review.id, status="unknown", actor=actor, started_at=now())
        with self._database.durably(), self._locked() as connection:
            review = _get(connection, review.id)
            if review.effect:
                return review.effect
            if review.status != "approved":
                return Effect(review=review.id, status=review.status, actor=actor)
            _update(connection, review.id, effect=to_json(started))
        output = executor(review)
        if inspect.isawaitable(output) or inspect.isgenerator(output):
            raise InputError(
                f"The executor returned with its work undone, so the effect is unknown. {_PLAIN}"
            )
        done = to_json(
            structs.replace(started, status="executed", finished_at=now(), output=_storable(output))
        )
        with self._database.write() as connection:
            _update(connection, review.id, effect=done)
        return msgspec.json.decode(done, type=Effect)

    @contextmanager
    def _locked(self) -> Iterator[sa.Connection]:
        """A transaction that holds the queue's lock. Overdue items are expired first."""
        with self._database.exclusive(_QUEUE_LOCK) as connection:
            overdue = sa.select(reviews).where(
                reviews.c.status.in_(("pending", "approved")),
                reviews.c.effect.is_(None),
                reviews.c.expires_at <= now(),
            )
            expired = [_review(row) for row in connection.execute(overdue)]
            for review in expired:
                _close(connection, review, "expired", review.resolution)
            if not expired:
                yield connection
                return
        self._database.purge_wal()
        with self._database.exclusive(_QUEUE_LOCK) as connection:
            yield connection


def _check_name(name: str, what: str) -> None:
    check_text(name, what)
    check_label(name, what)


def _storable(output: object) -> object:
    """The output as JSON values, or else as text: the effect has happened, so it must be recorded."""
    try:
        return msgspec.json.decode(msgspec.json.encode(output, enc_hook=repr))
    except (TypeError, ValueError, OverflowError, RecursionError, msgspec.MsgspecError):
        return ascii(output)


def _review(row: sa.Row[Any]) -> Review:
    texts = {"case": row.item, "input": row.input, "resolution": row.resolution, "effect": row.effect}
    fields = {name: text and msgspec.json.decode(text) for name, text in texts.items()}
    columns = {name: getattr(row, name) for name in ("id", "status", "created_at", "expires_at")}
    return msgspec.convert(columns | fields, Review)


def _get(connection: sa.Connection, typed: str) -> Review:
    name = find_id(connection, reviews.c.id, typed, "review item", "`review list` shows them.")
    return _review(connection.execute(sa.select(reviews).where(reviews.c.id == name)).one())


def _update(connection: sa.Connection, review_id: str, **values: str | None) -> None:
    connection.execute(reviews.update().where(reviews.c.id == review_id).values(values))


def _close(connection: sa.Connection, review: Review, status: Status, resolution: Resolution | None) -> None:
    """Set the status, erase the input and log the outcome, all or none."""
    _update(connection, review.id, status=status, input=None, resolution=to_json(resolution))
    note = resolution.note if resolution and status != "expired" else None
    shared = {"recorded_at": now(), "origin": "review", "outcome": status, "question": "", "note": note}
    for decision in review.case.decisions:
        connection.execute(outcomes.insert(), shared | {"decision": decision})
