"""Score files of typed questions, by type of question or by kind of case.

python bench/typed.py fixtures/everyday/held-out.jsonl DIR/clsfr.jsonl
python bench/typed.py --kinds fixtures/tasks/held-out.jsonl
"""

import argparse
from collections import defaultdict
from pathlib import Path

from common import cache_dir, print_table
from quality import Readings
from tasks import read_tasks

from synapse_decisions import DecisionPort, Request
from synapse_decisions.core.answers import key_of
from synapse_decisions.core.probability import likeliest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--provider", default="local")
    parser.add_argument("--kinds", action="store_true", help="each task has two hard rows, then two twins")
    options = parser.parse_args()
    with DecisionPort.open(options.provider) as plain:
        port = plain.using(cache=Readings(cache_dir("quality")))
        for path in options.files:
            rows, groups = list(read_tasks(path)), defaultdict(list)
            decisions = port.decide_many(Request(row.state, {"q": row.question}) for row in rows)
            for number, (row, decision) in enumerate(zip(rows, decisions, strict=True)):
                answer = decision.answers["q"]
                kind = row.task.partition("__")[0] + (", twins" if number % 4 > 1 else "")
                leaning = answer.probabilities and likeliest(answer.probabilities)
                for name in (kind if options.kinds else answer.type, "all"):
                    groups[name].append((leaning == row.gold, key_of(answer) is not None))
            table = [_figures(name, groups[name]) for name in sorted(groups)]
            print_table(
                [
                    path.name,
                    "Rows",
                    "Accuracy",
                    "Accepted, right",
                    "Accepted, wrong",
                    "Coverage",
                    "Accepted accuracy",
                ],
                table,
            )


def _figures(name: str, outcomes: list[tuple[bool, bool]]) -> list[str]:
    rows, right, wrong = len(outcomes), outcomes.count((True, True)), outcomes.count((False, True))
    accuracy = sum(is_right for is_right, _ in outcomes) / rows
    shares = (right + wrong) / rows, right / max(1, right + wrong)
    return [name, str(rows), f"{accuracy:.3f}", str(right), str(wrong), *(f"{one:.3f}" for one in shares)]


if __name__ == "__main__":
    main()
