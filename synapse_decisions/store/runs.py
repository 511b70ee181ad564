"""Stored runs and their rows. A row points at its decision in the log, which outlives it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import msgspec
import sqlalchemy as sa
from msgspec import Struct, structs

from synapse_decisions.core.answers import Decision
from synapse_decisions.core.errors import StoreError
from synapse_decisions.core.ledger import Ledger, Spend
from synapse_decisions.core.values import to_json
from synapse_decisions.store.database import Database, insert_many, now
from synapse_decisions.store.entries import LogContext
from synapse_decisions.store.history import decode_decision, find_id
from synapse_decisions.store.log import append_decisions
from synapse_decisions.store.run_records import Status, StoredRow, StoredRun
from synapse_decisions.store.schema import decisions, run_rows, runs

FIRST_PAGE_ROWS, PAGE_ROWS = 50, 1000


class _Kept(Struct, frozen=True):
    text: Any
    decision: Decision | None


class RunTables:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, run_id: str, setup: object) -> "Attempt":
        run = StoredRun(run_id, now(), 1, "unfinished", 0, to_json(Spend()), to_json(setup), None)
        with self._database.write() as connection:
            connection.execute(runs.insert(), structs.asdict(run))
        return Attempt(self._database, run)

    def take_over(self, run_id: str, setup: object) -> "Attempt":
        """Begin another attempt. One that is still running fails at its next write."""
        update = runs.update().where(runs.c.id == run_id).returning(*runs.c)
        update = update.values(
            attempt=runs.c.attempt + 1, state="unfinished", setup=to_json(setup), summary=None
        )
        with self._database.write() as connection:
            if (row := connection.execute(update).first()) is None:
                raise StoreError(f"The run {run_id} was deleted. Start a new one.")
        return Attempt(self._database, StoredRun(*row))

    def get(self, run_id: str) -> StoredRun:
        with self._database.read() as connection:
            found = find_id(connection, runs.c.id, run_id, "run", "`synapse-decisions results` lists them.")
            return StoredRun(*connection.execute(runs.select().where(runs.c.id == found)).one())

    def latest(self, limit: int | None) -> list[StoredRun]:
        with self._database.read() as connection:
            query = runs.select().order_by(runs.c.created_at.desc()).limit(limit)
            return [StoredRun(*row) for row in connection.execute(query)]

    def keep_summary(self, run: StoredRun, summary: object) -> None:
        """Nothing is kept if the run has been resumed since it was read."""
        with self._database.write() as connection:
            unchanged = (runs.c.id == run.id, runs.c.attempt == run.attempt)
            connection.execute(runs.update().where(*unchanged).values(summary=to_json(summary)))

    def delete(self, run_id: str) -> None:
        with self._database.write() as connection:
            connection.execute(runs.delete().where(runs.c.id == run_id))
            connection.execute(run_rows.delete().where(run_rows.c.run == run_id))
        self._database.purge_wal()

    def count(self, run_id: str) -> int:
        with self._database.read() as connection:
            return connection.execute(sa.select(sa.func.count()).where(run_rows.c.run == run_id)).scalar_one()

    def rows(
        self, run_id: str, *, start: int = 0, statuses: Sequence[Status] = (), skip: int = 0
    ) -> Iterator[StoredRow]:
        """The rows in input order, after `skip` matches. They are read in pages, with no lock between."""
        row = run_rows.c
        logged = sa.select(decisions.c.decision).where(decisions.c.id == row.decision).scalar_subquery()
        columns = row["position", "line", "record_id", "fingerprint", "status", "settled", "carried"]
        query = sa.select(*columns, logged, row.error, row.kept).where(row.run == run_id)
        query = query.where(row.status.in_(statuses)) if statuses else query
        size = FIRST_PAGE_ROWS
        while True:
            with self._database.read() as connection:
                later = query.where(row.position >= start).order_by(row.position)
                page = connection.execute(later.offset(skip).limit(size)).all()
            yield from map(_decoded, page)
            if len(page) < size:
                return
            start, skip, size = page[-1][0] + 1, 0, PAGE_ROWS


def _decoded(row: Sequence[Any]) -> StoredRow:
    index, line, record_id, fingerprint, status, settled, carried, logged, error, kept = row
    kept = msgspec.json.decode(kept, type=_Kept) if kept else _Kept(None, logged and decode_decision(logged))
    record_id = msgspec.json.decode(record_id)
    return StoredRow(
        index, line, record_id, fingerprint, status, settled, carried, kept.decision, error, kept.text
    )


def new_run_id() -> str:
    return os.urandom(6).hex()


class Attempt:
    """The right to write to a run, which lasts until another attempt begins."""

    def __init__(self, database: Database, run: StoredRun) -> None:
        self._database, self.run = database, run
        self._upsert = database.upsert(run_rows)
        self._update = runs.update().where(runs.c.id == run.id, runs.c.attempt == run.attempt)

    @property
    def spent(self) -> Spend:
        """What the earlier attempts spent."""
        return msgspec.json.decode(self.run.spent, type=Spend)

    @contextmanager
    def _write(self, **changes: object) -> Iterator[sa.Connection]:
        with self._database.write() as connection:
            if not connection.execute(self._update, changes).rowcount:
                raise StoreError(
                    f"The run {self.run.id} was resumed or deleted elsewhere, so this attempt stops."
                )
            yield connection

    @contextmanager
    def saving(self, ledger: Ledger) -> Iterator[None]:
        """The storage of the run's ledger."""
        before = ledger.spent
        yield
        if ledger.spent != before:
            with self._write(spent=to_json(ledger.spent)):
                pass

    def save_rows(self, rows: Sequence[StoredRow], log_context: LogContext, seconds: float) -> None:
        """Save the rows and their log entries in one transaction. The decisions must be sealed."""
        values = [
            {
                "run": self.run.id,
                "position": row.index,
                "line": row.line,
                "record_id": to_json(row.record_id),
                "fingerprint": row.fingerprint,
                "status": row.status,
                "settled": row.settled,
                "carried": row.carried,
                "decision": None if row.decision is None else row.decision.id,
                "error": row.error,
                "kept": None if row.text is None else to_json(_Kept(row.text, row.decision)),
            }
            for row in rows
        ]
        made = [row.decision for row in rows if row.decision is not None and not row.carried]
        with self._write(seconds=self.run.seconds + seconds) as connection:
            append_decisions(connection, made, log_context)
            insert_many(connection, self._upsert, values)

    def finish(self, seconds: float, pace: object) -> None:
        with self._write(state="finished", seconds=self.run.seconds + seconds, pace=pace and to_json(pace)):
            pass
