"""From the readings of a few passages to one distribution."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from synapse_decisions.core.probability import log_of, softmax
from synapse_decisions.retrieval.passages import Passage
from synapse_decisions.retrieval.search import Matches
from synapse_decisions.text.words import WORD, fold

Probabilities = Mapping[str, float]
SUBJECT_WORDS = 2


class Weighing(Struct, frozen=True, forbid_unknown_fields=True):
    """One model's calibration for long sources: a logistic regression, with `insufficient` as its base."""

    supports: dict[str, float]
    contradicts: dict[str, float]

    def apply(self, found: Mapping[str, float]) -> dict[str, float]:
        logits = {
            key: sum(weight * found[name] for name, weight in weights.items())
            for key, weights in (("supports", self.supports), ("contradicts", self.contradicts))
        }
        return softmax(logits | {"insufficient": 0})


def features(
    matches: Matches, passage: Passage, focused: Probabilities, wide: Probabilities
) -> dict[str, float]:
    """None of these depends on what else the sources hold."""
    found = {
        "bias": 1.0,
        "missing_words": math.log1p(np.sum(~_words_in(matches, passage))),
        "similarity": float(matches.similarity[list(passage.sentences)].max()),
    }
    for name, raw in (("focused", focused), ("wide", wide)):
        for key in ("supports", "contradicts"):
            found[f"{name}_{key}"] = log_of(raw[key]) - log_of(raw["insufficient"])
    return found


def _words_in(matches: Matches, passage: Passage) -> NDArray[np.bool_]:
    return np.asarray(matches.own[list(passage.sentences)].any(axis=0))


def about_something_else(claim: str, matches: Matches, supporting: Passage, denying: Passage) -> bool:
    """Whether a passage only seems to disagree, as the price of one plan does with that of another.

    It does if it lacks a word of the claim's subject, and that word is a name or not the only difference.
    """
    lacking = np.flatnonzero(matches.hits[supporting.seed] & ~matches.hits[denying.seed]).tolist()
    subject = [matches.words[number] for number in lacking if number < SUBJECT_WORDS]
    names = {fold(word) for word in WORD.findall(claim)[1:] if not word.islower() and not word.isdigit()}
    apart = any(second - first > 1 for first, second in pairwise(lacking))
    return bool(subject) and (apart or not names.isdisjoint(subject))


def pooled(distributions: Sequence[Probabilities], weights: Sequence[float]) -> dict[str, float]:
    """A weighted mean. Unlike a maximum or a product, it does not grow surer as windows are added."""
    total = math.fsum(weights)
    return {
        key: math.fsum(w * one[key] for one, w in zip(distributions, weights, strict=True)) / total
        for key in distributions[0]
    }
