"""How often each kind of unsupported claim is wrongly accepted, and how often its near twins are answered.

python bench/kinds.py fixtures/kinds/held-out.jsonl [--provider ALIAS] [--searched] [--show]
"""

import argparse
from collections import defaultdict
from pathlib import Path

from common import print_table, read_rows

from examples import among_others
from synapse_decisions import DecisionPort, Request


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--provider", default="local")
    parser.add_argument("--searched", action="store_true", help="use `verify`, with other paragraphs around")
    parser.add_argument("--show", action="store_true", help="print each wrong answer and unanswered twin")
    arguments = parser.parse_args()

    rows = read_rows(arguments.file.parent, arguments.file.stem)
    if arguments.searched:
        rows = among_others(rows)
        requests = [Request.verify(row["claim"], {"source": row["source"]}) for row in rows]
    else:
        requests = [Request.classify(row["source"], row["claim"]) for row in rows]
    traps, twins = defaultdict(list), defaultdict(list)
    with DecisionPort.open(arguments.provider) as port:
        for row, decision in zip(rows, port.decide_many(requests), strict=True):
            value = decision.answers["relation"].value
            (twins if row["label"] == "supports" else traps)[row["variant"]].append((value, row["label"]))
            if arguments.show and (value == "supports") != (row["label"] == "supports"):
                print(row["variant"], row["label"], value, row["source"][:200], "|", row["claim"])

    def count(found: list[tuple[str | None, str]], *values: str | None) -> str:
        return str(sum(value in (values or [label]) for value, label in found))

    header = [
        "Kind",
        "Unsupported",
        "Accepted as `supports`",
        "Given its label",
        "Supported twins",
        "Answered",
        "Denied",
    ]
    print_table(
        header,
        [
            [
                *(kind, str(len(traps[kind])), count(traps[kind], "supports"), count(traps[kind])),
                *(
                    str(len(twins[kind])),
                    count(twins[kind]),
                    count(twins[kind], "contradicts", "insufficient"),
                ),
            ]
            for kind in sorted(traps | twins)
        ],
    )


if __name__ == "__main__":
    main()
