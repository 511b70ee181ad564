"""Reading a stored run. Nothing here calls a provider."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import structs

from synapse_decisions.core.errors import InputError, StoreError
from synapse_decisions.core.ledger import Spend
from synapse_decisions.core.policy import VERDICTS, Policy
from synapse_decisions.core.values import to_json
from synapse_decisions.judging.verdicts import Judge
from synapse_decisions.runs.export import Export, check_output, data_frame, write_export
from synapse_decisions.runs.job import Job
from synapse_decisions.runs.rows import Row, unasked_decision
from synapse_decisions.runs.setup import Setup
from synapse_decisions.runs.summary import STATUSES, Summary, Tally
from synapse_decisions.store.api import Store
from synapse_decisions.store.run_records import StoredRow, StoredRun

MOST_ROWS = 2**62


if TYPE_CHECKING:
    from pandas import DataFrame


class Run:
    """One run, under one policy."""

    def __init__(self, store: Store, stored: StoredRun, policy: Policy | None = None) -> None:
        self._store, self._stored = store, stored
        self.id, self.created_at, self.state = stored.id, stored.created_at, stored.state
        self.attempt = stored.attempt
        self.setup = msgspec.json.decode(stored.setup, type=Setup)
        self.job = Job.restored(self.setup.job)
        """The job lacks its context, which is not stored."""
        self.path = Path(os.fsdecode(self.setup.path)) if self.setup.path else None
        self.questions = self.job.asked
        self.policy = Policy(questions=self.setup.rules)
        self._judge = Judge.of(self.questions, policy, self.policy)

    def __repr__(self) -> str:
        return f"<Run {self.id}, {self.state}>"

    def under(self, policy: Policy | None) -> "Run":
        """The same answers, with verdicts from this policy wherever it states something."""
        return Run(self._store, self._stored, policy)

    @property
    def spent(self) -> Spend:
        return msgspec.json.decode(self._stored.spent, type=Spend)

    def count(self) -> int:
        return self._store.run_tables.count(self.id)

    def describe(self, **more: object) -> dict[str, Any]:
        """Its entry in a list of runs."""
        path = self.setup.path and self.setup.path.decode(errors="replace")
        entry = {"run": self.id, "created_at": self.created_at, "state": self.state}
        return {**entry, "provider": self.setup.provider, **more, "input": path}

    def judged(self, stored: StoredRow) -> Row:
        decision = stored.decision
        if decision is None:
            decision = unasked_decision(stored, self.id, self.questions)
        return Row(
            index=stored.index,
            record_id=stored.record_id,
            status=stored.status,
            line=stored.line,
            verdicts=self._judge.verdicts(decision),
            error=stored.error,
            decision=decision,
            text=stored.text,
        )

    def rows(
        self,
        *,
        status: str | Sequence[str] = (),
        verdict: str | Sequence[str] = (),
        start: int = 0,
        offset: int = 0,
        limit: int | None = None,
    ) -> Iterator[Row]:
        """The matching rows in input order. `start` is an index, and `offset` counts matching rows."""
        statuses = [s for s in STATUSES if s in _chosen(status, STATUSES, "status")]
        verdicts = _chosen(verdict, VERDICTS, "verdict")
        if min(offset, limit or 0) < 0:
            raise InputError("The offset and the limit must be 0 or more.")
        # The store can skip rows itself, but not under a verdict filter, since it holds no verdicts.
        skip = 0 if verdicts else min(offset, MOST_ROWS)
        stored = self._store.run_tables.rows(self.id, start=start, statuses=statuses, skip=skip)
        matching = (row for row in map(self.judged, stored) if not verdicts or row.verdict in verdicts)
        return islice(islice(matching, min(offset, MOST_ROWS) - skip, None), limit and min(limit, MOST_ROWS))

    def summary(
        self, output: str | os.PathLike[str] | None = None, *, on_row: Callable[[Row], object] | None = None
    ) -> Summary:
        """The tallies. In the same pass, every row is exported to any `output`, or else given to `on_row`."""
        is_own = self._judge.rules == Judge.of(self.questions, self.policy).rules
        if is_own and self._stored.summary and output is None and on_row is None:
            return msgspec.json.decode(self._stored.summary, type=Summary)
        tally = Tally(self.questions)
        rows = (tally.add(self.judged(row), row.carried) for row in self._store.run_tables.rows(self.id))
        export = None if output is None else self._export(output, rows)
        for row in rows:
            if on_row:
                on_row(row)
        summary = tally.summary(self._stored, self.setup, self.job.fields)
        if is_own and self.state == "finished" and not self._stored.summary:
            with suppress(StoreError):  # The store may be read-only, and this only saves time.
                self._store.run_tables.keep_summary(self._stored, summary)
                self._stored = structs.replace(self._stored, summary=to_json(summary))
        return structs.replace(summary, export=export)

    def export(
        self,
        output: str | os.PathLike[str],
        *,
        status: str | Sequence[str] = (),
        verdict: str | Sequence[str] = (),
    ) -> Export:
        """Write the matching rows as `.jsonl` or `.csv`, whole or not at all."""
        return self._export(output, self.rows(status=status, verdict=verdict))

    def to_pandas(self) -> "DataFrame":
        """The columns of a CSV export, by `index`. A relation also has its `sentences`."""
        self.require_finished("rows would be missing")
        return data_frame(self.rows(), self.questions)

    def require_finished(self, or_else: str) -> None:
        if self.state != "finished":
            raise InputError(f"The run {self.id} is unfinished, so {or_else}.", "run_unfinished", run=self.id)

    def _export(self, output: str | os.PathLike[str], rows: Iterator[Row]) -> Export:
        self.require_finished("rows would be missing")
        check_output(Path(output), self.path, self._store.database.path)
        return write_export(Path(output), rows, self.questions)


def _chosen(given: str | Sequence[str], known: Sequence[str], what: str) -> list[str]:
    names = {name.lower() for name in ([given] if isinstance(given, str) else given)}
    if not names <= set(map(str.lower, known)):
        raise InputError(f"A {what} is one of: {', '.join(known)}.")
    return [name for name in known if name.lower() in names]
