"""Whether the text around a supporting passage limits it, as a condition or an "old policy" does."""

import math

from synapse_decisions.core.questions import Relation
from synapse_decisions.judging.calibration import DefaultCalibration
from synapse_decisions.judging.reads import PassageRead
from synapse_decisions.retrieval.queries import Search
from synapse_decisions.text.words import content_stems

LEAST_CHANCE = 0.6
"""In cross-validation, this catches two caveats in three, and stops 1% of RAGTruth's sound statements."""
CAVEAT_DETAIL = "One sentence supports it, but the text around that seems to limit or withdraw it. Read both."


def has_caveat(search: Search, main: PassageRead, around: PassageRead, judge: DefaultCalibration) -> bool:
    features = caveat_features(search, main, around) | {"probe": around.probe("caveat")}
    return not around.reading.reason and judge.curves["caveat"].chance(features) >= LEAST_CHANCE


def caveat_features(search: Search, main: PassageRead, around: PassageRead) -> dict[str, float]:
    """A caveat shows in how much less the passage supports the claim once its neighbours are read too."""
    assert isinstance(search.question, Relation)
    return {
        "main": main.logit("supports"),
        "around": around.logit("supports"),
        "contradicts": around.logit("contradicts"),
        "claim_length": math.log1p(len(content_stems(search.question.claim))),
    } | {
        f"{name}_{key}_probe": read.probe(key)
        for name, read in (("main", main), ("around", around))
        for key in ("supports", "insufficient")
    }
