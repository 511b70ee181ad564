"""The judge that ships with a catalogue model: features in, probabilities out."""

import math
from collections.abc import Mapping
from operator import countOf

from msgspec import Struct

from synapse_decisions.core.probability import likeliest, log_of, softmax
from synapse_decisions.core.questions import Question, Relation

REST_TEMPERATURE = 3.0
"""When the model's answer is wrong, its order among the other relations says little."""
LEAST_CHANCE = 0.25
"""The model's own answer keeps this much, so that no answer is accepted which the model did not give."""


class Curve(Struct, frozen=True, forbid_unknown_fields=True):
    """A logistic regression over named features."""

    bias: float
    weights: dict[str, float]

    def logit(self, features: Mapping[str, float]) -> float:
        return self.bias + sum([weight * features.get(name, 0) for name, weight in self.weights.items()])

    def chance(self, features: Mapping[str, float]) -> float:
        return (1 + math.tanh(self.logit(features) / 2)) / 2


class DefaultCalibration(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """For one model and one type of question."""

    curves: dict[str, Curve]
    """By `curve_name`. Each gives the chance that the model's likeliest answer is right."""
    threshold: float | None = None
    pooling: float | None = None
    """For assistants' answers: the power with which the doubts of their statements add up."""

    def apply(
        self, question: Question, raw: Mapping[str, float], features: Mapping[str, float]
    ) -> dict[str, float]:
        """The other answers share the rest. One that the model ruled out stays at zero."""
        key, is_relation = likeliest(raw), isinstance(question, Relation)
        temperature = REST_TEMPERATURE if is_relation else 1
        others = {name: log_of(p) / temperature for name, p in raw.items() if name != key and p > 0}
        if not others or countOf(raw.values(), raw[key]) > 1:
            return dict(raw)
        shares = softmax(others)
        # A doubted relation may give way to another, but not to one that no passage of a search showed.
        stays_first = not is_relation or (key == "insufficient" and features.get("searched"))
        floor = 1 - 1 / (1 + max(shares.values())) + 1e-3 if stays_first else LEAST_CHANCE
        top = max(floor, self.curves[curve_name(question, key)].chance(features))
        return {name: top if name == key else (1 - top) * shares.get(name, 0.0) for name in raw}


def with_support(probabilities: Mapping[str, float], chance: float) -> dict[str, float]:
    """The relations with this chance of `supports`. The other two keep their ratio."""
    rest = sum(p for key, p in probabilities.items() if key != "supports")
    shares = {key: p / rest if rest else float(key == "insufficient") for key, p in probabilities.items()}
    return {key: chance if key == "supports" else (1 - chance) * share for key, share in shares.items()}


def curve_name(question: Question, key: str) -> str:
    """A model's three relations differ in how far they can be trusted. A user's options are all alike."""
    return key if isinstance(question, Relation) else "any"
