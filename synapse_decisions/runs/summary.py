"""The tallies of a run."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, get_args

import msgspec
from msgspec import Struct

from synapse_decisions.core.answers import Usage, key_of
from synapse_decisions.core.ledger import Spend
from synapse_decisions.core.policy import VERDICTS, Verdict
from synapse_decisions.runs.export import Export
from synapse_decisions.runs.rows import Row
from synapse_decisions.runs.setup import Setup
from synapse_decisions.store.run_records import State, Status, StoredRun

STATUSES: tuple[Status, ...] = get_args(Status)
MOST_PROBLEMS = 5
TOO_LONG = "The text is too long to be read whole. Nothing was cut."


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
    answers: dict[str, dict[str, int]]
    """For each question, how often each answer was accepted, commonest first."""
    unjudged: int
    """Rows that are errors, were skipped, or have an answer that could not be judged."""
    problems: tuple[Problem, ...]
    cache_hits: int
    """How many answers, not rows, came from the cache."""
    carried: int
    """Rows taken over from another run."""
    calls: int
    cost_usd: float | None
    """For a hosted run, all that counts against its ceiling, including failed and interrupted calls."""
    seconds: float
    export: Export | None = None


class Tally:
    def __init__(self, questions: Iterable[str]) -> None:
        self.answers = {name: Counter[str]() for name in questions}
        self.verdicts, self.statuses, self.problems = Counter[str](), Counter[str](), Counter[str]()
        self.lines: dict[str, int] = {}
        self.usage = Usage()
        self.unjudged = self.cache_hits = self.carried = 0

    def add(self, row: Row, carried: bool) -> Row:
        self.verdicts[row.verdict] += 1
        self.statuses[row.status] += 1
        for name, answer in row.answers.items():
            if (key := key_of(answer)) is not None:
                self.answers[name][key] += 1
            self.cache_hits += answer.cached and not carried
        if carried:
            self.carried += 1
        else:
            self.usage += row.decision.usage
        if row.status != "answered" and not row.decision.judged:
            self.unjudged += 1
            failed = next(answer for answer in row.answers.values() if not answer.judged)
            # Such a detail names the row's own size, so rows would never be grouped under it.
            too_long = failed.reason == "input_too_long"
            detail = TOO_LONG if too_long else failed.detail or str(failed.reason)
            if detail in self.lines or len(self.lines) < 1000:
                self.lines.setdefault(detail, row.line)
                self.problems[detail] += 1
        return row

    def summary(self, stored: StoredRun, setup: Setup, fields: tuple[str, ...]) -> Summary:
        usage, spent = self.usage, msgspec.json.decode(stored.spent, type=Spend)
        return Summary(
            run=stored.id,
            state=stored.state,
            provider=setup.provider,
            input_hash=setup.input_hash,
            fields=fields,
            rows=self.statuses.total(),
            verdicts={verdict: self.verdicts[verdict] for verdict in VERDICTS},
            statuses={status: self.statuses[status] for status in STATUSES},
            answers={name: dict(counts.most_common()) for name, counts in self.answers.items()},
            unjudged=self.unjudged,
            problems=tuple(Problem(d, n, self.lines[d]) for d, n in self.problems.most_common(MOST_PROBLEMS)),
            cache_hits=self.cache_hits,
            carried=self.carried,
            calls=max(usage.calls, spent.calls),
            cost_usd=None if usage.cost_usd is None else round(max(usage.cost_usd, spent.usd), 10),
            seconds=round(stored.seconds, 3),
        )
