"""A run's input: its records, and whether it is still the file that it was."""

import hashlib
import os
from collections.abc import Iterator, Sized
from itertools import chain, islice
from pathlib import Path

from msgspec import structs

from synapse_decisions.core.errors import InputError
from synapse_decisions.inputs.records import Record, Source, read_records
from synapse_decisions.inputs.rows import fold
from synapse_decisions.runs.job import DEFAULT_ID_FIELD, Job

USUAL_STATE_FIELDS = ("state", "text")
MOST_NAME_WORDS = 2


class Input:
    """Opening it checks the file and the fields. `job` has its projection filled in."""

    def __init__(self, source: Source, job: Job) -> None:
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
            job = structs.replace(job, project=[_obvious_field(head, job)])
        self.job = job
        self.records: Iterator[Record] = chain(head, records)
        self.sha256: bytes | None = None
        self.lines: int | None = None
        if self.path:
            self.sha256, self.lines = _scan(self.path)
        elif isinstance(source, Sized):
            self.lines = len(source)

    def check_unchanged(self) -> None:
        if self.path and _scan(self.path)[0] != self.sha256:
            raise InputError(f"{self.path} changed while it was being judged. Start a new run.")


def _scan(path: Path) -> tuple[bytes, int | None]:
    """A file's hash, and its number of lines where that tells how far a reader has come."""
    digest, lines = hashlib.sha256(), 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
            lines += block.count(b"\n")
    return digest.digest(), None if path.suffix.lower() in (".xlsx", ".xlsm", ".json") else lines or None


def _obvious_field(head: list[Record], job: Job) -> str:
    """The one field that is plainly the text. The whole row never is: old scores in it would leak."""
    names = list({name: None for record in head for name in record.values})
    others = [name for name in names if name != (job.id_field or DEFAULT_ID_FIELD)]
    candidates = [name for name in others if fold(name) in USUAL_STATE_FIELDS] or others
    if len(candidates) != 1:
        raise InputError(
            "Name the fields that a provider may see, with --project or --template. "
            f"The fields are: {', '.join(map(repr, names)) or 'none that can be read'}."
        )
    [name] = candidates
    if len(name.split()) > MOST_NAME_WORDS or name.endswith((".", "!", "?")):
        raise InputError(
            f"The header {name[:60]!r} reads like a row. If it is one, put a first line such as `text` "
            "above it. If it is the header, name it with --project."
        )
    return name
