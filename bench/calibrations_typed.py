"""Fit a model's default calibrations for nouls, choices and scores, on training families.

python bench/calibrations_typed.py --data DIR --write MODEL
"""

import argparse
import json
from pathlib import Path
from statistics import fmean

from calibrations import fit_curves, observe, ship, weight_of
from msgspec import structs

from synapse_decisions import Noul, Request, Score
from synapse_decisions.core.question_format import parse_question
from synapse_decisions.evaluation.labelled import LabelledRow, load_labelled
from synapse_decisions.inputs.questions import load_document

EVERYDAY = Path(__file__).parents[1] / "fixtures/everyday"
SETS = {
    "noul": ("boolq", "sms_spam", "prompt_injection"),
    "choice": ("ag_news", "emotion", "banking77", "clinc150"),
}
TOLERANCE = 0.075
"""A model that overstates by less is left alone: a curve would cost right answers, and spare few wrong."""
COARSER = (
    (["Negative", "Neutral", "Positive"], {"0": "0", "1": "0", "2": "1", "3": "2", "4": "2"}),
    (["Negative", "Positive"], {"0": "0", "1": "0", "3": "1", "4": "1"}),
)
"""The one set of scores has five levels. Merging them shows how much easier a shorter scale is."""


def everyday(kind: str) -> list[LabelledRow]:
    cases = [
        (raw["state"], Noul(raw["instructions"], raw.get("criteria")), json.dumps(raw["label"]))
        for raw in map(json.loads, (EVERYDAY / "tuning.jsonl").read_text("utf-8").splitlines())
    ]
    for group in load_document(EVERYDAY / "options.yaml"):
        question = parse_question(group["question"], "An everyday question")
        cases += [(state, question, gold) for gold, states in group["rows"].items() for state in states]
    blank = dict.fromkeys(("id", "language", "variant"))
    return [
        LabelledRow(
            index=index,
            family=state,
            request=Request(state, {"answer": question}),
            gold=gold,
            sha256="",
            **blank,
        )
        for index, (state, question, gold) in enumerate(cases)
        if question.type == kind
    ]


def coarser(rows: list[LabelledRow], levels: list[str], level_of: dict[str, str]) -> list[LabelledRow]:
    questions = {"answer": Score(rows[0].question.instructions, levels)}
    return [
        structs.replace(
            row, request=structs.replace(row.request, questions=questions), gold=level_of[row.gold]
        )
        for row in rows
        if row.gold in level_of
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder of labelled sets")
    parser.add_argument("--write", metavar="MODEL", required=True, help="a built-in alias's questions model")
    parser.add_argument("--limit", type=int, default=70, help="the first N training rows of each public set")
    arguments = parser.parse_args()

    def training(name: str) -> list[LabelledRow]:
        return [r for r in load_labelled(arguments.data / f"{name}.jsonl").rows if r.training][
            : arguments.limit
        ]

    kinds = {kind: {name: training(name) for name in names} for kind, names in SETS.items()}
    five = training("sst5")
    kinds["score"] = {"5": five} | {
        str(len(levels)): coarser(five, levels, merge) for levels, merge in COARSER
    }
    for kind, sets in kinds.items():
        sets["everyday"] = everyday(kind)
        observed = {name: observe(arguments.write, rows) for name, rows in sets.items()}
        excess = [fmean(max(seen.raw.values()) - seen.right for seen in part) for part in observed.values()]
        overconfidence = fmean(excess, [weight_of(name) for name in observed])
        print(f"{kind}: overstates by {overconfidence:+.3f}, and by {excess[-1]:+.3f} on everyday rows")
        ship(arguments.write, kind, fit_curves(observed) if overconfidence > TOLERANCE else None)


if __name__ == "__main__":
    main()
