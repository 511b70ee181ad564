"""Carrying out one attempt at a run: asking, saving in batches, and stopping when a provider is down."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass
from itertools import chain

from msgspec import Struct, structs

from synapse_decisions.core.answers import Decision, Usage
from synapse_decisions.core.errors import InputError, StoreError
from synapse_decisions.core.ledger import Ledger, Spend
from synapse_decisions.core.messages import STORED, Message
from synapse_decisions.core.request import Request
from synapse_decisions.port.api import DecisionPort
from synapse_decisions.runs import preview
from synapse_decisions.runs.engines import Engine
from synapse_decisions.runs.outage import PROVIDER_ERRORS, OutageDetector
from synapse_decisions.runs.rows import status_of
from synapse_decisions.runs.run import Run
from synapse_decisions.runs.setup import Pace, RunOptions, Setup
from synapse_decisions.runs.source import Input
from synapse_decisions.runs.tasks import Task, merged
from synapse_decisions.store.api import Store
from synapse_decisions.store.cache import StoreCache
from synapse_decisions.store.entries import LogContext
from synapse_decisions.store.run_records import StoredRow
from synapse_decisions.store.runs import Attempt

BATCH_ROWS, BATCH_S = 1000, 0.25
MIN_PACE_ROWS = 20
_WORTH_RETRYING = PROVIDER_ERRORS | {"budget_exhausted"}


class Progress(Struct, frozen=True):
    run: str
    rows: int
    fraction: float | None
    """None where the input's length is not known."""


def log_context(options: RunOptions) -> LogContext:
    return LogContext(
        origin=options.origin or "map",
        execution=options.execution,
        parent=options.parent,
        rationale=options.rationale,
    )


def ledger_for(options: RunOptions, attempt: Attempt | None = None) -> Ledger:
    """A run's ledger. It saves each reservation before the call starts, so that a kill cannot lose count."""

    def free_if_unknown(usage: Usage) -> Usage:
        # The default dollar ceiling admits a call of unknown cost, and counts the part that is known.
        return (
            structs.replace(usage, cost_usd=usage.cost_usd or usage.known_usd or 0)
            if options.max_usd is None
            else usage
        )

    max_calls, max_usd = options.ceilings
    ledger = Ledger(
        max_calls=max_calls,
        max_usd=max_usd,
        price=free_if_unknown,
        storage=attempt.saving if attempt else nullcontext,
        code="run_ceiling",
    )
    ledger.spent = attempt.spent if attempt else Spend()
    return ledger


@dataclass(frozen=True, slots=True)
class Prepared:
    """A run whose input, questions, policy and consent have been checked. Nothing is stored yet."""

    port: DecisionPort
    store: Store
    run_id: str
    resumed: bool
    setup: Setup
    source: Input
    tasks: Iterator[Task]
    warnings: list[Message]

    def estimate(self) -> preview.Estimate:
        """What it would take. This uses up the records, so prepare again to start."""
        return preview.estimate(self.port, self.store, self.tasks, self.setup.input_hash, self.setup.options)

    def start(self, engine: Engine | None = None) -> "Runner":
        """Store the run. Its runner's `execute` does the work."""
        if engine:
            engine.check(self.port, self.store)
        tables = self.store.run_tables
        attempt = (tables.take_over if self.resumed else tables.create)(self.run_id, self.setup)
        return Runner(self, attempt, engine)


class Runner:
    """A run that has been checked and stored, and has its `id`. `execute` may be called on any thread."""

    def __init__(self, prepared: Prepared, attempt: Attempt, engine: Engine | None) -> None:
        port, store, options = prepared.port, prepared.store, prepared.setup.options
        self.id = attempt.run.id
        self.is_kept = not store.database.sqlite or store.database.path is not None
        """False in a store in memory, where it cannot be resumed."""
        self._port, self._store, self._attempt, self._engine = port, store, attempt, engine
        self._options, self._source, self._tasks = options, prepared.source, prepared.tasks
        self._log_context = log_context(options)
        self._cache = StoreCache(
            store.database,
            store.key,
            buffered=not port.hosted,
            refresh=bool(options.no_cache),
            writer=f"{self.id}/{attempt.run.attempt}",
        )
        self._asked: deque[Task] = deque()
        self._batch: list[StoredRow] = []
        self._outage = OutageDetector()
        self._pace = _PaceMeter()
        self._stopping = threading.Event()
        self._on_progress: Callable[[Progress], None] | None = None
        self.on_row: Callable[[StoredRow], object] | None = None
        """Called with each row as it is decided, with the quotes and plain hash that are never stored."""
        self._done = self._line = 0
        self._started = self._saved = 0.0

    def stop(self) -> None:
        """Have `execute` return after the next row, leaving the run ready to resume. It is thread-safe."""
        self._stopping.set()

    def execute(self, on_progress: Callable[[Progress], None] | None = None) -> Run:
        if self._started:
            raise InputError(f"This attempt has been made. Resume the run {self.id} for another.")
        self._on_progress = on_progress
        self._started = self._saved = time.monotonic()
        try:
            if problem := self._ask():
                self._skip(problem)
        except BaseException:
            with suppress(StoreError):
                self._save()
                self._cache.flush()
            raise
        self._save()
        self._cache.flush()
        if not self._stopping.is_set():
            self._source.check_unchanged()
            self._attempt.finish(
                time.monotonic() - self._started, None if self._engine else self._pace.result()
            )
        return Run(self._store, self._store.run_tables.get(self.id))

    def _ask(self) -> str | None:
        """Returns the provider error that ended the asking, if one did."""
        engine = self._engine or Engine()
        ledger = None if engine.keeps_ledger else ledger_for(self._options, self._attempt)
        port = self._port.using(cache=self._cache, ledger=ledger)
        results = engine.decide_each(port, self._requests(), self._cache)
        with closing(results):
            for result in results:
                task = self._asked.popleft()
                if isinstance(result, InputError):
                    self._add(structs.replace(task.row, error=result.worded(STORED)))
                    continue
                self._pace.add(result, in_flight=len(self._asked))
                self._add(self._decided(task, result), decision=result)
                if (problem := self._outage.add(result, task.tried)) or self._stopping.is_set():
                    return problem
        return None

    def _requests(self) -> Iterator[Request]:
        for task in self._tasks:
            if self._stopping.is_set():
                return
            if task.request is None:
                self._add(task.row, stored=task.stored)
            elif self._outage.is_hopeless(task.tried):
                self._add(_skipped(task, "It failed before."), stored=task.stored)
            else:
                self._asked.append(task)
                yield task.request

    def _decided(self, task: Task, decision: Decision) -> StoredRow:
        settled = not any(answer.reason in _WORTH_RETRYING for answer in decision.answers.values())
        decision = self._store.key.seal(decision) if task.earlier is None else merged(task.earlier, decision)
        return structs.replace(task.row, status=status_of(decision), settled=settled, decision=decision)

    def _skip(self, problem: str) -> None:
        for task in chain(self._asked, self._tasks):
            self._add(task.row if task.request is None else _skipped(task, problem), stored=task.stored)

    def _add(self, row: StoredRow, *, stored: bool = False, decision: Decision | None = None) -> None:
        if self.on_row:
            self.on_row(structs.replace(row, decision=decision))
        if not stored:
            self._batch.append(row)
        self._done, self._line = self._done + 1, max(self._line, row.line)
        if len(self._batch) >= BATCH_ROWS or time.monotonic() > self._saved + BATCH_S:
            self._save()

    def _save(self) -> None:
        batch, self._batch = self._batch, []  # Clear it first, so that Ctrl-C cannot save it twice.
        if batch:
            self._attempt.save_rows(batch, self._log_context, time.monotonic() - self._started)
        self._saved = time.monotonic()
        if self._on_progress:
            line = min(self._line, self._asked[0].row.line) if self._asked else self._line
            lines = self._source.lines
            self._on_progress(Progress(self.id, self._done, min(1.0, line / lines) if lines else None))


def _skipped(task: Task, problem: str) -> StoredRow:
    error = f"Not asked, since the provider kept failing. Resume once it is fixed. {problem}"
    return structs.replace(task.row, status="skipped", settled=False, error=error)


class _PaceMeter:
    """Measures the pace from the first answer on, so that downloading and loading do not count."""

    def __init__(self) -> None:
        self._first = self._last = 0.0
        self._rows = self._others = self._tokens = self._early = 0

    def add(self, decision: Decision, *, in_flight: int) -> None:
        self._last = time.monotonic()
        # Rows of several calls advance side by side, so those in flight at the first answer are nearly done.
        has_head_start = self._early > 0 and decision.usage.calls > 1
        self._early -= 1
        if not self._first:
            self._first, self._early = self._last, in_flight
        elif has_head_start or any(
            answer.cached or not answer.judged for answer in decision.answers.values()
        ):
            self._others += 1
        else:
            self._rows, self._tokens = self._rows + 1, self._tokens + decision.usage.input_tokens

    def result(self) -> Pace | None:
        if self._rows < max(MIN_PACE_ROWS, self._others):
            return None
        return Pace(self._rows, self._tokens, self._last - self._first)
