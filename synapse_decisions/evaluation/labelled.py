"""Labelled rows: reading them from a file, and splitting them by family."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, Self, TypeAlias

from msgspec import Struct, structs

from synapse_decisions.core.errors import InputError, input_errors_at
from synapse_decisions.core.hashing import digest
from synapse_decisions.core.labels import NOT_SUPPORTED, LabelReader, cell_text
from synapse_decisions.core.projection import project, select
from synapse_decisions.core.questions import RELATIONS, Noul, Question, Relation
from synapse_decisions.core.request import Request
from synapse_decisions.core.values import is_blank
from synapse_decisions.inputs.objects import HEAD_RECORDS
from synapse_decisions.inputs.questions import load_questions
from synapse_decisions.inputs.records import Records, read_records
from synapse_decisions.inputs.rows import Record
from synapse_decisions.runs.job import Composer, Job

Questions: TypeAlias = str | os.PathLike[str] | Mapping[str, Question]
_HEX = re.compile("[0-9a-f]{10,}")
_ENOUGH_TO_SPREAD = 8


class Fields(Struct, frozen=True, kw_only=True):
    """Where a file keeps each part of a row."""

    source: str = "source"
    claim: str = "claim"
    question: str | None = None
    """The field with the question that each claim answers."""
    state: Sequence[str] = ("state",)
    """The fields that typed questions see."""
    template: str | None = None
    """The state as text with `{field}` placeholders, in place of `state`."""
    label: str = "label"
    """Where a file has no such field, a question's labels may be under its id, or `label.ID`."""
    id: str | None = None
    """By default `id`, where there is one."""
    family: str | None = None
    """By default `family`. Without one, rows with the same source or state are one family."""


class LabelledRow(Struct, frozen=True, kw_only=True):
    index: int
    """Its place among the file's records, as in a `map` export."""
    line: int = 0
    id: str | None = None
    family: str
    language: str | None = None
    variant: str | None = None
    request: Request
    """The request asks exactly one question."""
    gold: str
    """The key of the right answer, or `not_supported`."""
    sha256: str
    """The hash of the state and the question. A decision about this row has it as `input_sha256`."""
    training: bool = False

    @property
    def question(self) -> Question:
        return next(iter(self.request.questions.values()))


class Labelled(Struct, frozen=True, kw_only=True):
    name: str
    question_id: str
    labels: tuple[str, ...]
    rows: Sequence[LabelledRow]
    unlabelled: int = 0
    """How many records were left out because their label is blank."""
    other_questions: Mapping[str, Question] = {}
    """The rest of the questions file, which a saved run may have asked as well."""

    @property
    def positive(self) -> str | None:
        """The label that it is costly to give wrongly, if the question has one."""
        question = self.rows[0].question
        return self.labels[0] if isinstance(question, Relation | Noul) else None

    @property
    def sha256(self) -> str:
        return digest([[row.sha256, row.gold, row.family, row.language, row.variant] for row in self.rows])

    def label_for(self, key: str) -> str:
        """The label that an answer's key counts as."""
        return key if key in self.labels else NOT_SUPPORTED

    def merged(self, probabilities: Mapping[str, float]) -> dict[str, float]:
        """The probability of each label: in a binary file, `not_supported` has that of two answers."""
        totals: dict[str, float] = {}
        for key, p in probabilities.items():
            label = self.label_for(key)
            totals[label] = totals.get(label, 0) + p
        return totals

    def subset(self, *, held_out: bool = False, limit: int | None = None) -> Self:
        """The first rows, of held-out families only if asked."""
        if limit is not None and limit < 1:
            raise InputError("The limit must be at least 1.")
        rows = [row for row in self.rows if not (held_out and row.training)][:limit]
        if not rows:
            raise InputError(f"No family of {self.name} is held out. Label more rows, or score them all.")
        return structs.replace(self, rows=rows)


def load_labelled(
    source: Records,
    questions: Questions | None = None,
    *,
    question_id: str | None = None,
    fields: Fields | None = None,
    context: str | None = None,
    scope: str | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
    long: bool = False,
) -> Labelled:
    """Read evidence rows, or typed rows if there are `questions` or a sibling `NAME.question.json`."""
    fields = fields or Fields()
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    name = path.name if path else "the records"
    if questions is None and path and (fields.source, fields.claim) == ("source", "claim"):
        questions = _sibling(path)
    asked = dict(load_questions(questions) if isinstance(questions, str | os.PathLike) else questions or {})
    question_id = _chosen(list(asked) or ["relation"], question_id)
    if fields.label == Fields().label and asked:
        source = source if path or not isinstance(source, Iterator) else list(source)
        own = _label_fields(source, [question_id], sheet=sheet, encoding=encoding)
        fields = structs.replace(fields, label=own.get(question_id, fields.label))
    job = _job(question_id, asked.pop(question_id, None), fields, context=context, long=long)
    reader = _RowReader(job, fields, scope)
    rows, unlabelled = [], 0
    for record in read_records(
        source, reader.required, optional=reader.optional, sheet=sheet, encoding=encoding
    ):
        with input_errors_at(f"Line {record.line} of {name}:"):
            row = reader.read(record)
        if row is None:
            unlabelled += 1
        else:
            rows.append(row)
    if not rows:
        raise InputError(f"There are no labelled rows in {name}. Fill in the field {fields.label!r}.")
    training = training_families(row.family for row in rows)
    return Labelled(
        name=name,
        question_id=question_id,
        labels=_labels(rows, name),
        rows=[structs.replace(row, training=row.family in training) for row in rows],
        unlabelled=unlabelled,
        other_questions=asked,
    )


def load_each_labelled(source: Records, questions: Questions | None = None, **options: Any) -> list[Labelled]:
    """As `load_labelled`, once for each question whose labels the rows have under its id, or `label.ID`."""
    asked = load_questions(questions) if isinstance(questions, str | os.PathLike) else questions
    fields, ids = options.get("fields") or Fields(), [options.pop("question_id", None)]
    source = list(source) if isinstance(source, Iterator) else source
    if asked and ids == [None] and fields.label == Fields().label:
        reading = {name: options[name] for name in ("sheet", "encoding") if name in options}
        ids = list(_label_fields(source, list(asked), **reading)) or ids
    return [load_labelled(source, asked, question_id=one, **options) for one in ids]


def label_column(question_id: str) -> str:
    return f"label.{question_id}"


def _label_fields(source: Records, ids: list[str], **reading: Any) -> dict[str, str]:
    """The field of each question that has its own. With one question, a field named `label` comes first."""
    names = [Fields().label, *map(label_column, ids), *ids]
    head = islice(read_records(source, optional=names, **reading), HEAD_RECORDS)
    present = {name for record in head for name in record.values}
    if len(ids) == 1 and Fields().label in present:
        return {}
    return {one: name for one in ids for name in (one, label_column(one)) if name in present}


def _job(name: str, question: Question | None, fields: Fields, **shared: Any) -> Job:
    if question is None:
        return Job(
            source_field=fields.source,
            claim_field=fields.claim,
            question_field=fields.question,
            template=fields.template,
            **shared,
        )
    shown = fields.state if fields.template is None else ()
    return Job(questions={name: question}, project=shown, template=fields.template, **shared)


def _sibling(path: Path) -> Path | None:
    candidates = (path.with_name(f"{stem}.question.json") for stem in (path.stem, path.name.split(".")[0]))
    return next(filter(Path.is_file, candidates), None)


def _chosen(ids: list[str], question_id: str | None) -> str:
    if question_id is None and len(ids) == 1:
        return ids[0]
    if question_id is None or question_id not in ids:
        raise InputError(
            "It is not clear which question the labels are for.", "unknown_question", ids=", ".join(ids)
        )
    return question_id


def _labels(rows: list[LabelledRow], name: str) -> tuple[str, ...]:
    given = {row.gold for row in rows}
    if not isinstance(rows[0].question, Relation) or NOT_SUPPORTED not in given:
        return rows[0].question.keys
    if finer := sorted(given.intersection(RELATIONS[1:])):
        raise InputError(
            f"The labels in {name} mix {NOT_SUPPORTED} (or no) with {' and '.join(finer)}. "
            f"Use either {', '.join(RELATIONS)}, or just supports and {NOT_SUPPORTED}."
        )
    return ("supports", NOT_SUPPORTED)


class _RowReader:
    """Turns records into rows, with the states that `map` would make. Without a question, evidence rows."""

    def __init__(self, job: Job, fields: Fields, scope: str | None) -> None:
        [(self._name, self._question)] = job.asked.items()
        self._fields, self._composer = fields, Composer(job, scope, None)
        self._state = job.fields if job.questions else (fields.source,)
        self._labels = LabelReader(self._question)
        if fields.label in job.fields:
            raise InputError(f"The field {fields.label!r} holds the label, so a provider must not see it.")
        self.required = [*job.fields, fields.label, *filter(None, (fields.id, fields.family))]
        extras = ("id", "family", "language", "variant", "instructions")
        self.optional = [field for field in extras if field not in self.required]

    def read(self, record: Record) -> LabelledRow | None:
        """None for a record that has no label."""
        if record.error:
            raise InputError(record.error)
        values, fields = record.values, self._fields
        label = select(values, fields.label)
        if is_blank(label):
            return None
        request = self._request(values)
        return LabelledRow(
            index=record.index,
            line=record.line,
            id=_text(select(values, fields.id) if fields.id else values.get("id")),
            family=_text(select(values, fields.family) if fields.family else values.get("family"))
            or digest(project(values, self._state)),
            language=_text(values.get("language")),
            variant=_text(values.get("variant")),
            request=request,
            gold=self._labels.read(label),
            sha256=request.checked().input_sha256(),
        )

    def _request(self, values: dict[str, Any]) -> Request:
        self._composer.text(values)
        request, question = self._composer.request(values), self._question
        own = values.get("instructions") if "instructions" in self.optional else None
        if isinstance(question, Relation) or is_blank(own):
            return request
        wording: dict[str, Any] = structs.asdict(question) | {"instructions": own}
        return structs.replace(request, questions={self._name: type(question)(**wording)})


def _text(value: object) -> str | None:
    return None if is_blank(value) else cell_text(value)


def training_families(families: Iterable[str]) -> set[str]:
    """About half of them: those whose hash starts with 0 to 7. A name that is a hash is not hashed again."""
    names, by_length = set(families), defaultdict[int, list[str]](list)
    for name in filter(_HEX.fullmatch, names):
        by_length[len(name)].append(name)
    hashes = {name for alike in by_length.values() if _are_hashes(alike) for name in alike}
    return {name for name in names if (name if name in hashes else digest(name))[0] in "01234567"}


def _are_hashes(names: list[str]) -> bool:
    """Whether they look like hashes. Serial numbers have no letters, and counters and clocks start alike."""
    spread = len(names) < _ENOUGH_TO_SPREAD or len({name[0] for name in names}) > 2
    return spread and not all(map(str.isdecimal, names))
