"""Walking the input beside what is already stored, to find what is left to ask."""

from collections.abc import Collection, Iterator
from typing import Any

import msgspec
from msgspec import Struct, structs

from synapse_decisions.core.answers import Decision, Provenance
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.messages import STORED
from synapse_decisions.core.request import Request
from synapse_decisions.core.values import check_json
from synapse_decisions.inputs.rows import Record
from synapse_decisions.runs.job import Composer
from synapse_decisions.runs.rows import Row
from synapse_decisions.runs.run import Run
from synapse_decisions.runs.setup import RunOptions, Selector
from synapse_decisions.store.api import Store
from synapse_decisions.store.run_records import StoredRow


class Task(Struct):
    """One record. With no `request`, its `row` is complete already."""

    row: StoredRow
    request: Request | None = None
    stored: bool = False
    """Whether an earlier attempt left a row for it."""
    earlier: Decision | None = None
    """The answers of the run that is being followed up."""
    tried: Decision | None = None
    """What it got when it was last asked, in this run or in the one that is being followed up."""


class _Stored:
    """A run's rows, handed out beside the records that they were made from."""

    def __init__(self, store: Store, run_id: str) -> None:
        self._rows, self._run_id = store.run_tables.rows(run_id), run_id
        self._next = next(self._rows, None)

    def at(self, index: int) -> StoredRow | None:
        if (found := self._next) is None or found.index != index:
            return None
        self._next = next(self._rows, None)
        return found

    def take(self, row: StoredRow) -> StoredRow | None:
        if (found := self.at(row.index)) and found.fingerprint != row.fingerprint:
            raise self.changed(f"record {row.index} (line {row.line}) differs")
        return found

    def check_end(self) -> None:
        if self._next is not None:
            raise self.changed(f"record {self._next.index} is gone")

    def changed(self, how: str) -> InputError:
        return InputError(f"The input has changed since the run {self._run_id}: {how}. Start a new run.")


def tasks(
    records: Iterator[Record],
    composer: Composer,
    store: Store,
    options: RunOptions,
    *,
    resumed: str | None,
    replay: bool,
    parent: Run | None,
) -> Iterator[Task]:
    own = _Stored(store, resumed) if resumed else None
    inherited = _Stored(store, parent.id) if parent else None
    for record in records:
        task = _fresh(record, composer, store, bool(options.keep_text))
        if parent and inherited:
            if (earlier := inherited.take(task.row)) is None:
                raise inherited.changed(f"record {record.index} is new")
            _follow_up(task, earlier, _doubtful_questions(parent.judged(earlier), options.only or ()))
        if own and (stored := own.at(record.index) if replay else own.take(task.row)):
            if stored.settled and not replay:
                task = Task(stored, stored=True)
            else:
                task.stored, task.tried = not replay, stored.decision
        yield task
    for rows in filter(None, (None if replay else own, inherited)):
        rows.check_end()


def _fresh(record: Record, composer: Composer, store: Store, keep_text: bool) -> Task:
    record_id: Any = None
    text, request, error = None, None, record.error
    if error is None:
        try:
            check_json(found := composer.record_id(record.values), "The record's id")
            record_id = found
            content = _encoded(given := composer.text(record.values))
            text, request = given, composer.request(record.values)
        except InputError as fault:
            error = fault.worded(STORED)
    fingerprint = store.key.hash(_encoded([record_id, error]) + (content if request else b""))
    kept = text if keep_text else None
    return Task(
        StoredRow(record.index, record.line, record_id, fingerprint, "error", True, error=error, text=kept),
        request,
    )


def _encoded(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except (TypeError, UnicodeError, RecursionError):
        check_json(value, "The row")  # This usually raises, and names the cause.
        raise InputError("The row holds a value that JSON lacks. Convert it to a string.") from None


def _follow_up(task: Task, earlier: StoredRow, questions: list[str]) -> None:
    if task.request is None or not questions:
        task.row = structs.replace(earlier, carried=True, settled=True, text=task.row.text)
        task.request = None
    else:
        task.request = task.request.asking(questions)
        task.earlier = task.tried = earlier.decision


def _doubtful_questions(row: Row, only: Collection[Selector]) -> list[str]:
    """The questions to ask again. With none, the row is taken over as it stands."""
    if row.status in ("error", "skipped"):
        return list(row.answers) if row.status in only or row.verdict.lower() in only else []
    return [
        name
        for name, answer in row.answers.items()
        if answer.status in only or row.verdicts[name].lower() in only
    ]


def merged(earlier: Decision, later: Decision) -> Decision:
    """The later answers replace the earlier ones, as in a cascade. The cost is the later decision's."""
    steps = tuple(dict.fromkeys((*earlier.provenance.steps, *later.provenance.steps)))
    answers = {name: structs.replace(answer, cached=False) for name, answer in earlier.answers.items()} | {
        name: structs.replace(answer, step=steps.index(later.provenance.steps[answer.step]))
        for name, answer in later.answers.items()
    }
    provenance = Provenance(earlier.provenance.input_sha256, steps, later.provenance.skipped)
    return structs.replace(later, answers=answers, provenance=provenance)
