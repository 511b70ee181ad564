"""Small arithmetic on distributions, without numpy, which the host need not import."""

import math
from collections.abc import Mapping, Sequence


def softmax(logits: Mapping[str, float]) -> dict[str, float]:
    top = max(logits.values())
    weights = {key: math.exp(logit - top) for key, logit in logits.items()}
    total = math.fsum(weights.values())
    return {key: weight / total for key, weight in weights.items()}


def log_of(probability: float) -> float:
    """A logarithm that stays finite at zero."""
    return math.log(max(probability, 1e-12))


def likeliest(probabilities: Mapping[str, float]) -> str:
    """The key with the most probability. A tie goes by name, so that option order never matters."""
    return min(probabilities, key=lambda key: (-probabilities[key], key))


def log_sum_exp(values: Sequence[float]) -> float:
    top = max(values)
    return top + math.log(math.fsum(math.exp(value - top) for value in values))
