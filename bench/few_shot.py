"""Few-shot accuracy on held-out families, and how often the certified risk is exceeded over random splits.

python bench/few_shot.py --data DIR [--sets banking77 clinc150 sst5]
"""

import argparse
from pathlib import Path
from statistics import median

import numpy as np
from common import cache_dir, print_table
from quality import Readings

from synapse_decisions import DecisionPort, calibrate, load_labelled
from synapse_decisions.evaluation.fitting.guarantee import candidates, choose
from synapse_decisions.evaluation.metrics import Prediction, measure
from synapse_decisions.evaluation.predictions import predictions_of

SETS = ("banking77", "clinc150", "sst5")
SPLITS, RISK, CONFIDENCE = 200, 0.05, 0.95


def split_trials(predictions: list[Prediction]) -> list[str]:
    """Treat the rows as the population, and certify on as many independent draws from it.

    Each threshold's true risk is then known exactly, which the other half of a split would only estimate.
    """
    strengths = np.array([-1 if p.strength is None else p.strength for p in predictions])
    right = np.array([p.right for p in predictions])
    rng, exceeded, coverages = np.random.default_rng(731), 0, []
    for _ in range(SPLITS):
        drawn = rng.integers(len(right), size=len(right))
        drawn = drawn[strengths[drawn] >= 0]
        best = choose(candidates(strengths[drawn], right[drawn], risk=RISK, confidence=CONFIDENCE), RISK)
        taken = (strengths >= best.threshold) & (best.bound <= RISK)
        exceeded += bool(taken.any() and 1 - right[taken].mean() > RISK)
        coverages.append(taken.mean())
    return [f"{exceeded} of {SPLITS}", f"{median(coverages):.3f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of labelled sets")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    arguments = parser.parse_args()

    table = []
    with DecisionPort.open("local") as plain:
        port = plain.using(cache=Readings(cache_dir("quality")))
        for name in arguments.sets:
            result = calibrate(port, examples=load_labelled(arguments.data / f"{name}.examples.jsonl"))
            labelled = load_labelled(arguments.data / f"{name}.jsonl").subset(held_out=True)
            zero_shot, few_shot = (
                predictions_of(labelled, list(each.decide_many(row.request for row in labelled.rows)))
                for each in (port, port.using(calibration=result.fit))
            )
            figures = [measure(predictions).accuracy.text() for predictions in (zero_shot, few_shot)]
            learned = result.questions[labelled.question_id].learned
            table.append([name, str(len(labelled.rows)), learned, *figures, *split_trials(few_shot)])
    header = ["Set", "Rows", "Learned", "Zero-shot", "Few-shot", "5% risk exceeded", "Median coverage"]
    print_table(header, table)


if __name__ == "__main__":
    main()
