"""Raw scores to a logit for each answer. The weights were chosen on training tasks, once for all sets."""

from typing import NamedTuple

from synapse_decisions.core.probability import log_sum_exp
from synapse_decisions.models.adapters import SCALE
from synapse_decisions.providers.local.typed.hypotheses import HypothesisSet
from synapse_decisions.providers.local.typed.scoring import Scores

SIMILARITY_WEIGHTS = ((5, 3.0), (150, 14.0))
"""The similarity's weight by number of options, interpolated. Among many, NLI accepts more by chance."""
NEUTRAL_SIMILARITY = 0.3
RESEMBLANCE_WEIGHT = 8.0
NOT_SHORTLISTED = -3.0
"""The highest log-odds to assume for an option that the NLI model did not read."""


class Scale(NamedTuple):
    """From the log-odds of entailment to an answer's logit, where the answer "none of them" has 0."""

    slope: float
    offset: float


TUNED, CLAIM = Scale(SCALE, 0.0), Scale(1.0, 0.0)
UNTUNED_CONDITION, UNTUNED_OPTIONS = Scale(0.3, 0.8), Scale(0.67, 3.0)
"""With no adapter, a model asks for more proof than a reader does, and is too sure of itself."""


def logits_of(tested: HypothesisSet, scores: Scores, *, tuned: bool) -> dict[str, float]:
    untuned = UNTUNED_OPTIONS if tested.gists else UNTUNED_CONDITION
    slope, offset = CLAIM if tested.claim_name else TUNED if tuned else untuned
    floor, weight = min(NOT_SHORTLISTED, *scores.log_odds.values()), _similarity_weight(len(tested.by_key))
    logits = {key: slope * scores.log_odds.get(key, floor) + offset for key in tested.by_key}
    for key, similarity in scores.similarities.items():
        logits[key] += weight * (similarity - NEUTRAL_SIMILARITY)
    if (fallback := tested.fallback) is not None:
        logits[fallback] = log_sum_exp([0, logits[fallback]]) if fallback in logits else 0
    for key, resemblance in scores.resemblances.items():
        logits[key] += RESEMBLANCE_WEIGHT * resemblance
    return logits


def _similarity_weight(options: int) -> float:
    (few, least), (many, most) = SIMILARITY_WEIGHTS
    return least + (most - least) * min(1, max(0, (options - few) / (many - few)))
