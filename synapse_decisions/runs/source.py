"""A run's input: its records, and whether it is still the file that it was."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from itertools import chain, count, islice
from pathlib import Path
from typing import Any, TypeAlias, cast

from msgspec import structs

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.questions import Relation
from synapse_decisions.core.request import Request
from synapse_decisions.inputs.records import Records, is_table, read_records
from synapse_decisions.inputs.rows import Record, fold
from synapse_decisions.runs.job import DEFAULT_ID_FIELD, Composer, Job
from synapse_decisions.runs.setup import RunOptions

USUAL_STATE_FIELDS = ("state", "text")
USUAL_HEADERS = (
    *USUAL_STATE_FIELDS,
    "body",
    "comment",
    "content",
    "description",
    "feedback",
    "message",
    "review",
)
"""In a table of one column, any other first row could as well be a record."""
MOST_NAME_WORDS = 2
Place: TypeAlias = tuple[int, int, object]
"""A request's index and line in the caller's own file, and its record's id."""


class Input:
    """Opening it checks the file and the fields. `job` has its projection filled in."""

    def __init__(self, source: Records, job: Job) -> None:
        self.path = Path(source).absolute() if isinstance(source, str | os.PathLike) else None
        records = read_records(
            source,
            [*job.fields, *filter(None, [job.id_field])],
            optional=[] if job.id_field else [DEFAULT_ID_FIELD],
            sheet=job.sheet,
            encoding=job.encoding,
        )
        head = list(islice(records, 1 if job.fields else 100))
        if not head and self.path:
            raise InputError(f"{source} has no rows to judge. Check that the export finished.")
        if not job.fields:
            job = structs.replace(job, project=[_obvious_field(head, job, has_header=is_table(self.path))])
        self.job = job
        self.records: Iterator[Record] = chain(head, records)
        self.sha256: bytes | None = None
        self.lines: int | None = None
        if self.path:
            self.sha256, self.lines = _scan(self.path)
        elif isinstance(source, Sized):
            self.lines = len(source)

    def composer(self, options: RunOptions) -> Composer:
        return Composer(self.job, options.scope, options.claim_scope)

    def check_unchanged(self) -> None:
        if self.path and _scan(self.path)[0] != self.sha256:
            raise InputError(f"{self.path} changed while it was being judged. Start a new run.")


class RequestInput(Input):
    """Requests that the caller composed. They must all ask questions of the same ids and answers."""

    def __init__(self, requests: Iterable[Request], places: Sequence[Place] = ()) -> None:
        self.path = self.sha256 = None
        self.lines = len(requests) if isinstance(requests, Sized) else None
        if places:
            self.lines = places[-1][1]
        rows = zip(places or ((n, n + 1, None) for n in count()), requests, strict=False)
        _, self._first = head = next(rows)
        # A claim or its question may be source text, so the stored job names it as `map` names a field.
        asked = {
            name: structs.replace(question, claim="claim", question=None)
            if isinstance(question, Relation)
            else question
            for name, question in self._first.checked().questions.items()
        }
        self.job = Job(questions=asked, project=["request"], long=self._first.long)
        self.records = (
            Record(index, line, {"request": one, "id": name})
            for (index, line, name), one in chain([head], rows)
        )

    def composer(self, options: RunOptions) -> Composer:
        return _RequestComposer(self.job, options, self._first)


class _RequestComposer(Composer):
    def __init__(self, job: Job, options: RunOptions, first: Request) -> None:
        super().__init__(job, options.scope, options.claim_scope)
        self._options, self._first, self._keys = options, first, _answer_keys(first)

    def text(self, values: Mapping[str, Any]) -> dict[str, Any]:
        request = values["request"]
        if not isinstance(request, Request) or _answer_keys(request := request.checked()) != self._keys:
            raise InputError(
                "Each row must be a Request whose questions have the first one's ids and answers."
            )
        return {"input_sha256": request.input_sha256()}

    def request(self, values: Mapping[str, Any]) -> Request:
        return self._options.scoped(values["request"])

    def probe(self) -> Request:
        return structs.replace(self.request({"request": self._first}), state="any state", fields=None)


def _answer_keys(request: Request) -> dict[str, tuple[str, ...]]:
    return {name: question.keys for name, question in request.questions.items()}


def open_input(source: Records | Input | None, job: Job | None) -> Input:
    if isinstance(source, Input):
        return source
    if isinstance(source, Iterable) and not isinstance(source, Sized):
        head = list(islice(rest := iter(source), 1))
        source = chain(head, rest)  # It may be readable only once.
    else:
        head = list(source[:1]) if isinstance(source, Sequence) else []
    if head and isinstance(head[0], Request):
        return RequestInput(cast(Iterable[Request], source))
    if source is None or job is None:
        raise InputError("Give the records to judge, and what to ask about them.")
    return Input(source, job)


def _scan(path: Path) -> tuple[bytes, int | None]:
    """A file's hash, and its number of lines where that tells how far a reader has come."""
    digest, lines = hashlib.sha256(), 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
            lines += block.count(b"\n")
    return digest.digest(), None if path.suffix.lower() in (".xlsx", ".xlsm", ".json") else lines or None


def _obvious_field(head: list[Record], job: Job, *, has_header: bool) -> str:
    """The one field that is plainly the text. Never the whole row, whose old scores would reach the model."""
    names = list({name: None for record in head for name in record.values})
    others = [name for name in names if name != (job.id_field or DEFAULT_ID_FIELD)]
    candidates = [name for name in others if fold(name) in USUAL_STATE_FIELDS] or others
    if len(candidates) != 1:
        raise InputError("It is not clear which fields a provider may see.", "unclear_field", names=names)
    [name] = candidates
    is_unsure = (
        has_header
        and len(names) == 1
        and re.split("[ _]", fold(name))[-1].removesuffix("s") not in USUAL_HEADERS
    )
    if is_unsure or len(name.split()) > MOST_NAME_WORDS or name.endswith((".", "!", "?")):
        raise InputError("The header could be a row.", "no_header", names=[name])
    return name
