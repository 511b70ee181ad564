"""What the shipped judge knows of a reading."""

import math
from collections.abc import Mapping

from synapse_decisions.core.answers import Reading
from synapse_decisions.core.probability import likeliest, log_of
from synapse_decisions.core.questions import Noul, Question, Relation
from synapse_decisions.judging.details.figures import replaces_figure, unstated_figure
from synapse_decisions.judging.details.names import missing_names
from synapse_decisions.text.words import content_stems, visible

CLAIM_WORDS = (3, 14)
"""Outside this range, a claim's length has no further effect."""


def features_of(
    question: Question, premise: str, reading: Reading, *, searched: bool = False
) -> dict[str, float]:
    """`searched` says that the premise is a few passages out of longer sources."""
    raw = reading.probabilities
    assert raw is not None
    if not isinstance(question, Relation):
        return _typed(question, raw)
    key, claim, premise = likeliest(raw), visible(question.claim), visible(premise)
    stems, stated = content_stems(claim), set(content_stems(premise))
    # Scripts with no spaces have a word for about every two characters.
    words = len(stems) + (0 if claim.isascii() else sum(char >= "\u2e80" for char in claim) / 2)
    missing = [one for one in stems if one not in stated]
    found = {
        "margin": log_of(raw[key]) - log_of(sum(p for name, p in raw.items() if name != key)),
        "claim_length": math.log1p(min(max(words, CLAIM_WORDS[0]), CLAIM_WORDS[1])),
        "searched": float(searched),
        # Where a search found no sentence with a word of the claim, that part is seldom supported.
        "words_not_found": searched * math.log1p(len(missing)),
    }
    if key == "supports":
        found["missing_names"] = math.log1p(sum(missing_names(claim, premise).values()))
        found["unstated_figure"] = float(unstated_figure(premise, claim) is not None)
    else:
        found["replaced_figure"] = float(replaces_figure(premise, claim))
    return with_probe(found, (reading.probes or {}).get(key, 0))


def with_probe(features: Mapping[str, float], probe: float) -> dict[str, float]:
    """A probe is more telling for a short claim than for a long one."""
    return {**features, "probe": probe, "probe_by_length": probe * (features["claim_length"] - 2)}


def _typed(question: Question, raw: Mapping[str, float]) -> dict[str, float]:
    key = likeliest(raw)
    margin = log_of(raw[key]) - log_of(sum(p for name, p in raw.items() if name != key))
    # Past a few nats, a wider margin says little more.
    return {"margin": math.asinh(margin / 2)} | (
        {"leans_to_no": float(key == "false")}
        if isinstance(question, Noul)
        else {"answers": math.log(len(raw))}
    )
