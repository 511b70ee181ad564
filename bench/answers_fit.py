"""Fit the part of a model's shipped judge that is for assistants' answers, on training families.

python bench/answers_fit.py --data DIR [MODEL] [--limit N]

It builds on the judge from `calibrations.py` and the weights from `framing.py`, so run those first.
"""

import argparse
import asyncio
import zlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from answers_acts import fit_acts
from answers_examples import Example, examples_of, lone_judge, searches_of, training_rows
from calibrations import ship, ship_probes
from common import DEFAULT_MODEL, print_table
from inference import Inference
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from synapse_decisions.judging.calibration import Curve, DefaultCalibration
from synapse_decisions.judging.conflicts import LEAST_CONFLICT
from synapse_decisions.judging.statements import capped
from synapse_decisions.judging.whole import pooled

WEIGHTS = {"ragtruth": 2, "answers": 1, "cases": 0.5, "wice": 1.5, "unfounded": 1}
STATEMENT_SCALE, CONFLICT_SCALE = 0.12, 0.12
"""The hidden state is scaled by these, which penalises its weights far more than those of the features."""
FOLDS = 5
POOLING = 1.5
"""On RAGTruth's training families, powers from 1 to 3 rank answers alike. Above 1 spares long answers."""
THRESHOLD = 0.92
"""For several statements. About two in three of RAGTruth's grounded training answers reach it."""


def fit(examples: Sequence[Example], hidden_scale: float) -> tuple[Curve, np.ndarray, np.ndarray]:
    """The curve, its probe, and each example's chance from a fit that left its family out."""
    names = [name for name in examples[0].features if name != "probe"]
    raw = np.array([[*(one.features[name] for name in names), *one.hidden] for one in examples])
    centre = raw.mean(axis=0)
    scale = np.where(np.arange(raw.shape[1]) < len(names), 1, hidden_scale) / np.maximum(
        raw.std(axis=0), 1e-2
    )
    inputs, labels = (raw - centre) * scale, np.array([one.label for one in examples])
    weights = np.array([WEIGHTS[one.row["set"]] for one in examples])
    folds = np.array([zlib.crc32(one.row["family"].encode()) % FOLDS for one in examples])
    model, unseen = LogisticRegression(max_iter=1000), np.zeros(len(examples))
    for fold in range(FOLDS):
        out = folds == fold
        unseen[out] = model.fit(inputs[~out], labels[~out], weights[~out]).predict_proba(inputs[out])[:, 1]
    slopes = model.fit(inputs, labels, weights).coef_[0] * scale
    slopes[len(names) :] = probe = slopes[len(names) :].astype("<f2")
    named = dict(zip(names, slopes.round(4).tolist(), strict=False))
    return Curve(round(float(model.intercept_[0] - centre @ slopes), 4), named | {"probe": 1}), probe, unseen


def report(
    statements: Sequence[Example],
    chances: np.ndarray,
    rivals: Sequence[Example],
    denying: np.ndarray,
    lone: float,
) -> None:
    rows = {id(one.row): one.row for one in (*statements, *rivals)}
    stopped = {id(one.row) for one in statements if one.vetoed}
    stopped |= {id(one.row) for one, chance in zip(rivals, denying, strict=True) if chance >= LEAST_CONFLICT}
    by_row, groups = defaultdict(list), defaultdict(list)
    for one, chance in zip(statements, chances, strict=True):
        by_row[id(one.row)].append(chance)
    for key, row in rows.items():
        if row["set"] == "unfounded":
            continue
        name = row["variant"] if row["set"] == "answers" else row["set"]
        groups[name].append(
            (
                row["label"] == "supports",
                (chance := pooled(by_row[key] or [1], POOLING)),
                key not in stopped and chance >= (THRESHOLD if len(by_row[key]) > 1 else lone),
            )
        )

    table = []
    for name, group in groups.items():
        grounded, scores, passed = map(np.array, zip(*group, strict=True))
        figures = (roc_auc_score(grounded, scores), passed[grounded].mean(), passed[~grounded].mean())
        table.append([name, *(f"{figure:.3f}" for figure in figures)])
        table[-1][1] = "–" if name == "conflict" else table[-1][1]  # A conflict is a veto, and has no score.
    print_table(["In cross-validation", "AUROC", "Grounded passed", "Others passed"], table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", nargs="?", default=DEFAULT_MODEL, help="a catalogue model's name")
    parser.add_argument("--data", type=Path, required=True, help="the folder of labelled sets")
    parser.add_argument("--limit", type=int, help="only the first N training rows of RAGTruth and WiCE")
    arguments = parser.parse_args()

    inference = Inference(arguments.model)
    curves, probes = fit_acts(inference, arguments.data)
    searched = asyncio.run(searches_of(training_rows(arguments.data, arguments.limit)))
    statements, rivals = examples_of(arguments.model, inference, searched)
    curves["statement"], probes["statement"], chances = fit(statements, STATEMENT_SCALE)
    chances = np.array(
        [capped(chance, one.features) for chance, one in zip(chances, statements, strict=True)]
    )
    curves["conflict"], probes["conflict"], denying = fit(rivals, CONFLICT_SCALE)
    report(statements, chances, rivals, denying, lone_judge(arguments.model).threshold)
    ship(arguments.model, "answer", DefaultCalibration(curves, THRESHOLD, POOLING))
    ship_probes(arguments.model, probes)


if __name__ == "__main__":
    main()
