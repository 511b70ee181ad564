"""Runs for the features that compose their own requests: `eval`, `calibrate`, `collect` and `verify`."""

import dataclasses
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TypeAlias

from msgspec import structs

from synapse_decisions.core.closing import Closing
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.hashing import digest
from synapse_decisions.core.ledger import Spend
from synapse_decisions.core.request import Request
from synapse_decisions.port.api import DecisionPort
from synapse_decisions.runs.api import Runs
from synapse_decisions.runs.engines import Engine
from synapse_decisions.runs.rows import Row
from synapse_decisions.runs.run import Run
from synapse_decisions.runs.runner import Prepared, Progress, Runner, ledger_for
from synapse_decisions.runs.setup import RunOptions
from synapse_decisions.runs.source import Place, RequestInput
from synapse_decisions.store.api import Store
from synapse_decisions.store.run_records import StoredRow

Watch: TypeAlias = Callable[[Runner], AbstractContextManager[Callable[[Progress], None] | None]]
"""Entered around each run. It may give a function that is told of progress."""


class RunLayer(Closing):
    """The runs of one command. Each has the cache and the stop rule, and one pair of ceilings covers all."""

    def __init__(
        self,
        options: RunOptions | None = None,
        *,
        origin: str,
        resume: str | None = None,
        store: Store | None = None,
        watch: Watch = lambda runner: nullcontext(),
    ) -> None:
        """It closes the `store`. The default is the owner's, or one in memory if the home is read-only."""
        self.runs = Runs(store or Store.open_or_in_memory())
        self._options, self._watch = (options or RunOptions()).over(RunOptions(origin=origin)), watch
        self._resumed = None if resume is None else self.runs.get(resume)
        self.is_resuming = self._resumed is not None
        spent = []
        if self._resumed:
            self._options = self._options.over(self._resumed.setup.options)
            # The runs of one command share the execution of its first, unless the caller named one.
            shared = None if options and options.execution else self._options.execution
            runs = [run for run in self.runs.latest(None) if run.setup.options.execution == shared]
            spent = [run.spent for run in runs or [self._resumed]]
        self._ledger = ledger_for(self._options)
        self._ledger.spent = Spend(*map(sum, zip(*map(structs.astuple, spent), strict=True)))

    def prepare(
        self, *work: tuple[DecisionPort, Sequence[Request]], places: Sequence[Place] = ()
    ) -> list[Prepared]:
        """A run for each port and its requests. The run to resume, if there is one, must be among them."""
        prepared = []
        for port, requests in work:
            source = RequestInput(requests, places)
            source.sha256 = digest([one.checked().input_sha256() for one in requests]).encode()
            file_hash, resume = self.runs.store.key.hash(source.sha256).hex(), None
            identity = port.alias, file_hash, port.calibration and port.calibration.sha256
            if self._resumed and _identity(self._resumed) == identity:
                resume, self._resumed = self._resumed.id, None
            prepared.append(self.runs.prepare(port, source, None, self._options, resume=resume, replay=True))
            self._options = self._options.over(RunOptions(execution=prepared[0].run_id))
        if self._resumed:
            raise InputError(
                f"The run {self._resumed.id} had other rows, or another provider or calibration. "
                "Give the same ones, or start anew: the cache spares what is unchanged."
            )
        return prepared

    def execute(
        self,
        prepared: Prepared,
        engine: Engine | None = None,
        on_row: Callable[[Row], object] = lambda row: None,
    ) -> list[Row]:
        """The rows, with their quotes. If `on_row` returns true, the run stops there."""
        if not (engine and engine.keeps_ledger):
            prepared = dataclasses.replace(prepared, port=prepared.port.using(ledger=self._ledger))
        runner, rows = prepared.start(engine), []
        run = self.runs.get(runner.id)

        def take(stored: StoredRow) -> None:
            rows.append(run.judged(stored))
            if on_row(rows[-1]):
                runner.stop()

        runner.on_row = take
        with self._watch(runner) as on_progress:
            runner.execute(on_progress)
        return rows

    def close(self) -> None:
        self.runs.close()


def _identity(run: Run) -> tuple[object, ...]:
    return run.setup.provider, run.setup.file_hash, run.setup.calibration_sha256
