"""Supported statements as the shipped judge sees them, with the neighbours that may hold a caveat."""

import random
from collections.abc import Iterator, Sequence

from answers_examples import Example, Searched, read_all, supported
from common import read_rows
from inference import Inference

from examples import FIXTURES, Row
from synapse_decisions.judging.caveats import caveat_features
from synapse_decisions.judging.reads import PassageRead
from synapse_decisions.retrieval.passages import Passage
from synapse_decisions.retrieval.queries import Search

SETS = ("caveats", "ragtruth", "answers", "wice")
PLANTED_SHARE = 0.2
"""So many real statements also get a general caveat. The judge would else learn that real text has none."""


def caveat_examples(model: str, inference: Inference, searched: Sequence[Searched]) -> list[Example]:
    cases = list(_cases(searched))
    reads = read_all(model, inference, [(search, both) for _, search, both in cases])
    return [
        Example(
            row,
            caveat_features(search, *(PassageRead(one, readings[one.text]) for one in both)),
            hidden[both[1].text],
            "caveat" in row,
        )
        for (row, search, both), (readings, hidden) in zip(cases, reads, strict=True)
        if readings
    ]


def _cases(searched: Sequence[Searched]) -> Iterator[tuple[Row, Search, list[Passage]]]:
    """Each has its best passage, and that with its neighbours. A caveat beyond those teaches nothing."""
    general, draw = read_rows(FIXTURES / "answers", "caveats-general"), random.Random(0)
    for row, sentence, search in searched:
        if row["set"] not in SETS or not ("caveat" in row or supported(row, sentence)):
            continue
        around = search.around(best := search.selection.focused[0])
        is_in_reach = "caveat" not in row or (row["caveat"] in around.text and row["caveat"] not in best.text)
        if around != best and is_in_reach:
            yield row, search, [best, around]
        if row["set"] == "ragtruth" and draw.random() < PLANTED_SHARE:
            added = draw.choice(general)
            for kind in ("caveat", "harmless"):
                texts = (added[kind], around.text) if added["place"] == "before" else (best.text, added[kind])
                planted = row | {"set": "planted", kind: added[kind]}
                yield planted, search, [best, around._replace(text="\n".join(texts))]
