"""Count the everyday yes/no questions that are answered rightly, wrongly or not at all.

python bench/everyday.py fixtures/everyday/held-out.jsonl
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from synapse_decisions import DecisionPort, Noul, Request


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--provider", default="local")
    options = parser.parse_args()
    rows = [json.loads(line) for line in options.file.read_text("utf-8").splitlines()]
    requests = (Request(row["state"], {"q": Noul(row["instructions"], row.get("criteria"))}) for row in rows)
    outcomes = Counter({"right": 0, "wrong": 0, "abstained": 0})
    with DecisionPort.open(options.provider) as port:
        for row, decision in zip(rows, port.decide_many(requests), strict=True):
            value = decision.answers["q"].value
            outcomes["abstained" if value is None else "right" if value == row["label"] else "wrong"] += 1
    for outcome, count in outcomes.items():
        print(f"{outcome}: {count} of {len(rows)} ({count / len(rows):.1%})")


if __name__ == "__main__":
    main()
