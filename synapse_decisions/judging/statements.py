"""What the shipped judge knows of one statement of an assistant's answer.

Such statements reword and merge their sources. A model often reads that as unsupported, so its reading is
weighed against how much of the wording the passages hold.
"""

import math
from collections.abc import Iterable, Mapping, Sequence

from synapse_decisions.core.answers import Reading
from synapse_decisions.core.questions import Relation
from synapse_decisions.judging.calibration import Curve, DefaultCalibration
from synapse_decisions.judging.details.figures import unstated_figure
from synapse_decisions.judging.reads import PassageRead, logit_of
from synapse_decisions.retrieval.passages import Passage
from synapse_decisions.retrieval.queries import Search
from synapse_decisions.text.words import content_stems, visible

MOST_WORDS = 25
MOST_MISSING = 0.5


def statement_chance(
    judge: DefaultCalibration,
    name: str,
    search: Search,
    reads: Sequence[PassageRead],
    reading: Reading,
    judged: Mapping[str, float],
) -> float:
    """`name` is that of a curve and its probe: "first" for the best passage alone, or else "statement"."""
    features = statement_features(search, reads, reading, judged) | {
        "probe": (reading.probes or {}).get(name, 0)
    }
    return capped(judge.curves[name].chance(features), features)


def capped(chance: float, features: Mapping[str, float]) -> float:
    """If no passage reads as support and half the words are missing, the lone claim's chance is the most."""
    if features["best"] < 0 and features["missing_share"] >= MOST_MISSING:
        return min(chance, Curve(0, {"alone": 1}).chance(features))
    return chance


def statement_features(
    search: Search, reads: Sequence[PassageRead], reading: Reading, judged: Mapping[str, float]
) -> dict[str, float]:
    """`reads` are the main passage, the wide one, then any others. `reading` combines the first two.

    `judged` is what the judge of a lone claim makes of that reading.
    """
    assert isinstance(search.question, Relation)
    assert search.selection
    assert reading.probabilities
    main, wide, *_ = reads
    probes = reading.probes or {}
    claim = visible(search.question.claim)
    stems = content_stems(claim)
    chosen = (*search.selection.focused, search.selection.wide, *(read.passage for read in reads))
    missing, length = _missing(stems, chosen), math.log1p(min(len(stems), MOST_WORDS))
    found = {
        "alone": logit_of(judged["supports"]),
        "wide": wide.logit("supports"),
        "missing_words": math.log1p(missing),
        "missing_from_main": math.log1p(_missing(stems, [main.passage])),
    }
    return (
        found
        | {f"{name}_by_length": value * (length - 2) for name, value in found.items()}
        | {
            "main": main.logit("supports"),
            "best": max(read.logit("supports") for read in reads),
            "contradicts": logit_of(reading.probabilities["contradicts"]),
            "missing_share": missing / max(1, len(stems)),
            "claim_length": length,
            "similarity": float(search.matches.similarity[main.passage.seed]),
            "unstated_figure": float(
                unstated_figure(f"{main.passage.text}\n{wide.passage.text}", claim) is not None
            ),
            "one_of_several": float(search.statements > 1),
            "has_topic": float(search.question.question is not None),
            "supports_probe": probes.get("supports", 0),
            "insufficient_probe": probes.get("insufficient", 0),
        }
    )


def _missing(stems: Sequence[str], passages: Iterable[Passage]) -> int:
    stated = set(content_stems("\n".join(dict.fromkeys(passage.text for passage in passages))))
    return sum(one not in stated for one in stems)
