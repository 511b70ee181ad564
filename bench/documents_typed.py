"""Typed questions about long texts: the product's way of combining windows, beside the others.

The texts are made from short labelled rows. A noul's passage is hidden among others. A choice's or a
score's text joins rows of one label, after a quarter as many with other labels.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import mean
from typing import Any

from common import held_out, print_table, read_rows

from synapse_decisions import DecisionPort, Noul, Request, load_questions
from synapse_decisions.core.answers import Reading
from synapse_decisions.core.probability import likeliest
from synapse_decisions.core.questions import Question
from synapse_decisions.core.sources import Source
from synapse_decisions.judging.windows import pooled
from synapse_decisions.retrieval.index import Index
from synapse_decisions.retrieval.passages import windows
from synapse_decisions.retrieval.search import Corpus

TEXTS = {"boolq": 30, "ag_news": 12, "sst5": 10}
JOINED = {"boolq": 4, "ag_news": 8, "sst5": 16}
Distributions = list[dict[str, float]]
RULES: dict[str, Callable[[Distributions], dict[str, float]]] = {
    "first window": lambda each: each[0],
    "surest window": lambda each: max(each, key=lambda one: one.get("true", max(one.values()))),
    "mean of all windows": lambda each: pooled(each, [1] * len(each)),
}


class Memory:
    """So that a window which both the product and a rule read is scored once."""

    def __init__(self) -> None:
        self._readings: dict[str, Reading] = {}

    def get(self, keys: Sequence[str]) -> dict[str, Reading]:
        return {key: self._readings[key] for key in keys if key in self._readings}

    def put(self, readings: Any) -> None:
        self._readings |= readings


def long_texts(data: Path, name: str, *, training: bool) -> Iterator[tuple[str, Question, str]]:
    rows = [row for row in read_rows(data, name) if held_out(row) != training]
    [question] = load_questions(data / f"{name}.question.json").values()
    chance = random.Random(0)
    for row in rows[: TEXTS[name]]:
        if name == "boolq":
            question, parts = Noul(row["instructions"]), chance.sample(rows[TEXTS[name] :], JOINED[name])
            parts.insert(chance.randint(0, len(parts)), row)
        else:
            parts = chance.sample([one for one in rows if one["label"] != row["label"]], JOINED[name] // 4)
            parts += chance.sample([one for one in rows if one["label"] == row["label"]], JOINED[name])
        yield "\n\n".join(part["state"] for part in parts), question, str(row["label"]).lower()


def typed(port: DecisionPort, data: Path, names: Sequence[str], *, training: bool) -> None:
    port, table = port.using(cache=Memory()), []
    for name in names or TEXTS:
        right: dict[str, list[bool]] = {rule: [] for rule in (*RULES, "--long")}
        for text, question, label in long_texts(data, name, training=training):
            corpus = Corpus([Source("text", text)], [Index.of(text)])
            parts = ["\n".join(map(corpus.text, run)) for run in windows(corpus)]
            requests = [Request(state, {"q": question}, long=state is text) for state in (text, *parts)]
            whole, *each = (dict(d.answers["q"].probabilities or {}) for d in port.decide_many(requests))
            for rule, found in (
                {rule: apply(each) for rule, apply in RULES.items()} | {"--long": whole}
            ).items():
                right[rule].append(likeliest(found).lower() == label)
        table.append([name, str(TEXTS[name]), *(f"{mean(results):.2f}" for results in right.values())])
    print_table(["texts from", "texts", *RULES, "--long"], table)
