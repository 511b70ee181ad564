"""Whether a clause claims something, where a catalogue model can add its reading to that of the words."""

from collections.abc import Mapping

from synapse_decisions.core.answers import Reading
from synapse_decisions.core.questions import Relation
from synapse_decisions.judging.calibration import DefaultCalibration
from synapse_decisions.text.framing import ACTS, cautious_logits, claim_chance, word_logits

ACT_QUESTION = Relation("This states a fact.")
"""The model's answer to this is not used. Its hidden state shows what the clause does."""
SURE_CLAIM = 0.99
"""A clause whose words make it this likely to be a claim is not read."""


class ActReader:
    """Gives each clause's logits, and collects the clauses for which a model's reading is wanted."""

    def __init__(self, judge: DefaultCalibration | None) -> None:
        self._judge = judge
        self._logits: dict[str, Mapping[str, float]] = {}
        self.wanted: list[str] = []

    def __call__(self, clause: str) -> Mapping[str, float]:
        if clause not in self._logits:
            self._logits[clause] = cautious_logits(clause)
            if self._judge and claim_chance(word_logits(clause)) < SURE_CLAIM:
                self.wanted.append(clause)
        return self._logits[clause]

    def add(self, clause: str, reading: Reading) -> None:
        assert self._judge
        if reading.probes:
            words, probes = word_logits(clause), reading.probes
            self._logits[clause] = {
                act: self._judge.curves[act].logit({**words, "probe": probes[act]}) for act in ACTS[1:]
            }
