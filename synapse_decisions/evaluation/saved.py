"""Decisions on disk, in the shape of a `map` export: one a line, with `index` and `record_id`."""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec import structs

from synapse_decisions.core.answers import Decision, key_of
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.labels import cell_text
from synapse_decisions.evaluation.labelled import Labelled, LabelledRow
from synapse_decisions.evaluation.running import Decided
from synapse_decisions.inputs.records import read_strictly
from synapse_decisions.runs.rows import Row


def load_run(path: str | os.PathLike[str], labelled: Labelled) -> Decided:
    """Find each row's decision by its content; failing that, by its id, or by its place if it has none.

    A `map` export needs the last two, since the store keys its content hashes.
    """
    by_content: dict[str, dict[int, Decision]] = {}
    by_name: dict[str | int, dict[int, Decision]] = {}
    for saved in _read(Path(path), labelled):
        by_content.setdefault(saved.decision.provenance.input_sha256, {})[saved.index] = saved.decision
        for name in (saved.record_id, saved.index):
            if name is not None:
                by_name.setdefault(name, {})[saved.index] = saved.decision
    matches = [
        by_content.get(row.sha256) or by_content.get(_with_others(labelled, row)) for row in labelled.rows
    ]
    # Where hashes can be compared, a row without a match is another row, whatever its place.
    by_place = not any(matches)
    decisions: list[Decision | None] = []
    unchecked = 0
    for row, same in zip(labelled.rows, matches, strict=True):
        if same:
            decisions.append(same[row.index] if row.index in same else next(iter(same.values())))
            continue
        named = by_name.get(row.id or row.index, {}) if row.id or by_place else {}
        decisions.append(next(iter(named.values())) if len(named) == 1 else named.get(row.index))
        unchecked += decisions[-1] is not None
    if all(decision is None for decision in decisions):
        raise InputError(f"No decision in {path} is about a row of {labelled.name}.", "other_rows")
    note = (
        f"{unchecked:,} decision(s) were matched by record_id or place alone. "
        "The figures hold only if the run was made on these very rows."
    )
    return Decided(Path(path).stem, decisions, notes=(note,) * bool(unchecked))


def _with_others(labelled: Labelled, row: LabelledRow) -> str:
    if not labelled.other_questions:
        return row.sha256
    questions = {**labelled.other_questions, **row.request.questions}
    return structs.replace(row.request, questions=questions).checked().input_sha256()


def _read(path: Path, labelled: Labelled) -> Iterator[Row]:
    for where, record in read_strictly(path, ["answers", "provenance"]):
        if not record.values.get("answers"):
            continue  # `map` could not read this record, so its row counts as not judged.
        row = Row.read({"index": record.index} | record.values, f"{where} is not a decision")
        _check_fits(row.decision, labelled, where)
        yield structs.replace(row, record_id=None if row.record_id is None else cell_text(row.record_id))


def _check_fits(decision: Decision, labelled: Labelled, where: str) -> None:
    name, question = labelled.question_id, labelled.rows[0].question
    if name not in decision.answers:
        raise InputError(f"{where} answers {list(decision.answers)}, but the labels are for {name!r}.")
    answer, keys = decision.answers[name], set(question.keys)
    probabilities = answer.probabilities or dict.fromkeys(keys, 0.0)
    if (
        answer.type != question.type
        or set(probabilities) != keys
        or (answer.status == "answered" and key_of(answer) not in keys)
    ):
        raise InputError(f"{where} answers {name!r} with other options. Use the questions that the run used.")
    if not all(0 <= p <= 1 for p in probabilities.values()) or (answer.status == "answered") == bool(
        answer.reason
    ):
        raise InputError(f"{where} has an impossible probability or status. Export the run again.")
