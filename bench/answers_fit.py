"""Fit the part of a model's shipped judge that is for assistants' answers, on training families.

python bench/answers_fit.py --data DIR [MODEL] [--limit N]

It builds on the judge from `calibrations.py` and the weights from `framing.py`, so run those first.
"""

import argparse
import asyncio
import zlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from answers_acts import fit_acts
from answers_caveats import caveat_examples
from answers_examples import Example, Rival, Statement, examples_of, lone_judge, searches_of, training_rows
from calibrations import ship, ship_probes
from common import DEFAULT_MODEL, print_table
from inference import Inference
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from synapse_decisions.judging.calibration import Curve, DefaultCalibration
from synapse_decisions.judging.caveats import LEAST_CHANCE
from synapse_decisions.judging.claims import SETTLED
from synapse_decisions.judging.conflicts import LEAST_CHANCES
from synapse_decisions.judging.statements import capped
from synapse_decisions.judging.suspects import LEAST_SUSPICION, WORD_FEATURE
from synapse_decisions.judging.whole import pooled

WEIGHTS = {"ragtruth": 2, "answers": 1, "cases": 0.5, "wice": 1.5, "unfounded": 1, "planted": 1, "caveats": 1}
FIRST_SCALE, STATEMENT_SCALE, CONFLICT_SCALE, DENIAL_SCALE = 0.06, 0.12, 0.12, 0.05
"""The hidden state is scaled by these, which penalises its weights far more than those of the features."""
CAVEAT_SCALE = 0.1
WORD_SCALE, WORD_FAMILIES = 0.5, 30
"""So are a rival's words. Only those of this many families count, which leaves out the words of a topic."""
FOLDS = 5
POOLING = 1.5
"""On RAGTruth's training families, powers from 1 to 3 rank answers alike. Above 1 spares long answers."""
THRESHOLD = 0.92
"""For several statements. About two in three of RAGTruth's grounded training answers reach it."""


class Fitted(NamedTuple):
    curve: Curve
    probe: np.ndarray
    unseen: np.ndarray
    """Each example's chance, from a fit that left its family out."""


def fit(examples: Sequence[Example], hidden_scale: float, taught: Callable[[Example], bool] = bool) -> Fitted:
    """Only the examples that are `taught` shape the curve, but all get a chance."""
    names = _feature_names(examples)
    raw = np.array([[*(one.features.get(name, 0) for name in names), *one.hidden] for one in examples])
    used = np.array([taught(one) for one in examples])
    centre = raw[used].mean(axis=0)
    scale = np.where(np.arange(raw.shape[1]) < len(names), 1, hidden_scale) / np.maximum(
        raw[used].std(axis=0), 1e-2
    )
    scale[np.flatnonzero([name.startswith(WORD_FEATURE) for name in names])] = WORD_SCALE
    inputs, labels = (raw - centre) * scale, np.array([one.label for one in examples])
    weights = np.array([WEIGHTS[one.row["set"]] for one in examples])
    folds = np.array([zlib.crc32(one.row["family"].encode()) % FOLDS for one in examples])
    model, unseen = LogisticRegression(max_iter=1000), np.zeros(len(examples))
    for fold in range(FOLDS):
        rest, out = used & (folds != fold), folds == fold
        unseen[out] = model.fit(inputs[rest], labels[rest], weights[rest]).predict_proba(inputs[out])[:, 1]
    slopes = model.fit(inputs[used], labels[used], weights[used]).coef_[0] * scale
    slopes[len(names) :] = probe = slopes[len(names) :].astype("<f2")
    named = dict(zip(names, slopes.round(4).tolist(), strict=False)) | ({"probe": 1} if probe.size else {})
    return Fitted(Curve(round(float(model.intercept_[0] - centre @ slopes), 4), named), probe, unseen)


def _feature_names(examples: Sequence[Example]) -> list[str]:
    families = defaultdict(set)
    for one in examples:
        for name in one.features:
            families[name].add(one.row["family"])
    return sorted(name for name, seen in families.items() if len(seen) >= WORD_FAMILIES)


def _is_not_planted(example: Example) -> bool:
    return example.row["set"] != "planted"


def fit_all(statements: Sequence[Statement], rivals: Sequence[Rival]) -> dict[str, Fitted]:
    read = [one.read for one in rivals]
    return {
        "first": fit([one.first for one in statements], FIRST_SCALE, _is_not_planted),
        "statement": fit([one.whole for one in statements], STATEMENT_SCALE, _is_not_planted),
        # Harmless sentences that were written to look like denials are worth a reading too.
        "suspect": fit(
            [one.unread for one in rivals], 0, lambda one: one.label or one.row["set"] == "ragtruth"
        ),
        "conflict": fit(read, CONFLICT_SCALE, _is_not_planted),
        "denial": fit(read, DENIAL_SCALE),
    }


def fit_caveats(examples: Sequence[Example]) -> Fitted:
    fitted = fit(examples, CAVEAT_SCALE)
    groups = defaultdict(list)
    for one, chance in zip(examples, fitted.unseen, strict=True):
        groups[one.row["set"] + (", with a caveat" if one.label else "")].append(chance >= LEAST_CHANCE)
    print_table(
        ["Statements, in cross-validation", "Withheld for a caveat"],
        ([name, f"{np.mean(withheld):.3f}"] for name, withheld in sorted(groups.items())),
    )
    return fitted


def report(
    statements: Sequence[Statement], rivals: Sequence[Rival], fitted: Mapping[str, Fitted], lone: float
) -> None:
    rows = {id(one.row): one.row for one, *_ in (*statements, *rivals)}
    stopped, by_row, groups = set(), defaultdict(list), defaultdict(list)
    for number, one in enumerate(statements):
        is_settled = one.can_settle and fitted["first"].unseen[number] >= SETTLED
        example, curve = (one.first, "first") if is_settled else (one.whole, "statement")
        by_row[id(example.row)].append(capped(fitted[curve].unseen[number], example.features))
        stopped |= {id(example.row)} if example.vetoed else set()
    for number, rival in enumerate(rivals):
        is_read = rival.always_read or fitted["suspect"].unseen[number] >= LEAST_SUSPICION
        if is_read and any(fitted[name].unseen[number] >= least for name, least in LEAST_CHANCES.items()):
            stopped.add(id(rival.read.row))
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
        if name in ("conflict", "planted"):  # A conflict is a veto, and has no score.
            table[-1][1] = "–"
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
    others = [one for one in searched if one[0]["set"] != "caveats"]
    statements, rivals = examples_of(arguments.model, inference, others)
    fitted = fit_all(statements, rivals)
    report(statements, rivals, fitted, lone_judge(arguments.model).threshold)
    fitted["caveat"] = fit_caveats(caveat_examples(arguments.model, inference, searched))
    curves |= {name: one.curve for name, one in fitted.items()}
    probes |= {name: one.probe for name, one in fitted.items() if one.probe.size}
    ship(arguments.model, "answer", DefaultCalibration(curves, THRESHOLD, POOLING))
    ship_probes(arguments.model, probes)


if __name__ == "__main__":
    main()
