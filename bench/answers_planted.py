"""Statements of real answers, each with one more sentence in its chunks: a denial, or a harmless one."""

import random
from pathlib import Path

from common import read_rows

from examples import FIXTURES, Row
from synapse_decisions.text.claims import statements


def planted(data: Path, part: str) -> list[Row]:
    """`part` is "training" or "held-out". The sentence goes at the end of any one chunk."""
    answers, draw, rows = {row["id"]: row for row in read_rows(data, "ragtruth")}, random.Random(0), []
    for written in read_rows(FIXTURES / "answers", f"denials-{part}"):
        answer = answers[written["id"]]
        checked = statements(answer["claim"], answer["question"]).checked
        [statement] = (one for one in checked if one.start == written["start"])
        place = draw.randrange(len(answer["sources"]))
        for kind, label in (("denial", "not_supported"), ("harmless", "supports")):
            sources = list(answer["sources"])
            sources[place] += f"\n\n{written[kind]}"
            own = {"claim": statement.text, "question": statement.topic, "sources": sources, "label": label}
            rows.append({"family": answer["family"], "variant": "planted", kind: written[kind], **own})
    return rows
