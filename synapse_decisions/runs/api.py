"""`Runs`: starting, resuming and finding bulk runs. Every front end goes through it."""

import os
import warnings
from collections.abc import Callable
from typing import Self

from msgspec import structs

from synapse_decisions.core.closing import Closing
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.messages import PYTHON
from synapse_decisions.core.policy import Policy
from synapse_decisions.inputs.records import Records, read_records
from synapse_decisions.judging.verdicts import Judge, policy_warnings
from synapse_decisions.port.api import DecisionPort
from synapse_decisions.runs import preview
from synapse_decisions.runs.compare import Comparison, compare
from synapse_decisions.runs.engines import Engine
from synapse_decisions.runs.job import Composer, Job
from synapse_decisions.runs.run import Run
from synapse_decisions.runs.runner import Prepared, Progress, log_context
from synapse_decisions.runs.setup import RunOptions, Setup
from synapse_decisions.runs.source import Input, open_input
from synapse_decisions.runs.tasks import tasks
from synapse_decisions.store.api import Store
from synapse_decisions.store.runs import new_run_id


class Runs(Closing):
    def __init__(self, store: Store) -> None:
        self.store = store

    @classmethod
    def open(cls, location: str | os.PathLike[str] | None = None) -> Self:
        return cls(Store.open(location))

    def map(
        self,
        port: DecisionPort,
        source: Records | None = None,
        job: Job | None = None,
        options: RunOptions | None = None,
        *,
        policy: Policy | None = None,
        resume: str | None = None,
        engine: Engine | None = None,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> Run:
        """Judge every record of a file, a data frame or an iterable, or every request of an iterable.

        With `resume` or `options.from_run`, whatever is left out comes from that run.
        """
        prepared = self.prepare(port, source, job, options, policy=policy, resume=resume)
        for warning in prepared.warnings:
            warnings.warn(PYTHON.word(warning), stacklevel=2)
        return prepared.start(engine).execute(on_progress)

    def prepare(
        self,
        port: DecisionPort,
        source: Records | Input | None = None,
        job: Job | None = None,
        options: RunOptions | None = None,
        *,
        policy: Policy | None = None,
        resume: str | None = None,
        replay: bool = False,
    ) -> Prepared:
        """The first step of `map`, for a dry run or for a run on another thread. An `Input` has its job.

        To `replay` a resumed run is to decide its finished rows again too, from the cache.
        """
        resumed = None if resume is None else self.get(resume)
        run_id = resumed.id if resumed else new_run_id()
        options, parent = self._options(options or RunOptions(), resumed, run_id)
        basis = resumed or parent
        source = basis.path if source is None and basis else source
        job = basis.job if job is None and basis else job
        if source is None and basis:
            raise InputError(
                f"The run {basis.id} was not made from a file by `map`. Go on with it where it was started."
            )
        opened = open_input(source, job)
        job = opened.job
        setup = Setup(
            provider=port.alias,
            hosted=port.hosted,
            job=job.stored(),
            input_hash=job.input_hash,
            has_context=job.context is not None,
            options=options,
            rules={},
            path=os.fsencode(opened.path) if opened.path else None,
            file_hash=self.store.key.hash(opened.sha256).hex() if opened.sha256 else None,
            key_id=self.store.key.id,
            calibration_sha256=port.calibration.sha256 if port.calibration else None,
        )
        if basis:
            _check_same(setup, basis, resuming=bool(resumed))
        judge = Judge.of(job.asked, policy, basis.policy if basis else port.policy)
        setup = structs.replace(setup, rules=judge.rules)
        composer = opened.composer(options)
        port.plan(composer.probe())
        stored = resumed.id if resumed else None
        work = tasks(
            opened.records, composer, self.store, options, resumed=stored, replay=replay, parent=parent
        )
        cautions = [] if basis else policy_warnings(job.asked, policy, port.policy)
        return Prepared(port, self.store, run_id, bool(resumed), setup, opened, work, cautions)

    def _options(self, given: RunOptions, resumed: Run | None, run_id: str) -> tuple[RunOptions, Run | None]:
        """The options in full, and the run that they follow up."""
        options = given.over(resumed.setup.options) if resumed else given
        parent = None if options.from_run is None else self.get(options.from_run)
        defaults = RunOptions(execution=run_id)
        if parent is None and options.only:
            raise InputError("Rows can be selected only from an earlier run.", "no_earlier_run")
        if parent:
            if parent.state != "finished":
                raise InputError(f"The run {parent.id} is unfinished.", "run_unfinished", run=parent.id)
            earlier = parent.setup.options
            defaults = RunOptions(
                scope=earlier.scope,
                claim_scope=earlier.claim_scope,
                only=["abstained"],
                execution=run_id,
                parent=None if earlier.execution == options.execution else earlier.execution,
            )
            options = structs.replace(options, from_run=parent.id)
        options = options.over(defaults)
        was = resumed.setup.options if resumed else options
        if (options.from_run, options.only) != (was.from_run, was.only):
            raise InputError("What a run follows up cannot change on a resume.", "follow_up_changed")
        log_context(options)  # Refuses a bad name now, before a run is stored.
        return options, parent

    @staticmethod
    def sample(
        source: Records,
        count: int = 5,
        job: Job | None = None,
        *,
        sheet: str | None = None,
        encoding: str = "utf-8",
    ) -> preview.Sample:
        """The fields and the first rows, and with a job the state that each would become."""
        if job is None:
            return preview.sample(read_records(source, sheet=sheet, encoding=encoding), count, None)
        opened = Input(source, job)
        return preview.sample(opened.records, count, Composer(opened.job, None, None))

    def get(self, run_id: str) -> Run:
        """A run by its id, or the start of it."""
        return Run(self.store, self.store.run_tables.get(run_id))

    def latest(self, limit: int | None = 20) -> list[Run]:
        return [Run(self.store, stored) for stored in self.store.run_tables.latest(limit)]

    def compare(
        self, first: str, second: str, *, policy: Policy | None = None, offset: int = 0, limit: int = 20
    ) -> Comparison:
        return compare(
            self.get(first).under(policy), self.get(second).under(policy), offset=offset, limit=limit
        )

    def delete(self, run_id: str) -> str:
        """Remove a run, its rows and any text that it kept, and give its whole id. The log stays."""
        found = self.store.run_tables.get(run_id).id
        self.store.run_tables.delete(found)
        return found

    def close(self) -> None:
        self.store.close()


def _check_same(setup: Setup, run: Run, *, resuming: bool) -> None:
    was = run.setup
    if setup.key_id != was.key_id:
        raise InputError(
            f"The run {run.id} was made with another key. Copy store/key from the home that made it."
        )
    if was.has_context and not setup.has_context:
        raise InputError(f"The run {run.id} had a context, which is not stored.", "other_context")
    if setup.input_hash != was.input_hash or (resuming and setup.job != was.job):
        raise InputError(
            f"The questions, fields or context differ from those of the run {run.id}. "
            "Give the same ones, or start a new run: the cache spares what is unchanged."
        )
    if None not in (setup.file_hash, was.file_hash) and setup.file_hash != was.file_hash:
        raise InputError(
            f"The input file has changed since the run {run.id}. "
            "Start a new run: the cache spares unchanged rows."
        )
    if resuming and setup.calibration_sha256 != was.calibration_sha256:
        raise InputError(
            f"The run {run.id} had another calibration. To apply this one, start a new run: "
            "the cache spares the model.",
            "other_fit",
        )
    if resuming and setup.provider != was.provider:
        raise InputError(f"The run {run.id} uses the provider {was.provider!r}.", "other_provider")
