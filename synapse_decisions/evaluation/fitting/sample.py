"""A random sample of a run for people to label, and reading their labels back.

The sample never shows the model's answers, which would sway the person labelling.
"""

import os
import random
from collections.abc import Collection, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec import structs

from synapse_decisions.core.errors import InputError, input_errors_at
from synapse_decisions.core.hashing import digest
from synapse_decisions.core.labels import LabelReader
from synapse_decisions.core.values import is_blank
from synapse_decisions.evaluation.labelled import LabelledRow, label_column, training_families
from synapse_decisions.inputs.records import read_records
from synapse_decisions.inputs.rows import Record
from synapse_decisions.runs.api import Runs
from synapse_decisions.runs.export import Export, check_output, write_records
from synapse_decisions.runs.job import Composer
from synapse_decisions.runs.run import Run
from synapse_decisions.runs.source import Input

RUN, INDEX, DRAW = "sample.run", "sample.index", "sample.draw"
PICKED = "picked"
"""It is written in place of a draw number for a row that a filter chose."""


def write_sample(
    runs: Runs,
    run: Run,
    size: int,
    output: str | os.PathLike[str],
    *,
    status: Sequence[str] = (),
    verdict: Sequence[str] = (),
) -> Export:
    """Write `.csv` or `.jsonl`. The draw depends only on the run, so a larger sample extends a smaller."""
    run.require_finished("a sample would be skewed")
    check_output(Path(output), run.path, runs.store.database.path)
    if Path(output).exists():
        raise InputError(f"{output} already exists, and may hold labels.", "bad_output")
    indexes = [row.index for row in run.rows(status=status, verdict=verdict) if row.status != "error"]
    random.Random(run.id).shuffle(indexes)
    drawn = indexes[:size]
    texts = _records(runs, run, set(drawn))
    composer, labels = Composer(run.job, None, None), dict.fromkeys(map(label_column, run.questions))
    records = [
        {"record_id": composer.record_id(texts[index]), **composer.text(texts[index]), **labels}
        | {RUN: f"run-{run.id}", INDEX: index, DRAW: PICKED if status or verdict else draw}
        for draw, index in enumerate(drawn, 1)
    ]
    if not records:
        raise InputError(f"No row of the run {run.id} matches, so there is nothing to label.")
    return write_records(Path(output), records)


def is_sample(path: Path, **reading: Any) -> bool:
    head = islice(read_records(path, optional=[RUN, INDEX, DRAW], **reading), 5)
    return any(RUN in record.values for record in head)


def read_sample(
    runs: Runs, path: Path, *, context: str | None, **reading: Any
) -> tuple[Run, dict[str, tuple[list[LabelledRow], str | None]]]:
    """The run, and each labelled question's rows, with the reason if they are no random sample."""
    ids = {str(record.values.get(RUN)) for record in read_records(path, [RUN], **reading) if not record.error}
    if len(ids) != 1:
        raise InputError(f"The column {RUN} of {path} must name one run. Leave it as it was written.")
    run = runs.get(ids.pop().removeprefix("run-"))  # The prefix stops a spreadsheet seeing a number.
    job = structs.replace(run.job, context=context)
    if job.input_hash != run.setup.input_hash:
        raise InputError(f"The context of the run {run.id} is not stored.", "other_context")
    columns = {name: label_column(name) for name in run.questions}
    records = list(read_records(path, [INDEX, DRAW], optional=list(columns.values()), **reading))
    indexes = [_whole(record, INDEX, path) for record in records]
    texts = _records(runs, run, set(indexes))
    composer = Composer(job, run.setup.options.scope, run.setup.options.claim_scope)
    found = {}
    for name, question in run.questions.items():
        reader, rows, draws = LabelReader(question), [], []
        for record, index in zip(records, indexes, strict=True):
            if is_blank(label := record.values.get(columns[name])):
                continue
            with input_errors_at(f"Line {record.line} of {path}, {columns[name]}:"):
                gold = reader.read(label)
            request = composer.request(texts[index])
            request = structs.replace(request, questions={name: request.questions[name]})
            sha256 = request.checked().input_sha256()
            # Draws from a run are independent, however alike two rows are.
            family = digest([run.id, index])
            rows.append(
                LabelledRow(
                    index=index,
                    family=family,
                    request=request,
                    gold=gold,
                    sha256=sha256,
                    training=bool(training_families([family])),
                )
            )
            draws.append(0 if record.values[DRAW] == PICKED else _whole(record, DRAW, path))
        if rows:
            found[name] = (rows, _bias(draws))
    if not found:
        raise InputError(f"{path} has no labels yet. Fill in {' or '.join(columns.values())}.")
    return run, found


def _bias(draws: list[int]) -> str | None:
    if 0 in draws:
        return "A filter chose these rows, so they cannot back a guarantee."
    if sorted(draws) != list(range(1, len(draws) + 1)):
        return (
            f"Rows were passed over, so the rest cannot back a guarantee. Label them in the order of {DRAW}."
        )
    return None


def _whole(record: Record, field: str, path: Path) -> int:
    try:
        return int(record.values[field])
    except (KeyError, TypeError, ValueError):
        cause = record.error or f"{field} is not a whole number. Leave that column as it was written."
        raise InputError(f"Line {record.line} of {path}: {cause}") from None


def _records(runs: Runs, run: Run, indexes: Collection[int]) -> dict[int, dict[str, Any]]:
    """The very records that were judged: from the unchanged input file, or else as the run kept them."""
    found: dict[int, dict[str, Any]] = {}
    if run.path and run.path.is_file():
        source = Input(run.path, run.job)
        if source.sha256 and runs.store.key.hash(source.sha256).hex() == run.setup.file_hash:
            found = {record.index: record.values for record in source.records if record.index in indexes}
    if not found and run.setup.options.keep_text:
        id_field = run.job.id_field or "id"
        found = {
            r.index: {id_field: r.record_id} | r.text for r in run.rows() if r.index in indexes and r.text
        }
    if len(found) < len(indexes):
        raise InputError(
            f"The rows of the run {run.id} are not to be found: its input has changed or gone, and it "
            "kept no text. Run `map` again; the cache spares unchanged rows."
        )
    return found
