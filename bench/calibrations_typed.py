"""Fit a model's default calibrations for nouls, choices and scores, on training families.

python bench/calibrations_typed.py --data DIR --write ALIAS
"""

import argparse
import json
from pathlib import Path
from statistics import fmean

from calibrations import ship
from common import cache_dir
from msgspec import structs
from quality import Readings
from sklearn.linear_model import LogisticRegression

from synapse_decisions import DecisionPort, Noul, Request, Score
from synapse_decisions.config.schema import BUILTIN_ALIASES
from synapse_decisions.core.answers import Reading
from synapse_decisions.core.probability import likeliest
from synapse_decisions.core.question_format import parse_question
from synapse_decisions.evaluation.labelled import LabelledRow, load_labelled
from synapse_decisions.inputs.questions import load_document
from synapse_decisions.judging.calibration import Curve, DefaultCalibration
from synapse_decisions.judging.features import features_of
from synapse_decisions.judging.shipped import shipped_calibrations

EVERYDAY = Path(__file__).parents[1] / "fixtures/everyday"
SETS = {
    "noul": ("boolq", "sms_spam", "prompt_injection"),
    "choice": ("ag_news", "emotion", "banking77", "clinc150"),
}
ROWS, EVERYDAY_ROWS = 200, 800
"""Each set weighs as much as this many rows. Our own alone stand for everyday text, so they weigh more."""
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


def observe(alias: str, rows: list[LabelledRow]) -> list[tuple[dict[str, float], float, bool]]:
    """For each row that no doubt stops: its features, its top probability, and whether it is right."""
    shipped_calibrations().clear()  # The port then reports the model's own probabilities.
    with DecisionPort.open(alias) as port:
        decisions = port.using(cache=Readings(cache_dir("quality"))).decide_many(row.request for row in rows)
        answers = [answer for decision in decisions for answer in decision.answers.values()]
    return [
        (
            features_of(row.question, "", Reading(probabilities=raw)),
            max(raw.values()),
            likeliest(raw) == row.gold,
        )
        for row, answer in zip(rows, answers, strict=True)
        if (raw := answer.probabilities) and not answer.vetoed
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder of labelled sets")
    parser.add_argument("--write", metavar="ALIAS", required=True, help="a built-in alias")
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
        weights = [
            (EVERYDAY_ROWS if name == "everyday" else ROWS) / len(part)
            for name, part in observed.items()
            for _ in part
        ]
        features, tops, right = zip(*(one for part in observed.values() for one in part), strict=True)
        excess = fmean([top - is_right for top, is_right in zip(tops, right, strict=True)], weights)
        print(f"{kind}: overstates by {excess:+.3f}")
        model = LogisticRegression(C=3).fit([[*one.values()] for one in features], right, weights)
        slopes = dict(zip(features[0], model.coef_[0].round(4).tolist(), strict=True))
        curves = {"any": Curve(round(float(model.intercept_[0]), 4), slopes)}
        ship(
            BUILTIN_ALIASES[arguments.write].questions,
            kind,
            DefaultCalibration(curves) if excess > TOLERANCE else None,
        )


if __name__ == "__main__":
    main()
