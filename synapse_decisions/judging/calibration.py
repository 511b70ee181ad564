"""A model's default calibration: the chance that its likeliest answer is right, on text it has not seen."""

import math
from collections.abc import Mapping
from operator import countOf

from msgspec import Struct

from synapse_decisions.core.probability import likeliest, log_of, softmax
from synapse_decisions.core.questions import Question, Relation, Score
from synapse_decisions.text.words import content_stems

REST_TEMPERATURE = 3.0
"""When the likeliest answer is wrong, the model's order among the other relations says little."""
CLAIM_WORDS = (3, 14)
"""Outside this range, a claim's length has no further effect."""


class Curve(Struct, frozen=True, forbid_unknown_fields=True):
    """A logistic regression over named features."""

    bias: float
    weights: dict[str, float]

    def chance(self, features: Mapping[str, float]) -> float:
        logit = self.bias + sum([weight * features[name] for name, weight in self.weights.items()])
        return (1 + math.tanh(logit / 2)) / 2


class DefaultCalibration(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """For one model and one type of question."""

    curves: dict[str, Curve]
    """By `curve_name`."""
    threshold: float | None = None

    def apply(self, question: Question, raw: Mapping[str, float]) -> dict[str, float]:
        """The likeliest answer stays the likeliest, and one that the model ruled out stays at zero."""
        key = likeliest(raw)
        temperature = REST_TEMPERATURE if isinstance(question, Relation) else 1
        others = {name: log_of(p) / temperature for name, p in raw.items() if name != key and p > 0}
        if not others or countOf(raw.values(), raw[key]) > 1:
            return dict(raw)
        shares = softmax(others)
        floor = 1 - 1 / (1 + max(shares.values())) + 1e-3
        top = max(floor, self.curves[curve_name(question, key)].chance(features(question, raw)))
        return {name: top if name == key else (1 - top) * shares.get(name, 0.0) for name in raw}


def curve_name(question: Question, key: str) -> str:
    """A model's three relations differ in how far they can be trusted. A user's options are all alike."""
    return key if isinstance(question, Relation) else "any"


def features(question: Question, raw: Mapping[str, float]) -> dict[str, float]:
    logs = sorted([log_of(p) for p in raw.values() if p > 0], reverse=True)
    found = {
        # Past a few nats, a wider margin says little more.
        "margin": math.log(logs[0] - logs[1] + 0.3),
        "rest_margin": logs[1] - logs[min(2, len(logs) - 1)],
    }
    if isinstance(question, Relation):
        # Scripts with no spaces have a word for about every two characters.
        unspaced = 0 if question.claim.isascii() else sum(char >= "\u2e80" for char in question.claim)
        words = len(content_stems(question.claim)) + unspaced / 2
        found["claim_length"] = math.log1p(min(max(words, CLAIM_WORDS[0]), CLAIM_WORDS[1]))
    elif isinstance(question, Score):
        found["levels"] = math.log(len(raw))
    return found
