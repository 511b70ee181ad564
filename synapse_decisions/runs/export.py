"""Writing rows to a file: JSONL that loses nothing, or CSV that joins back onto the input."""

import codecs
import csv
import hashlib
import io
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from synapse_decisions.config.files import atomic_write
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.questions import Question, Relation, Score
from synapse_decisions.core.values import to_json
from synapse_decisions.runs.rows import Row

if TYPE_CHECKING:
    from pandas import DataFrame

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_INNER_FORMULA = re.compile(r'(?<=[;\t\r\n])(?=[ "]*+[=+\-@＝＋－＠])')
"""Where its separator is a semicolon or a tab, a spreadsheet starts a new cell inside ours."""
_NUMBER = re.compile(r"-\d+(\.\d+)?", re.ASCII)


class Export(Struct, frozen=True):
    path: str
    rows: int
    sha256: str


def check_output(output: Path, *inputs: Path | None) -> None:
    """Refuse, before any work is done, a path that cannot take the export or must not."""
    if output.exists() and any(path and path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"{output} is an input of this run, and is never overwritten.", "bad_output")
    if output.suffix.lower() not in (".jsonl", ".csv"):
        raise InputError(f"The output {output} must end in .jsonl or .csv.")
    if output.exists() and not output.is_file():
        raise InputError(f"The output {output} is not a regular file.", "bad_output")
    if not output.parent.is_dir() or not os.access(output.parent, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write {output}: its folder is missing or read-only.", "bad_output")


def write_export(output: Path, rows: Iterable[Row], questions: Mapping[str, Question]) -> Export:
    if output.suffix.lower() == ".csv":
        return _write(output, _csv_lines(_header(questions), (_cells(row, questions) for row in rows)))
    return _write(output, _json_lines(row.flat() for row in rows))


def write_records(output: Path, records: Sequence[Mapping[str, object]]) -> Export:
    """Write any records that all have the same fields."""
    if output.suffix.lower() == ".csv":
        return _write(output, _csv_lines(records[0], (record.values() for record in records)))
    return _write(output, _json_lines(records))


def data_frame(rows: Iterable[Row], questions: Mapping[str, Question]) -> "DataFrame":
    try:
        import pandas as pd
    except ImportError:
        raise InputError("A data frame needs pandas. Install it with `pip install pandas`.") from None
    claims = _claims(questions)
    cells = [
        [
            *_cells(row, questions),
            *(list(msgspec.to_builtins(row.answers[name].sentences)) for name in claims),
        ]
        for row in rows
    ]
    header = [*_header(questions), *(f"{name}.sentences" for name in claims)]
    return pd.DataFrame(cells, columns=header).set_index("index")


def _json_lines(records: Iterable[object]) -> Iterator[bytes]:
    return (msgspec.json.encode(record) + b"\n" for record in records)


def _write(output: Path, lines: Iterable[bytes]) -> Export:
    is_csv = output.suffix.lower() == ".csv"
    count, is_ascii = -is_csv, True
    try:
        with (
            TemporaryFile(dir=output.parent) if is_csv else nullcontext() as held,
            atomic_write(output) as file,
        ):
            for line in lines:
                (held or file).write(line)
                count, is_ascii = count + 1, is_ascii and line.isascii()
            if held:  # Excel garbles UTF-8 that has no byte order mark, and other programs need none.
                file.write(b"" if is_ascii else codecs.BOM_UTF8)
                held.seek(0)
                shutil.copyfileobj(held, file)
        with output.open("rb") as written:
            digest = hashlib.file_digest(written, "sha256")
    except OSError as error:
        raise InputError(f"Cannot write {output}: {error.strerror}.", "run_stored") from None
    return Export(os.fsencode(output).decode(errors="replace"), count, digest.hexdigest())


def _header(questions: Mapping[str, Question]) -> list[str]:
    header = ["index", "record_id", "verdict", "status"]
    for name, question in questions.items():
        parts = ["value", "verdict", "reason", "provider", *["mean"] * isinstance(question, Score)]
        header += [f"{name}.{part}" for part in (*parts, *(f"p.{key}" for key in question.keys))]
    return [*header, "error", "line", "decision_id", *(f"{name}.declined" for name in _claims(questions))]


def _claims(questions: Mapping[str, Question]) -> list[str]:
    return [name for name, question in questions.items() if isinstance(question, Relation)]


def _csv_lines(header: Iterable[object], rows: Iterable[Iterable[object]]) -> Iterator[bytes]:
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    for cells in chain([header], rows):
        writer.writerow(map(_escaped, cells))
        yield buffer.getvalue().encode()
        buffer.seek(0)
        buffer.truncate()


def _cells(row: Row, questions: Mapping[str, Question]) -> list[object]:
    cells: list[object] = [row.index, row.record_id, row.verdict, row.status]
    steps = row.decision.provenance.steps
    for name, question in questions.items():
        answer = row.answers[name]
        cells += [
            answer.value,
            row.verdicts[name],
            answer.reason,
            steps[answer.step].provider if steps else None,
        ]
        cells += [answer.mean] * isinstance(question, Score)
        cells += [(answer.probabilities or {}).get(key) for key in question.keys]
    cells += [row.error, row.line, row.decision.id if steps else None]
    return [*cells, *(row.answers[name].declined for name in _claims(questions))]


def _escaped(cell: object) -> str:
    """The cell's text, escaped so that a spreadsheet cannot run it as a formula."""
    if not isinstance(cell, str):
        return "" if cell is None else _INNER_FORMULA.sub("'", to_json(cell))
    return "'" * bool(_FORMULA.match(cell) and not _NUMBER.fullmatch(cell)) + _INNER_FORMULA.sub("'", cell)
