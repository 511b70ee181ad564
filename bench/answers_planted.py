"""Supported statements, each with one more sentence in its chunks: a denial, a caveat or a harmless one."""

import random
from pathlib import Path

from common import read_rows

from examples import FIXTURES, Row
from synapse_decisions.text.claims import statements

SLOT = "@@"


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


def with_caveats(part: str) -> list[Row]:
    """The sentence fills the slot of the chunk that supports the statement. Another row's chunk follows."""
    written, rows = read_rows(FIXTURES / "answers", f"caveats-{part}"), []
    for one, other in zip(written, [*written[1:], written[0]], strict=True):
        for kind, label in (("caveat", "not_supported"), ("harmless", "supports")):
            sources = [one["chunk"].replace(SLOT, one[kind]), other["chunk"].replace(SLOT, other["harmless"])]
            own = {"claim": one["claim"], "sources": sources, "label": label}
            rows.append({"family": one["family"], "variant": "planted", kind: one[kind], **own})
    return rows
