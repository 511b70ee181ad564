"""`decision_map`."""

import math
import time
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec import structs

from synapse_decisions.core.errors import ConsentError, InputError, SynapseError, input_errors_at
from synapse_decisions.runs.api import Runs
from synapse_decisions.runs.job import Composer, Job
from synapse_decisions.runs.run import Run
from synapse_decisions.runs.runner import Progress, Runner
from synapse_decisions.runs.setup import RunOptions
from synapse_decisions.runs.summary import MOST_PROBLEMS
from synapse_decisions.serving.mcp import arguments
from synapse_decisions.serving.mcp.call import CallProgress, ToolCall
from synapse_decisions.serving.mcp.replies import BriefEstimate, BriefField, BriefSample, Mapped
from synapse_decisions.serving.mcp.results import (
    MAX_ID_CHARACTERS,
    checked_output,
    export,
    find_run,
    tallies,
    without_fields,
)
from synapse_decisions.serving.mcp.wording import TERMS, cut

MOST_FIELDS = 100


def decision_map(call: ToolCall, given: arguments.MapArguments) -> Mapped:
    call.roots.require()
    if given.sample is not None:
        return Mapped(sample=_sample(call, given, given.sample))
    started = time.monotonic()
    with Runs.open() as runs:
        resumed, parent = (_earlier(call, runs, run_id) for run_id in (given.resume, given.from_run))
        basis = resumed or parent
        name = str(basis.path) if given.file is None and basis else given.file
        if name is None:
            raise InputError("Give the `file` to judge, or a run to `resume`.")
        file, job = call.roots.readable(name), _job(given, basis)
        if given.output is not None:
            checked_output(call, given.output, file, overwrite=given.overwrite)
        alias = call.alias(resumed.setup.provider if resumed and given.provider is None else given.provider)
        port = call.exposed.port(alias, Composer(job, None, None).probe())
        options = RunOptions(
            scope=call.exposed.scope,
            max_calls=given.max_calls,
            max_usd=given.max_usd,
            no_cache=given.no_cache,
            from_run=parent.id if parent else None,
            only=given.only,
            origin=None if resumed else "mcp",
        )
        prepared = runs.prepare(
            port, file, job, options, policy=given.policy, resume=resumed.id if resumed else None
        )
        warnings = tuple(map(TERMS.word, prepared.warnings))
        if given.dry_run:
            estimate = msgspec.convert(prepared.estimate(), BriefEstimate, from_attributes=True)
            return Mapped(estimate=estimate, warnings=warnings)
        call.check()
        runner = prepared.start()
        call.on_stop(runner.stop)
        deadline = started + (given.max_seconds or math.inf)
        try:
            run = runner.execute(_follower(call, runner, deadline, resumed.count() if resumed else 0))
        except SynapseError as error:
            raise error.within(f"The run {runner.id} stopped.") from None
        if run.state != "finished":
            pending = " Give `output` again: nothing is exported yet." if given.output else ""
            more = f'The run is unfinished. To go on, call decision_map with `resume`: "{run.id}".{pending}'
            return Mapped(summary=tallies(run), warnings=(*warnings, more))
        exported = None
        if given.output is not None:
            with input_errors_at(f"The run {run.id} is stored, and decision_results can export it."):
                exported = export(call, run, run.rows(), given.output, overwrite=given.overwrite)
        return Mapped(summary=tallies(run), export=exported, warnings=warnings)


def _sample(call: ToolCall, given: arguments.MapArguments, count: int) -> BriefSample:
    """The fields' shapes and the rows' faults. A row's text stays out of the agent's context."""
    if given.file is None:
        raise InputError("Give the `file` to sample.")
    has_job = given.questions is not None or given.source_field or given.claim_field
    job = _job(given, None) if has_job else None
    file = call.roots.readable(given.file)
    sample = Runs.sample(file, count, job, sheet=given.sheet, encoding=given.encoding or "utf-8")
    return BriefSample(
        rows=len(sample.rows),
        fields=[
            BriefField(cut(field.name, MAX_ID_CHARACTERS), field.types, field.filled, field.longest)
            for field in sample.fields[:MOST_FIELDS]
        ],
        more_fields=max(0, len(sample.fields) - MOST_FIELDS),
        errors=[f"Line {row.line}: {without_fields(row.error)}" for row in sample.rows if row.error][
            :MOST_PROBLEMS
        ],
    )


def _earlier(call: ToolCall, runs: Runs, run_id: str | None) -> Run | None:
    """Find a run to continue. Its scopes would be inherited, so they must be this server's own."""
    if run_id is None:
        return None
    run = find_run(call, runs, run_id)
    if not {run.setup.options.scope, run.setup.options.claim_scope} <= {None, call.exposed.scope}:
        raise ConsentError(
            f"The run {run.id} has a scope other than this server's, so only the operator can go on with it. "
            "Start a new run: the cache spares what is unchanged."
        )
    return run


def _job(given: arguments.MapArguments, basis: Run | None) -> Job:
    fields: dict[str, Any] = {
        name: value for name in Job.__struct_fields__ if (value := getattr(given, name, None)) is not None
    }
    if given.questions is not None:
        fields["questions"] = arguments.questions_of(given.questions)
    return Job(**(structs.asdict(basis.job) if basis else {}) | fields)


def _follower(call: ToolCall, runner: Runner, deadline: float, stored: int) -> Callable[[Progress], None]:
    def follow(progress: Progress) -> None:
        total = round(progress.rows / progress.fraction) if progress.fraction else None
        call.report = CallProgress(progress.rows, total, f"Run {progress.run}: {progress.rows:,} rows")
        if time.monotonic() > deadline and progress.rows > stored:  # Every call adds at least one row.
            runner.stop()

    return follow
