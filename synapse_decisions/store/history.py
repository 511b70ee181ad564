"""The read-only view of the log."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

import msgspec
import sqlalchemy as sa
from msgspec import Struct

from synapse_decisions.core.answers import Decision
from synapse_decisions.core.errors import InputError
from synapse_decisions.store.database import Database
from synapse_decisions.store.entries import Entry, Outcome, check_label
from synapse_decisions.store.schema import decisions, outcomes

T = TypeVar("T")
NO_OUTCOME = "none"
MAX_PAGE = 10_000
MAX_FORK_DEPTH = 32
decode_decision = msgspec.json.Decoder(Decision).decode


class Branch(Struct, frozen=True):
    """The decisions of one execution, in order, and the executions that were forked from it."""

    execution: str | None
    entries: tuple[Entry, ...]
    forks: tuple["Branch", ...] = ()
    more: bool = False
    """Whether the limit left out some of its decisions or forks."""


class Explanation(Struct, frozen=True):
    entry: Entry
    later: Branch


def find_id(
    connection: sa.Connection, column: sa.Column[str], typed: str, what: str, hint: str = "", code: str = ""
) -> str:
    """The one hexadecimal id that starts with what was typed."""
    check_label(typed, f"The {what}'s id")
    start = typed.strip().lower()
    query = sa.select(column).where(column >= start, column < start + "g").order_by(column).limit(2)
    found = [found for found in connection.scalars(query) if found.startswith(start)]
    if not found:
        raise InputError(f"There is no {what} {typed!r}. {hint}".rstrip(), code)
    if len(found) > 1 and found[0] != start:
        raise InputError(f"More than one {what} starts with {typed!r}. Give more of the id.")
    return found[0]


class History:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, decision_id: str) -> Entry:
        """One entry, by its id or the start of it."""
        with self._database.read() as connection:
            found = find_id(connection, decisions.c.id, decision_id, "recorded decision", code="not_recorded")
        return self._select([decisions.c.id == found], 1)[0]

    def find(
        self,
        *,
        execution: str | None = None,
        origin: str | None = None,
        outcome: str | None = None,
        after: int = 0,
        limit: int = 100,
    ) -> list[Entry]:
        """Entries in the order recorded. To page, pass the last one's `seq` as `after`.

        `outcome` matches the latest word on a decision or on one of its answers; `"none"` means no word.
        """
        conditions = [decisions.c.seq > after]
        for column, value in ((decisions.c.execution, execution), (decisions.c.origin, origin)):
            check_label(value, f"The {column.name}")
            conditions += [] if value is None else [column == value]
        check_label(outcome, "The outcome")
        if outcome is not None and (outcome := outcome.strip().lower()) == NO_OUTCOME:
            conditions.append(~sa.exists().where(outcomes.c.decision == decisions.c.id))
        elif outcome is not None:
            latest = sa.select(sa.func.max(outcomes.c.seq)).group_by(outcomes.c.decision, outcomes.c.question)
            matching = sa.select(outcomes.c.decision).where(outcomes.c.outcome == outcome)
            conditions.append(decisions.c.id.in_(matching.where(outcomes.c.seq.in_(latest.correlate(None)))))
        return self._select(conditions, _page(limit))

    def explain(self, decision_id: str, *, limit: int = 20) -> Explanation:
        """A decision, and what came after it in its execution and in forks, `limit` for each."""
        entry = self.get(decision_id)
        if entry.execution is None:
            return Explanation(entry, Branch(None, ()))
        return Explanation(
            entry, self._branch(entry.execution, entry.seq, _page(limit), {entry.execution}, 0)
        )

    def _branch(self, execution: str, after: int, limit: int, seen: set[str], depth: int) -> Branch:
        later = decisions.c.seq > after
        entries = self._select([later, decisions.c.execution == execution], limit + 1)
        first = sa.func.min(decisions.c.seq)
        forked = [later, decisions.c.parent == execution]
        with self._database.read() as connection:
            query = sa.select(decisions.c.execution, first).where(*forked).group_by(decisions.c.execution)
            starts = connection.execute(query.order_by(first).limit(limit + 1)).all()
        forks, more = [], len(entries) > limit or len(starts) > limit
        for name, start in starts[:limit]:
            if name is None:
                unnamed = self._select([*forked, decisions.c.execution.is_(None)], limit + 1)
                forks.append(Branch(None, tuple(unnamed[:limit]), more=len(unnamed) > limit))
            elif depth >= MAX_FORK_DEPTH:
                more = True
            elif name not in seen:
                seen.add(name)
                forks.append(self._branch(name, start - 1, limit, seen, depth + 1))
        return Branch(execution, tuple(entries[:limit]), tuple(forks), more)

    def _select(self, conditions: Sequence[sa.ColumnElement[bool]], limit: int) -> list[Entry]:
        query = sa.select(decisions).where(*conditions).order_by(decisions.c.seq).limit(limit)
        found: dict[str, list[Outcome]] = defaultdict(list)
        with self._database.read() as connection:
            rows = connection.execute(query).mappings().all()
            ids = [row["id"] for row in rows]
            query = sa.select(outcomes).where(outcomes.c.decision.in_(ids)).order_by(outcomes.c.seq)
            for row in connection.execute(query).mappings():
                found[row["decision"]].append(_record(Outcome, row, question=row["question"] or None))
        return [
            _record(Entry, r, decision=decode_decision(r["decision"]), outcomes=found[r["id"]]) for r in rows
        ]


def _record(kind: type[T], row: sa.RowMapping, **changes: object) -> T:
    return msgspec.convert({str(name): value for name, value in row.items()} | changes, kind)


def _page(limit: int) -> int:
    if not 1 <= limit <= MAX_PAGE:
        raise InputError(f"The limit must be from 1 to {MAX_PAGE:,}. Page through the rest.")
    return limit
