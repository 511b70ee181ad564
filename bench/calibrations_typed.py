"""Fit an alias's shipped judge for nouls, choices and scores, on tasks that its adapter has not seen.

python bench/calibrations_typed.py --data DIR ALIAS
"""

import argparse
from pathlib import Path
from statistics import fmean

from calibrations import ship
from common import cache_dir
from quality import Readings
from sklearn.linear_model import LogisticRegression
from tasks import CALIBRATING_ROWS, FIXTURES, PUBLIC, Row, own_rows, public_rows, read_tasks

from synapse_decisions import DecisionPort, Request
from synapse_decisions.config.schema import BUILTIN_ALIASES
from synapse_decisions.core.answers import Reading
from synapse_decisions.core.probability import likeliest
from synapse_decisions.judging.calibration import Curve, DefaultCalibration
from synapse_decisions.judging.features import features_of
from synapse_decisions.judging.shipped import shipped_calibrations

SETS = (*PUBLIC, "ag_news", "emotion")
PUBLIC_SHARE = 1 / 3
"""Their share of the weight. The tasks come from the adapter's own writers, and so flatter it."""


def calibrating_rows(data: Path) -> list[Row]:
    rows = [*own_rows(calibrating=True), *read_tasks(FIXTURES / "everyday/tuning.jsonl")]
    for name in SETS:
        rows += public_rows(data, name)[PUBLIC.get(name, 0) :][:CALIBRATING_ROWS]
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("alias", choices=[name for name in BUILTIN_ALIASES if name != "rules"])
    parser.add_argument("--data", type=Path, required=True, help="the folder of labelled sets")
    arguments = parser.parse_args()
    rows, observed = calibrating_rows(arguments.data), {"noul": [], "choice": [], "score": []}
    shipped_calibrations().clear()  # The port then reports the model's own probabilities.
    with DecisionPort.open(arguments.alias) as port:
        requests = (Request(row.state, {"answer": row.question}) for row in rows)
        decisions = port.using(cache=Readings(cache_dir("quality"))).decide_many(requests)
        for row, decision in zip(rows, decisions, strict=True):
            answer = decision.answers["answer"]
            if (raw := answer.probabilities) and not answer.vetoed:
                features = features_of(row.question, "", Reading(probabilities=raw))
                observed[answer.type].append((features, likeliest(raw) == row.gold, row.task in SETS))
    for kind, seen in observed.items():
        features, right, is_public = zip(*seen, strict=True)
        weights = [
            PUBLIC_SHARE / fmean(is_public) if one else (1 - PUBLIC_SHARE) / (1 - fmean(is_public))
            for one in is_public
        ]
        model = LogisticRegression(C=3).fit([[*one.values()] for one in features], right, weights)
        slopes = dict(zip(features[0], model.coef_[0].round(4).tolist(), strict=True))
        curve = Curve(round(float(model.intercept_[0]), 4), slopes)
        print(f"{kind}: {sum(right)} of {len(right)} right, {curve}")
        ship(BUILTIN_ALIASES[arguments.alias].questions, kind, DefaultCalibration({"any": curve}))


if __name__ == "__main__":
    main()
