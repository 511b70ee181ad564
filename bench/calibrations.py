"""Fit the default calibrations on training families, or score each set by one that was not fitted on it.

python bench/calibrations.py --data DIR                   # the left-out figures of the default model
python bench/calibrations.py --data DIR --write MODEL     # refit what the package ships for a model
"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import msgspec
from common import DEFAULT_MODEL, cache_dir, print_table
from msgspec import structs
from quality import CORPUS, Readings
from sklearn.linear_model import LogisticRegression

from synapse_decisions import DecisionPort
from synapse_decisions.config.environment import Environment
from synapse_decisions.config.provider_file import Config
from synapse_decisions.config.schema import BUILTIN_ALIASES
from synapse_decisions.core.probability import likeliest
from synapse_decisions.core.questions import Relation
from synapse_decisions.evaluation.labelled import LabelledRow, load_labelled
from synapse_decisions.evaluation.metrics import Prediction, measure
from synapse_decisions.judging.acceptance import Acceptance
from synapse_decisions.judging.calibration import Curve, DefaultCalibration, curve_name, features
from synapse_decisions.judging.shipped import SHIPPED, shipped_calibrations
from synapse_decisions.port.loop import PortLoop
from synapse_decisions.port.options import PortOptions
from synapse_decisions.providers.registry import build_route

EVIDENCE = ("scifact", "healthver", "climate_fever", "mnli")
MULTILINGUAL = "mdeberta-v3-base-mnli-xnli"
ROWS_A_SET = 200
"""Each set weighs as much as this many rows, whatever its size."""
CORPUS_WEIGHT = 4
"""Our own rows alone stand for everyday text, so they weigh as much as four public sets."""
TARGET = 0.85
THRESHOLDS = [percent / 100 for percent in range(80, 91)]


class Seen(NamedTuple):
    row: LabelledRow
    raw: dict[str, float]
    vetoed: bool

    @property
    def right(self) -> bool:
        key = likeliest(self.raw)
        two_classes = self.raw.get("contradicts") == 0
        return key == self.row.gold or (
            two_classes and (key, self.row.gold) == ("insufficient", "contradicts")
        )


def observe(model: str, rows: Sequence[LabelledRow]) -> list[Seen]:
    shipped_calibrations().clear()  # So that the port reports the model's own probabilities.
    entry = BUILTIN_ALIASES["local-multilingual" if model == MULTILINGUAL else "local"]
    if isinstance(rows[0].question, Relation):
        entry = structs.replace(entry, evidence=model)
    elif entry.questions != model:
        raise SystemExit(f"{model} answers no built-in alias's typed questions.")
    engine = PortLoop(lambda: build_route("local", Config({"local": entry}), Environment.read()))
    with DecisionPort(engine, PortOptions(cache=Readings(cache_dir("quality")))) as port:
        answers = [a for d in port.decide_many(row.request for row in rows) for a in d.answers.values()]
    return [Seen(row, a.probabilities, a.vetoed) for row, a in zip(rows, answers, strict=True) if a.judged]


def fit(sets: dict[str, list[Seen]]) -> DefaultCalibration:
    """The curves, and the lowest threshold that reaches the target on public sets that they did not see."""
    unseen = [
        predictions(fit_curves({other: seen for other, seen in sets.items() if other != name}), sets[name])
        for name in sets
        if name != "corpus"
    ]

    def accuracy(threshold: float) -> float:
        taken = ([p.right for p in part if p.accepted and p.confidence >= threshold] for part in unseen)
        return fmean([fmean(right) for right in taken if right] or [1])

    threshold = next((t for t in THRESHOLDS if accuracy(t) >= TARGET), THRESHOLDS[-1])
    return structs.replace(fit_curves(sets), threshold=threshold)


def weight_of(name: str) -> int:
    return CORPUS_WEIGHT if name in ("corpus", "everyday") else 1


def fit_curves(sets: dict[str, list[Seen]]) -> DefaultCalibration:
    groups: dict[str, list[tuple[dict[str, float], bool, float]]] = {}
    for name, observed in sets.items():
        weight = ROWS_A_SET * weight_of(name) / len(observed)
        for seen in (seen for seen in observed if not seen.vetoed):
            group = groups.setdefault(curve_name(seen.row.question, likeliest(seen.raw)), [])
            group.append((features(seen.row.question, seen.raw), seen.right, weight))
    curves = {}
    for name, group in sorted(groups.items()):
        found, right, weights = zip(*group, strict=True)
        model = LogisticRegression(C=3, solver="newton-cholesky").fit(
            [[*f.values()] for f in found], right, weights
        )
        slopes = dict(zip(found[0], model.coef_[0].round(4).tolist(), strict=True))
        curves[name] = Curve(round(float(model.intercept_[0]), 4), slopes)
    return DefaultCalibration(curves)


def predictions(calibration: DefaultCalibration | None, observed: list[Seen]) -> list[Prediction]:
    """With no calibration, the model's raw probabilities and no guards."""
    found = []
    for seen in observed:
        row, raw, vetoed = seen
        probabilities = calibration.apply(row.question, raw) if calibration else raw
        acceptance = Acceptance.of(row.question, None, calibration and calibration.threshold)
        accepted = not (calibration and vetoed) and acceptance.shortfall(probabilities) is None
        found.append(
            Prediction(
                family=row.family,
                gold=likeliest(raw) if seen.right else row.gold,
                label=likeliest(raw),
                accepted=accepted,
                probabilities=probabilities,
            )
        )
    return found


def ship(model: str, kind: str, calibration: DefaultCalibration | None) -> None:
    shipped = json.loads(SHIPPED.read_text())
    shipped.setdefault(model, {})[kind] = msgspec.to_builtins(calibration)
    shipped[model] = {name: fitted for name, fitted in shipped[model].items() if fitted}
    SHIPPED.write_text(json.dumps(shipped, indent=1, sort_keys=True) + "\n")


def report(training: dict[str, list[Seen]], held_out: dict[str, list[Seen]]) -> None:
    table = {}
    for name, observed in held_out.items():
        left_out = fit({other: seen for other, seen in training.items() if other != name})
        both = (measure(predictions(calibration, observed)) for calibration in (left_out, None))
        table[name] = [figure for m in both for figure in (m.accepted_accuracy, m.coverage, m.ece)]
    rows = [[n, *(f.text(interval=i < 3) for i, f in enumerate(figures))] for n, figures in table.items()]
    means = [
        f"{fmean(figure.value for figure in column):.3f}" for column in zip(*table.values(), strict=True)
    ]
    header = [
        "Set left out",
        "Accepted accuracy",
        "Coverage",
        "ECE",
        "Raw: accepted accuracy",
        "coverage",
        "ECE",
    ]
    print_table(header, [*rows, ["mean", *means]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder of labelled sets")
    parser.add_argument("--write", metavar="MODEL", help="a catalogue model's name")
    parser.add_argument("--limit", type=int, help="only the first N training rows of each public set")
    arguments = parser.parse_args()

    model = arguments.write or DEFAULT_MODEL
    names = (*EVIDENCE, "inferbr") if model == MULTILINGUAL else EVIDENCE
    rows = {name: load_labelled(arguments.data / f"{name}.jsonl").rows for name in names}
    training = {name: [row for row in rows[name] if row.training][: arguments.limit] for name in names}
    corpus = [row for row in load_labelled(CORPUS).rows if row.training]
    training["corpus"] = [row for row in corpus if row.language == "en" or model == MULTILINGUAL]
    observed = {name: observe(model, part) for name, part in training.items()}
    if arguments.write:
        ship(model, "relation", fit(observed))
    else:
        report(observed, {name: observe(model, [r for r in rows[name] if not r.training]) for name in names})


if __name__ == "__main__":
    main()
