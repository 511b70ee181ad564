"""Long sources: fitting the shipped calibration, quality on held-out families, and speed.

python bench/documents.py fit|quality|typed --data DATA
python bench/documents.py speed --data DATA
"""

import argparse
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mean
from typing import Any
from unittest.mock import patch

import numpy as np
from common import DEFAULT_MODEL, held_out, print_table, read_rows
from documents_speed import speed
from documents_typed import typed

from synapse_decisions import Answer, DecisionPort, Request
from synapse_decisions.core.probability import likeliest
from synapse_decisions.core.questions import Relation
from synapse_decisions.judging.combining import features
from synapse_decisions.judging.shipped import WEIGHINGS

Row = dict[str, Any]
FIXTURES = Path(__file__).parents[1] / "fixtures"
FITTED_ON = {"wice": 184, "scifact": 100}
"""The first training rows of each. ContractNLI has only 17 claims, so none of it is used."""
REPORTED = {
    "wice": None,
    "contract_nli": None,
    "scifact": None,
    "scifact:verify": None,
    "faithbench:verify": 40,
}
PENALTY = 0.001
ALLOWED = {
    "supports": (1, 0, 0),
    "contradicts": (0, 1, 0),
    "insufficient": (0, 0, 1),
    "not_supported": (0, 1, 1),
}


def fit(port: DecisionPort, data: Path) -> None:
    """Rewrite the shipped calibration, from training families only."""
    sets = [[r for r in read_rows(data, name) if not held_out(r)][:most] for name, most in FITTED_ON.items()]
    corpus = read_rows(FIXTURES / "corpus", "evidence")
    sets.append([row for row in corpus if not held_out(row) and row["language"] == "en"][:160])
    examples = []
    for rows in sets:
        found = features_of(port, rows)
        share = mean(label == "supports" for _, label in found)
        binary = any(label == "not_supported" for _, label in found)
        for values, label in found:  # A set with two labels is weighted as if they were even.
            examples.append(
                (values, label, 0.5 / (share if label == "supports" else 1 - share) if binary else 1)
            )
    WEIGHINGS.write_text(json.dumps({DEFAULT_MODEL: regress(examples)}, indent=1, sort_keys=True) + "\n")


def features_of(port: DecisionPort, rows: Iterable[Row]) -> list[tuple[dict[str, float], str]]:
    """What the product computes for each row whose claim is one sentence."""
    found = []
    for row in rows:
        with patch("synapse_decisions.judging.claims.features", wraps=features) as spy:
            port.verify(row["claim"], {"source": row["source"]})
        if spy.call_count == 1:
            found.append((features(*spy.call_args.args), row["label"]))
    return found


def regress(examples: Sequence[tuple[dict[str, float], str, float]]) -> dict[str, dict[str, float]]:
    """A logistic regression in which `not_supported` stands for either of two answers."""
    from scipy.optimize import minimize
    from scipy.special import softmax

    names = list(examples[0][0])
    inputs = np.array([list(values.values()) for values, _, _ in examples])
    allowed = np.array([ALLOWED[label] for _, label, _ in examples])
    weights = np.array([weight for _, _, weight in examples])

    def loss(flat: Any) -> float:
        matrix = flat.reshape(-1, 2)
        chances = softmax(np.c_[inputs @ matrix, np.zeros(len(inputs))], axis=1)
        return -np.mean(weights * np.log((chances * allowed).sum(axis=1))) + PENALTY * np.sum(matrix[1:] ** 2)

    columns = minimize(loss, np.zeros(2 * len(names))).x.reshape(-1, 2).round(4).T.tolist()
    keys = ("supports", "contradicts")
    return {key: dict(zip(names, column, strict=True)) for key, column in zip(keys, columns, strict=True)}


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
        rows = [row for row in read_rows(data, file) if held_out(row) != training][: REPORTED[name]]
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
    parser.add_argument("task", choices=["fit", "quality", "typed", "speed"])
    parser.add_argument("--data", type=Path, required=True, help="The folder of labelled sets.")
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME", help="Some sets, or some timings.")
    parser.add_argument("--training", action="store_true", help="Use the training families.")
    given = parser.parse_args()
    if given.task == "speed":
        speed(given.data, given.only)
        return
    with DecisionPort.open("local") as port:
        if given.task == "fit":
            fit(port, given.data)
        else:
            (quality if given.task == "quality" else typed)(
                port, given.data, given.only, training=given.training
            )


if __name__ == "__main__":
    main()
