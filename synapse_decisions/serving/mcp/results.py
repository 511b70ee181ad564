"""`decision_results`, and what `decision_map` shares with it. Only runs of files in a root are seen."""

import threading
from collections.abc import Iterable, Iterator, Mapping
from heapq import nlargest
from itertools import islice
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import structs

from synapse_decisions.core.answers import Answer, key_of
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.policy import Verdict
from synapse_decisions.core.values import as_key, as_text
from synapse_decisions.inputs.documents.formats import display_name
from synapse_decisions.runs.api import Runs
from synapse_decisions.runs.export import Export, check_output, write_export
from synapse_decisions.runs.rows import Row
from synapse_decisions.runs.run import Run
from synapse_decisions.runs.summary import Summary
from synapse_decisions.serving.mcp import arguments
from synapse_decisions.serving.mcp.call import ToolCall
from synapse_decisions.serving.mcp.replies import BriefAnswer, BriefRow, ListedRun, ResultsPage
from synapse_decisions.serving.mcp.wording import cut
from synapse_decisions.store.privacy import decision_without_text

T = TypeVar("T")
MAX_PAGE_BYTES = 24_000
MAX_ID_CHARACTERS = 100
MOST_PROBABILITIES = 5
MOST_TALLIED = 20
_EXPORTING = threading.Lock()  # Two calls must not both find that a name is free.


def decision_results(call: ToolCall, given: arguments.ResultsArguments) -> ResultsPage:
    call.roots.require()
    if given.output is not None and given.offset:
        raise InputError("`output` takes all the matching rows. Leave out `offset`.")
    with Runs.open() as runs:
        if given.run is None:
            if given.output or given.verdict or given.status or given.where or given.policy:
                raise InputError("Name the `run`. With no arguments, decision_results lists them.")
            allowed = call.roots.checker()
            visible = (run for run in runs.latest(None) if run.path and allowed(run.path))
            listed, more = _page(map(_listed, islice(visible, given.offset, None)), given)
            return ResultsPage(runs=listed, next_offset=more)
        run = find_run(call, runs, given.run).under(given.policy)
        rows = _matching(run, given)
        if given.output is not None:
            return ResultsPage(export=export(call, run, rows, given.output, overwrite=given.overwrite))
        shown, more = _page(map(_brief, rows), given)
        return ResultsPage(summary=None if given.offset else tallies(run), rows=shown, next_offset=more)


def find_run(call: ToolCall, runs: Runs, run_id: str) -> Run:
    try:
        run = runs.get(run_id)
    except InputError:
        run = None
    if run is None or run.path is None or not call.roots.checker()(run.path):
        raise InputError(
            "No run of a file in the roots has that id. With no arguments, decision_results lists them."
        )
    return run


def tallies(run: Run) -> Summary:
    summary = run.summary()
    return structs.replace(
        summary,
        problems=tuple(structs.replace(one, detail=without_fields(one.detail)) for one in summary.problems),
        answers={
            name: dict(islice(counts.items(), MOST_TALLIED)) for name, counts in summary.answers.items()
        },
    )


def checked_output(call: ToolCall, output: str, source: Path | None, *, overwrite: bool) -> Path:
    path = call.roots.writable(output)
    check_output(path, source)
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists. Choose another `output`, or set `overwrite` to true.")
    return path


def export(call: ToolCall, run: Run, rows: Iterable[Row], output: str, *, overwrite: bool) -> Export:
    """Export the rows without any text that the run kept, which may have come from outside the roots."""
    if run.state != "finished":
        raise InputError("The run is unfinished, so rows would be missing.", "run_unfinished", run=run.id)

    def without_text() -> Iterator[Row]:
        for row in rows:
            call.check()
            yield structs.replace(row, text=None, decision=decision_without_text(row.decision))

    with _EXPORTING:
        path = checked_output(call, output, run.path, overwrite=overwrite)
        return write_export(path, without_text(), run.questions)


def _matching(run: Run, given: arguments.ResultsArguments) -> Iterator[Row]:
    wanted = _wanted(run, given.where or {})
    rows = run.rows(
        status=given.status or (), verdict=given.verdict or (), offset=0 if wanted else given.offset
    )
    if not wanted:
        return rows
    matching = (row for row in rows if all(key_of(row.answers[name]) == key for name, key in wanted.items()))
    return islice(matching, given.offset, None)


def _wanted(run: Run, where: Mapping[str, str | bool | int]) -> dict[str, str]:
    keys = {name: as_key(value) for name, value in where.items()}
    for name, key in keys.items():
        if name not in run.questions:
            raise InputError(f"`where` takes the run's questions: {', '.join(run.questions)}.")
        if key not in run.questions[name].keys:
            raise InputError(f"`where`: the answers to {name!r} are {', '.join(run.questions[name].keys)}.")
    return keys


def _page(items: Iterator[T], given: arguments.ResultsArguments) -> tuple[list[T], int | None]:
    """As many items as the limit and the size allow, and the offset of the next page."""
    page: list[T] = []
    size = 0
    for item in items:
        size += len(msgspec.json.encode(item))
        if len(page) == given.limit or (page and size > MAX_PAGE_BYTES):
            return page, given.offset + len(page)
        page.append(item)
    return page, None


def _listed(run: Run) -> ListedRun:
    return ListedRun(
        run=run.id,
        created_at=run.created_at,
        state=run.state,
        provider=run.setup.provider,
        file=display_name(run.path or Path()),
        questions=tuple(run.questions),
        rows=run.count(),
    )


def _brief(row: Row) -> BriefRow:
    written = as_text(row.record_id)
    return BriefRow(
        index=row.index,
        line=row.line,
        record_id=row.record_id if len(written) <= MAX_ID_CHARACTERS else cut(written, MAX_ID_CHARACTERS),
        verdict=row.verdict,
        status=row.status,
        answers={name: _brief_answer(answer, row.verdicts[name]) for name, answer in row.answers.items()},
        error=row.error and without_fields(row.error),
    )


def _brief_answer(answer: Answer, verdict: Verdict) -> BriefAnswer:
    likeliest = nlargest(MOST_PROBABILITIES, (answer.probabilities or {}).items(), key=lambda pair: pair[1])
    probabilities = {key: round(probability, 4) for key, probability in likeliest} or None
    return BriefAnswer(value=answer.value, verdict=verdict, reason=answer.reason, probabilities=probabilities)


def without_fields(error: str) -> str:
    """A stored error is plain text, and the field names that end one may be a row's own words."""
    return cut(error.partition(" The fields are:")[0])
