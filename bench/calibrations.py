"""Fit a model's shipped judge on training families, or score each set by a judge that was not fitted on it.

python bench/calibrations.py --data DIR [MODEL]           # the left-out figures, on held-out families
python bench/calibrations.py --data DIR --write [MODEL]   # refit what the package ships
"""

import argparse
import json
import zlib
from base64 import b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

import msgspec
import numpy as np
from common import DEFAULT_MODEL, print_table
from sklearn.linear_model import LogisticRegression

from examples import EVIDENCE, Example, Examples
from synapse_decisions.core.probability import likeliest
from synapse_decisions.core.questions import RELATIONS
from synapse_decisions.evaluation.metrics import Prediction, measure
from synapse_decisions.judging.calibration import Curve, DefaultCalibration
from synapse_decisions.judging.features import with_probe
from synapse_decisions.judging.guards import objection
from synapse_decisions.judging.shipped import SHIPPED
from synapse_decisions.models.linear_probes import PROBES

PUBLIC = (*EVIDENCE, "inferbr")
ROWS = {"cases": 1200, "cases, searched": 300, "wice": 300, "scifact, searched": 150}
"""Each set weighs as much as this many rows, whatever its size. Any other weighs 250."""
PROBE_SCALE = 0.15
"""The hidden state is scaled by this, which penalises its weights far more than those of the features."""
MISSED_EVIDENCE_WEIGHT = 2
"""A wrong `insufficient` counts this much more, since its rate varies most between kinds of text."""
TARGET = 0.85
THRESHOLDS = [percent / 100 for percent in range(80, 91)]

Sets = Mapping[str, Sequence[Example]]
Probes = dict[str, np.ndarray]


def fit_curves(sets: Sets) -> tuple[dict[str, Curve], Probes]:
    """For each relation, a probe of the hidden state, and a curve that says how far to trust it.

    A probe looks surer on the rows that it was fitted on than it is on new text. So the curve sees only
    the scores of probes that were fitted without the row's family, and without the row's public set.
    """
    public = [name for name in PUBLIC if name in sets]
    rows = [
        (example, weight, fold_of(name, example, public))
        for name, examples in sets.items()
        for example, weight in zip(examples, weights_of(name, examples), strict=True)
    ]
    curves, probes = {}, {}
    for key in sorted({example.key for example, *_ in rows}):
        examples, weights, folds = zip(*(row for row in rows if row[0].key == key), strict=True)
        plain = [name for name in examples[0].features if not name.startswith("probe")]
        features = np.array([[one.features[name] for name in plain] for one in examples])
        hidden = np.array([one.hidden for one in examples])
        right, weights = np.array([one.key in one.right for one in examples]), np.array(weights)
        probes[key] = fit_probe(features, hidden, right, weights)
        scores = np.full(len(examples), hidden.mean(axis=0) @ probes[key])
        for fold in set(folds):
            out = np.array(folds) == fold
            probe = fit_probe(features[~out], hidden[~out], right[~out], weights[~out])
            scores[out] += (hidden[out] - hidden.mean(axis=0)) @ probe
        inputs = [with_probe(one.features, score) for one, score in zip(examples, scores, strict=True)]
        model = LogisticRegression(max_iter=2000).fit([[*one.values()] for one in inputs], right, weights)
        slopes = dict(zip(inputs[0], model.coef_[0].round(4).tolist(), strict=True))
        curves[key] = Curve(round(float(model.intercept_[0]), 4), slopes)
    return curves, probes


def fit_probe(features: np.ndarray, hidden: np.ndarray, right: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The hidden state's weights, in a logistic regression that has the other features too."""
    inputs = np.hstack([features, hidden])
    scale = np.r_[np.ones(features.shape[1]), np.full(hidden.shape[1], PROBE_SCALE)]
    scale = scale / np.where(inputs.std(axis=0) > 1e-3, inputs.std(axis=0), np.inf)
    model = LogisticRegression(max_iter=1000).fit((inputs - inputs.mean(axis=0)) * scale, right, weights)
    return (model.coef_[0] * scale)[features.shape[1] :].astype("<f2")


def fold_of(name: str, example: Example, public: Sequence[str]) -> int:
    """A public set is one fold. The families of any other are dealt out among them."""
    name = name.partition(",")[0]
    return public.index(name) if name in public else zlib.crc32(example.family.encode()) % len(public)


def weights_of(name: str, examples: Sequence[Example]) -> np.ndarray:
    weights = np.full(len(examples), ROWS.get(name, 250) / len(examples))
    if name == "wice":  # Its two labels count alike, though one is twice as common.
        supported = np.array(["supports" in one.right for one in examples])
        weights *= np.where(supported, 0.5 / supported.mean(), 0.5 / (1 - supported.mean()))
        weights *= [one.key != "contradicts" for one in examples]  # Its labels cannot confirm that relation.
    missed = [
        one.key == "insufficient" and one.key not in one.right and not one.features["searched"]
        for one in examples
    ]
    return weights * np.where(missed, MISSED_EVIDENCE_WEIGHT, 1)


def without(name: str, sets: Sets) -> Sets:
    return {other: examples for other, examples in sets.items() if other.partition(",")[0] != name}


def fit(sets: Sets) -> tuple[DefaultCalibration, Probes]:
    """The curves, and the lowest threshold that reaches the target on public sets that they did not see."""
    unseen = []
    for name in sets.keys() & PUBLIC:
        curves, probes = fit_curves(without(name, sets))
        unseen.append(predictions(DefaultCalibration(curves, 0), probes, sets[name]))

    def accuracy(threshold: float) -> float:
        """The mean over the sets, less its standard error."""
        taken = [[p.right for p in part if p.accepted and p.confidence >= threshold] for part in unseen]
        taken = [np.array(right) for right in taken if right] or [np.ones(1)]
        error = sum(right.var() / len(right) for right in taken) ** 0.5 / len(taken)
        return fmean(right.mean() for right in taken) - error

    curves, probes = fit_curves(sets)
    return DefaultCalibration(
        curves, next((t for t in THRESHOLDS if accuracy(t) >= TARGET), THRESHOLDS[-1])
    ), probes


def predictions(
    judge: DefaultCalibration | None, probes: Probes, examples: Sequence[Example]
) -> list[Prediction]:
    """With no judge, the model's raw probabilities at 0.8, and no guards."""
    found = []
    for one in examples:
        features = with_probe(one.features, float(one.hidden @ probes[one.key]) if judge else 0)
        probabilities = judge.apply(one.question, one.raw, features) if judge else one.raw
        key = likeliest(probabilities)
        vetoed = judge and (one.foreign or objection(key, one.premise, one.question.claim))
        found.append(
            Prediction(
                family=one.family,
                gold=key if key in one.right else next(name for name in RELATIONS if name in one.right),
                label=key,
                accepted=not vetoed and probabilities[key] >= (judge.threshold if judge else 0.8),
                probabilities=probabilities,
            )
        )
    return found


def ship(model: str, kind: str, calibration: DefaultCalibration | None) -> None:
    shipped = json.loads(SHIPPED.read_text())
    shipped.setdefault(model, {})[kind] = msgspec.to_builtins(calibration)
    shipped[model] = {name: fitted for name, fitted in shipped[model].items() if fitted}
    SHIPPED.write_text(json.dumps(shipped, indent=1, sort_keys=True) + "\n")


def ship_probes(model: str, probes: Probes) -> None:
    shipped = json.loads(PROBES.read_text())
    shipped.setdefault(model, {}).update(
        {key: b64encode(one.tobytes()).decode() for key, one in probes.items()}
    )
    PROBES.write_text(json.dumps(shipped, indent=1, sort_keys=True) + "\n")


def report(training: Sets, held_out: Sets) -> None:
    """Each set's curves and probes are fitted without it. The threshold is the one that is shipped."""
    table, threshold = {}, fit(training)[0].threshold
    print(f"Threshold: {threshold}")
    for name, examples in held_out.items():
        curves, probes = fit_curves(without(name, training))
        judge = DefaultCalibration(curves, threshold)
        both = (measure(predictions(one, probes, examples)) for one in (judge, None))
        table[name] = [one for m in both for one in (m.accepted_accuracy, m.coverage, m.ece)]
    rows = [[n, *(f.text(interval=i < 3) for i, f in enumerate(figures))] for n, figures in table.items()]
    means = [
        f"{fmean(figure.value for figure in column):.3f}" for column in zip(*table.values(), strict=True)
    ]
    figures = ["Accepted accuracy", "Coverage", "ECE"]
    print_table(["Set left out", *figures, *(f"Raw: {name}" for name in figures)], [*rows, ["mean", *means]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", nargs="?", default=DEFAULT_MODEL, help="a catalogue model's name")
    parser.add_argument("--data", type=Path, required=True, help="the folder of labelled sets")
    parser.add_argument("--write", action="store_true")
    parser.add_argument("--limit", type=int, help="only the first N rows of each public or searched set")
    arguments = parser.parse_args()

    examples = Examples(arguments.model, arguments.data, arguments.limit)
    if not arguments.write:
        report(examples.training(), examples.held_out())
        return
    judge, probes = fit(examples.training())
    ship(arguments.model, "relation", judge)
    ship_probes(arguments.model, probes)


if __name__ == "__main__":
    main()
