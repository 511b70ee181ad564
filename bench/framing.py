"""Fit the model that tells an answer's claims from its greetings, framing and refusals, by words alone.

python bench/framing.py --data DIR
"""

import argparse
import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
from common import held_out, read_rows
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict

from examples import EVIDENCE, FIXTURES
from synapse_decisions.text.framing import ACTS, FEW_WORDS, UNKNOWN, WEIGHTS, features_of, tokens_of

LEAST_COUNT = 2
"""A rarer word counts as unknown, which teaches the model what to make of words that it has not seen."""
LEAST_WEIGHT = 0.1
PLAIN_CLAIMS = 60
SHORT_WEIGHT = 3
FOLDS = KFold(5, shuffle=True, random_state=0)
_ITEM = re.compile(r"^(?:\d+\.|[*-]) ([^,:(\n]{5,90})$", re.MULTILINE)


def clauses(data: Path) -> tuple[list[str], np.ndarray]:
    """The model-labelled clauses, with plain claims and list items from training families; and their acts."""
    acts = {row["text"]: row["label"] for row in read_rows(FIXTURES / "answers", "clauses")}
    for name in (*EVIDENCE, "anli", "inferbr", "wice"):
        claims = [row["claim"] for row in read_rows(data, name) if not held_out(row)]
        acts |= dict.fromkeys(claims[:PLAIN_CLAIMS], "claim")
    for row in read_rows(data, "ragtruth"):
        acts |= dict.fromkeys(() if held_out(row) else _ITEM.findall(row["claim"]), "claim")
    acts |= {row["claim"]: "claim" for row in read_rows(FIXTURES / "kinds", "training")[::12]}
    return list(acts), np.array([ACTS.index(act) for act in acts.values()])


def fit(texts: list[str], acts: np.ndarray) -> tuple[dict[str, list[float]], np.ndarray]:
    """The weights, and each text's log-odds from a fit that left it out."""
    rows = list(map(tokens_of, texts))
    counts = Counter(token for tokens in rows for token in set(tokens))
    known = {token for token, count in counts.items() if count >= LEAST_COUNT}
    features = [features_of([one if one in known else UNKNOWN for one in tokens]) for tokens in rows]
    uses, vectorizer = Counter(name for one in features for name in one), DictVectorizer()
    inputs = vectorizer.fit_transform(
        {n: v for n, v in one.items() if uses[n] >= LEAST_COUNT} for one in features
    )
    # Short pleasantries are few and are used over and over, so they count for more.
    counted = np.array(
        [
            SHORT_WEIGHT if act and len(tokens) <= FEW_WORDS + 1 else 1
            for tokens, act in zip(rows, acts, strict=True)
        ]
    )
    model = LogisticRegression(C=3, fit_intercept=False, max_iter=3000).fit(inputs, acts, counted)
    pairs = zip(
        vectorizer.feature_names_, (model.coef_[1:] - model.coef_[0]).T.round(2).tolist(), strict=True
    )
    weights = {name: pair for name, pair in pairs if name in known or max(map(abs, pair)) >= LEAST_WEIGHT}
    unseen = cross_val_predict(
        model, inputs, acts, cv=FOLDS, method="decision_function", params={"sample_weight": counted}
    )
    return weights, unseen[:, 1:] - unseen[:, :1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder of labelled sets")
    weights, _ = fit(*clauses(parser.parse_args().data))
    WEIGHTS.write_text(json.dumps(weights, separators=(",", ":"), ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    main()
