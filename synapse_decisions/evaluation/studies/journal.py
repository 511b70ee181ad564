"""A run's decisions on disk, in the shape that `eval` reads. Each is saved as it arrives."""

import os
from pathlib import Path

import msgspec
from msgspec import structs

from synapse_decisions.config.files import atomic_write
from synapse_decisions.core.answers import Decision
from synapse_decisions.core.errors import IntegrityError
from synapse_decisions.core.values import decode_stored
from synapse_decisions.evaluation.studies.study import Study, StudyCase
from synapse_decisions.runs.rows import Row

DECISIONS_FILE = "decisions.jsonl"
_FINAL_REASONS = ("refused", "input_too_long")


def is_final(row: Row) -> bool:
    """Whether asking again would only spend more."""
    return all(answer.judged or answer.reason in _FINAL_REASONS for answer in row.answers.values())


class Journal:
    def __init__(self, run: Path, study: Study) -> None:
        self.path, self._study = run / DECISIONS_FILE, study
        self.entries: dict[int, Row] = {}
        inputs = {case.index: case.request.checked().input_sha256() for case in study.cases}
        # Whatever follows the last line break is a write that was cut short.
        lines = self.path.read_bytes().split(b"\n")[:-1] if self.path.exists() else []
        for number, line in enumerate(lines, 1):
            where = f"Line {number} of {self.path}"
            decision = decode_stored(line, Decision, where)
            row = None if decision is None else Row.read(msgspec.json.decode(line), where, IntegrityError)
            if row is None or row.decision.provenance.input_sha256 != inputs.get(row.index):
                raise IntegrityError(
                    f"{where} is not a decision about this study. "
                    "Delete that line, and its row will be asked again."
                )
            self.entries[row.index] = row

    @property
    def calls(self) -> int:
        return sum(entry.decision.usage.calls for entry in self.entries.values())

    def remaining(self) -> list[StudyCase]:
        """Cases never asked come first, so that a few that always fail cannot hold up the rest."""
        new = [case for case in self._study.cases if case.index not in self.entries]
        failed = {index for index, entry in self.entries.items() if not is_final(entry)}
        return new + [case for case in self._study.cases if case.index in failed]

    def append(self, case: StudyCase, row: Row) -> Row:
        entry = structs.replace(row, index=case.index, record_id=case.record_id)
        with self.path.open("ab") as file:
            file.write(msgspec.json.encode(entry.flat()) + b"\n")
            file.flush()
            os.fsync(file.fileno())
        self.entries[case.index] = entry
        return entry

    def compact(self) -> None:
        """Leave one whole line for each case asked, in the study's order."""
        with atomic_write(self.path) as file:
            file.writelines(msgspec.json.encode(self.entries[i].flat()) + b"\n" for i in sorted(self.entries))
