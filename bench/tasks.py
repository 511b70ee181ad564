"""The labelled rows of typed questions that adapters and their calibrations are fitted on."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from common import held_out, read_rows

from synapse_decisions import Noul
from synapse_decisions.core.hashing import digest
from synapse_decisions.core.question_format import parse_question
from synapse_decisions.core.questions import Question
from synapse_decisions.core.values import as_key

FIXTURES = Path(__file__).parents[1] / "fixtures"
PUBLIC = {
    "boolq": 200,
    "prompt_injection": 100,
    "sms_spam": 40,
    "sst5": 150,
    "banking77": 100,
    "clinc150": 100,
}
"""How many rows of each public set's training families an adapter learns from. The next ones calibrate it."""
CALIBRATING_ROWS = 40
"""Of each public set. People wrote these, and they keep the judge from trusting model-written text alone."""


class Row(NamedTuple):
    task: str
    state: Any
    question: Question
    gold: str | None
    """None where the text does not settle the question, or fits no option."""


def read_tasks(path: Path) -> Iterator[Row]:
    """Each line has a `family`, a `question` and `rows`; or it is one row, with a `state` and a `label`."""
    for task in map(json.loads, path.read_text("utf-8").splitlines()):
        wording = task.get("question") or {
            "type": "noul",
            **{k: task.get(k) for k in ("instructions", "criteria")},
        }
        question = parse_question(wording, task["family"])
        for label, state in task.get("rows") or [(task["label"], task["state"])]:
            yield Row(task["family"], state, question, None if label is None else as_key(label))


def public_rows(data: Path, name: str) -> list[Row]:
    """The rows of a public set's training families."""
    question = parse_question(json.loads((data / f"{name}.question.json").read_text("utf-8")), name)
    return [
        Row(
            name,
            row["state"],
            Noul(row["instructions"]) if "instructions" in row else question,
            as_key(row["label"]),
        )
        for row in read_rows(data, name)
        if not held_out(row)
    ]


def own_rows(*, calibrating: bool) -> list[Row]:
    """A seventh of the tasks is kept from the adapters, so that calibration sees tasks that are new."""
    rows = read_tasks(FIXTURES / "tasks/training.jsonl")
    return [row for row in rows if (digest(row.task)[:2] < "25") == calibrating]
