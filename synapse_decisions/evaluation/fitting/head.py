"""Learning a small classifier over embeddings, from a few examples of each answer."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from synapse_decisions.judging.fit import Head

INVERSE_PENALTY = 50.0
"""The L2 penalty is weak because unit vectors need large weights."""
FOLDS = 4
MOST_DIVERTED = 0.04
"""The share of in-scope examples that may go to the catch-all: those least like any option's examples."""
FEWEST_FOR_FLOOR = 100


def folds_of(families: Sequence[str], labels: Sequence[str]) -> list[int]:
    """A fold for each row: families stay whole, and each label is spread evenly."""
    label_of = dict(zip(families, labels, strict=True))
    order = sorted(label_of, key=lambda family: (label_of[family], family))
    fold_of = {family: index % FOLDS for index, family in enumerate(order)}
    return [fold_of[family] for family in families]


def learn_head(
    vectors: Sequence[Sequence[float]],
    labels: Sequence[str],
    folds: Sequence[int],
    *,
    embedder_sha256: str,
    catch_all: str | None,
) -> tuple[Head, list[dict[str, float]]] | None:
    """The head, and each row's probabilities from a head that did not see it. None with too few examples."""
    x, y, fold = np.array(vectors, np.float32), np.array(labels), np.array(folds)
    keys = sorted(key for key in set(labels) if len(set(fold[y == key])) > 1)
    if len(keys) < 2:
        return None
    usable = np.isin(y, keys)
    parts = {f: _weights(x[usable & (fold != f)], y[usable & (fold != f)]) for f in set(folds)}

    floor, others = 0.0, [index for index, key in enumerate(keys) if key != catch_all]
    in_scope = np.flatnonzero(usable & (y != catch_all))
    if catch_all is not None and len(in_scope) >= FEWEST_FOR_FLOOR:
        best = [(parts[fold[row]][others] @ np.append(x[row], 1)).max() for row in in_scope]
        floor = float(np.quantile(best, MOST_DIVERTED))
    else:
        catch_all = None

    def head(weights: Any) -> Head:
        return Head(
            embedder_sha256=embedder_sha256,
            keys=keys,
            weights=weights.astype("<f2").tobytes(),
            catch_all=catch_all,
            floor=round(floor, 4),
        )

    unseen = {f: head(weights) for f, weights in parts.items()}
    left_out = [unseen[f].probabilities(vector) for f, vector in zip(folds, vectors, strict=True)]
    return head(_weights(x[usable], y[usable])), left_out


def _weights(x: Any, y: Any) -> Any:
    """A row for each label in sorted order, with its bias last."""
    # Imported here: it takes a second, and a relation or a small sample has no head.
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Cross-validation judges the result.
        warnings.filterwarnings("ignore", "The number of unique classes")
        model = LogisticRegression(C=INVERSE_PENALTY, max_iter=100).fit(x, y)
    weights = np.column_stack([model.coef_, model.intercept_])
    return np.vstack([-weights, weights]) / 2 if len(model.classes_) == 2 else weights
