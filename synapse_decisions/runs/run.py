"""Reading a stored run. Nothing here calls a provider."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Literal, get_args

import msgspec
from msgspec import Struct

from synapse_decisions.core.answers import Usage
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.ledger import Spend
from synapse_decisions.core.verdicts import VERDICTS, Judge, Policy, Verdict
from synapse_decisions.runs.export import Export, check_output, write_export
from synapse_decisions.runs.job import Job
from synapse_decisions.runs.rows import Row, judged_row
from synapse_decisions.runs.setup import Setup
from synapse_decisions.store.api import Store
from synapse_decisions.store.runs import State, Status, StoredRow, StoredRun

STATUSES: tuple[Status, ...] = get_args(Status)
MOST_PROBLEMS = 5


class Problem(Struct, frozen=True):
    """Why some rows could not be judged."""

    detail: str
    rows: int
    first_line: int


class Summary(Struct, frozen=True, kw_only=True):
    schema: Literal["synapse.run-summary/1"] = "synapse.run-summary/1"
    run: str
    state: State
    provider: str
    input_hash: str
    fields: tuple[str, ...]
    rows: int
    verdicts: dict[Verdict, int]
    statuses: dict[Status, int]
    unjudged: int
    """Rows that are errors, were skipped, or have an answer that failed rather than doubted."""
    problems: tuple[Problem, ...]
    cache_hits: int
    """Counted by answer."""
    carried: int
    """Rows taken over from another run."""
    calls: int
    cost_usd: float | None
    """For a hosted run, all that counts against its ceiling, so failed and interrupted calls too."""
    seconds: float
    export: Export | None = None


class Run:
    """One run, under one policy."""

    def __init__(self, store: Store, stored: StoredRun, policy: Policy | None = None) -> None:
        self._store, self._stored = store, stored
        self.id, self.created_at, self.state = stored.id, stored.created_at, stored.state
        self.setup = msgspec.json.decode(stored.setup, type=Setup)
        self.job = Job.restored(self.setup.job)
        """Without its context, which is not stored."""
        self.path = Path(os.fsdecode(self.setup.path)) if self.setup.path else None
        self.questions = self.job.asked
        self.policy = Policy(questions=self.setup.rules)
        self._judge = Judge.of(self.questions, policy, self.policy)

    def __repr__(self) -> str:
        return f"<Run {self.id}, {self.state}>"

    def under(self, policy: Policy | None) -> "Run":
        """The same answers, with verdicts from this policy wherever it states something."""
        return Run(self._store, self._stored, policy)

    def count(self) -> int:
        return self._store.run_tables.count(self.id)

    def judged(self, stored: StoredRow) -> Row:
        return judged_row(stored, self.id, self.questions, self._judge)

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
        rows = map(self.judged, self._store.run_tables.rows(self.id, start=start, statuses=statuses))
        verdicts = _chosen(verdict, VERDICTS, "verdict") or VERDICTS
        if min(offset, limit or 0) < 0:
            raise InputError("The offset and the limit must be 0 or more.")
        matching = (row for row in rows if row.verdict in verdicts)
        return islice(matching, offset, None if limit is None else offset + limit)

    def summary(self, output: str | os.PathLike[str] | None = None) -> Summary:
        """The tallies. With an `output`, every row is exported in the same pass."""
        tally = _Tally()
        rows = (tally.add(self.judged(row), row.carried) for row in self._store.run_tables.rows(self.id))
        export = None if output is None else self._export(output, rows)
        for _ in rows:
            pass
        usage, spent = tally.usage, msgspec.json.decode(self._stored.spent, type=Spend)
        return Summary(
            run=self.id,
            state=self.state,
            provider=self.setup.provider,
            input_hash=self.setup.input_hash,
            fields=self.job.fields,
            rows=tally.statuses.total(),
            verdicts={verdict: tally.verdicts[verdict] for verdict in VERDICTS},
            statuses={status: tally.statuses[status] for status in STATUSES},
            unjudged=tally.unjudged,
            problems=tuple(
                Problem(d, n, tally.lines[d]) for d, n in tally.problems.most_common(MOST_PROBLEMS)
            ),
            cache_hits=tally.cache_hits,
            carried=tally.carried,
            calls=max(usage.calls, spent.calls),
            cost_usd=None if usage.cost_usd is None else round(max(usage.cost_usd, spent.usd), 10),
            seconds=round(self._stored.seconds, 3),
            export=export,
        )

    def export(
        self,
        output: str | os.PathLike[str],
        *,
        status: str | Sequence[str] = (),
        verdict: str | Sequence[str] = (),
    ) -> Export:
        """Write the matching rows as `.jsonl` or `.csv`, whole or not at all."""
        return self._export(output, self.rows(status=status, verdict=verdict))

    def _export(self, output: str | os.PathLike[str], rows: Iterator[Row]) -> Export:
        if self.state != "finished":
            raise InputError(
                f"The run {self.id} is unfinished, so rows would be missing. Use: map --resume {self.id}"
            )
        check_output(Path(output), self.path, self._store.database.path)
        return write_export(Path(output), rows, self.questions)


class _Tally:
    def __init__(self) -> None:
        self.verdicts, self.statuses, self.problems = Counter[str](), Counter[str](), Counter[str]()
        self.lines: dict[str, int] = {}
        self.usage = Usage()
        self.unjudged = self.cache_hits = self.carried = 0

    def add(self, row: Row, carried: bool) -> Row:
        self.verdicts[row.verdict] += 1
        self.statuses[row.status] += 1
        if carried:
            self.carried += 1
        else:
            self.usage += row.decision.usage
            self.cache_hits += sum(answer.cached for answer in row.answers.values())
        if row.status != "answered" and not row.decision.judged:
            self.unjudged += 1
            failed = next(answer for answer in row.answers.values() if not answer.judged)
            # Such details hold each row's own size, and would never add up.
            too_long = failed.reason == "input_too_long"
            detail = (
                "The text is too long. Nothing was cut: try --long."
                if too_long
                else failed.detail or str(failed.reason)
            )
            if detail in self.lines or len(self.lines) < 1000:
                self.lines.setdefault(detail, row.line)
                self.problems[detail] += 1
        return row


def _chosen(given: str | Sequence[str], known: Sequence[str], what: str) -> list[str]:
    names = {name.lower() for name in ([given] if isinstance(given, str) else given)}
    if not names <= set(map(str.lower, known)):
        raise InputError(f"A {what} is one of: {', '.join(known)}.")
    return [name for name in known if name.lower() in names]
