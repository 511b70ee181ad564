"""How well `verify` gates assistants' answers, with default settings.

python bench/answers.py --data DIR [--only ragtruth refusals faithbench cases denials caveats]
"""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from answers_planted import planted, with_caveats
from common import cache_dir, held_out, print_table, read_rows
from quality import Readings
from sklearn.metrics import f1_score, roc_auc_score

from examples import FIXTURES, Row
from synapse_decisions import Answer, DecisionPort, Request

PARTS = ("ragtruth", "refusals", "faithbench", "cases", "denials", "caveats")


def requests_of(rows: Sequence[Row]) -> list[Request]:
    """A row with no sources is checked against its question, which is enough to see whether it declines."""
    return [
        Request.verify(
            row["claim"],
            row.get("sources") or [row.get("source") or row["question"]],
            question=row.get("question"),
        )
        for row in rows
    ]


def verified(port: DecisionPort, rows: Sequence[Row]) -> list[Answer]:
    return [decision.answers["relation"] for decision in port.decide_many(requests_of(rows))]


def gate_row(name: str, rows: Sequence[Row], answers: Sequence[Answer]) -> list[str]:
    """An answer that claims nothing has no risk, and does not pass. One that could not be judged has all."""
    bad = np.array([row["label"] != "supports" for row in rows])
    risk = np.array(
        [1 - one.probabilities["supports"] if one.probabilities else float(not one.judged) for one in answers]
    )
    passed = np.array([one.value == "supports" for one in answers])
    conflicts = np.array([one.reason == "conflicting_evidence" for one in answers])
    scores = (roc_auc_score(bad, risk), f1_score(bad, risk > 0.5), f1_score(bad, ~passed))
    shares = (passed[~bad], passed[bad], conflicts[~bad])
    return [
        name,
        *(f"{one:.3f}" for one in scores),
        *(f"{one.sum()} of {len(one)} ({one.mean():.0%})" for one in shares),
    ]


def kind_rows(rows: Sequence[Row], answers: Sequence[Answer]) -> list[list[str]]:
    passed = defaultdict(list)
    for row, answer in zip(rows, answers, strict=True):
        passed[row["variant"], row["label"] == "supports"].append(answer.value == "supports")
    return [
        [kind, *(f"{sum(passed[kind, sound])} of {len(passed[kind, sound])}" for sound in (False, True))]
        for kind in sorted({kind for kind, _ in passed})
    ]


def planted_rows(port: DecisionPort, rows: Sequence[Row]) -> list[list[str]]:
    """Each statement is a claim by itself, and is then said twice, which makes it one of several."""
    twice = [row | {"claim": f"{row['claim']}\n\n{row['claim']}"} for row in rows]
    return [
        [name, *kind_rows(some, verified(port, some))[0][1:]]
        for name, some in (("Alone", rows), ("Said twice", twice))
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder of labelled sets")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--provider", default="local")
    parser.add_argument("--limit", type=int, help="only the first N held-out rows of each public set")
    arguments = parser.parse_args()

    with DecisionPort.open(arguments.provider) as opened:
        port = opened.using(cache=Readings(cache_dir("quality")))
        for name in arguments.only:
            if name in ("denials", "caveats"):
                rows = planted(arguments.data, "held-out") if name == "denials" else with_caveats("held-out")
                header = ["The statement is", f"Passed despite {name}", "Passed beside harmless ones"]
                print_table(header, planted_rows(port, rows[: arguments.limit]))
                continue
            if name == "cases":
                rows = read_rows(FIXTURES / "answers", "held-out")
                print_table(
                    ["Kind", "Unsupported ones passed", "Sound ones passed"],
                    kind_rows(rows, verified(port, rows)),
                )
                continue
            rows = [row for row in read_rows(arguments.data, name) if held_out(row)][: arguments.limit]
            answers = verified(port, rows)
            if name == "refusals":
                right = [
                    one.declined == (row["label"] == "declines")
                    for row, one in zip(rows, answers, strict=True)
                ]
                print(f"`declined` is right on {sum(right)} of {len(right)} ({np.mean(right):.1%}).")
            else:
                header = [
                    "Set",
                    "AUROC",
                    "F1 at 0.5",
                    "F1 of not passing",
                    "Grounded passed",
                    "Others passed",
                    "Grounded called conflicts",
                ]
                print_table(header, [gate_row(name, rows, answers)])


if __name__ == "__main__":
    main()
