"""A passage with its reading."""

from typing import NamedTuple

from synapse_decisions.core.answers import Reading
from synapse_decisions.core.probability import likeliest, log_of
from synapse_decisions.retrieval.passages import Passage

FIRM = 0.9
"""The raw probability from which a passage's word counts as one side of a disagreement."""
MOST_LOGIT = 9


class PassageRead(NamedTuple):
    passage: Passage
    reading: Reading

    @property
    def label(self) -> str | None:
        return likeliest(self.reading.probabilities) if self.reading.probabilities else self.reading.key

    def firmly(self, key: str) -> bool:
        probabilities = self.reading.probabilities
        return not self.reading.reason and (
            probabilities[key] >= FIRM if probabilities else self.label == key
        )

    def probe(self, name: str) -> float:
        return (self.reading.probes or {}).get(name, 0)

    def logit(self, key: str) -> float:
        return logit_of((self.reading.probabilities or {}).get(key, 0))


def logit_of(chance: float) -> float:
    return max(-MOST_LOGIT, min(MOST_LOGIT, log_of(chance) - log_of(1 - chance)))
