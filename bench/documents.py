"""Long sources: quality on held-out families, and speed.

python bench/documents.py quality|typed --data DATA
python bench/documents.py speed --data DATA
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import Any

from common import held_out, print_table, read_rows
from documents_speed import speed
from documents_typed import typed

from synapse_decisions import Answer, DecisionPort, Request
from synapse_decisions.core.probability import likeliest
from synapse_decisions.core.questions import Relation

Row = dict[str, Any]
REPORTED = ("wice", "contract_nli", "scifact", "scifact:verify")


def scores(rows: Sequence[Row], answers: Sequence[Answer]) -> list[str]:
    labels = sorted({row["label"] for row in rows})
    leanings = [likeliest(answer.probabilities) if answer.probabilities else None for answer in answers]
    given = [key if key is None or key in labels else "not_supported" for key in leanings]
    right = [key == row["label"] for key, row in zip(given, rows, strict=True)]
    recalls = [mean(ok for ok, row in zip(right, rows, strict=True) if row["label"] == one) for one in labels]
    accepted = [ok for ok, answer in zip(right, answers, strict=True) if answer.status == "answered"]
    figures = (mean(right), mean(recalls), len(accepted) / len(rows), mean(accepted or [float("nan")]))
    unjudged = sum(not answer.judged for answer in answers)
    return [str(len(rows)), str(unjudged), *(f"{figure:.3f}" for figure in figures)]


def quality(port: DecisionPort, data: Path, names: Sequence[str], *, training: bool = False) -> None:
    """As with --long, or as by `verify`, which takes passages and sentences even where all would fit."""
    table = []
    for name in names or REPORTED:
        file, _, as_verify = name.partition(":")
        rows = [row for row in read_rows(data, file) if held_out(row) != training]
        states = ([row["source"]] if as_verify else row["source"] for row in rows)
        requests = (
            Request(state, {"relation": Relation(row["claim"])}, long=True)
            for state, row in zip(states, rows, strict=True)
        )
        answers = [decision.answers["relation"] for decision in port.decide_many(requests)]
        table.append([name, *scores(rows, answers)])
    print_table(["set", "rows", "not judged", "accuracy", "balanced", "accepted", "right of those"], table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=["quality", "typed", "speed"])
    parser.add_argument("--data", type=Path, required=True, help="The folder of labelled sets.")
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME", help="Some sets, or some timings.")
    parser.add_argument("--provider", default="local")
    parser.add_argument("--training", action="store_true", help="Use the training families.")
    given = parser.parse_args()
    if given.task == "speed":
        speed(given.data, given.only)
        return
    with DecisionPort.open(given.provider) as port:
        measure = quality if given.task == "quality" else typed
        measure(port, given.data, given.only, training=given.training)


if __name__ == "__main__":
    main()
