"""Whether another passage denies what one supports, or is only about something else."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from synapse_decisions.core.questions import Relation
from synapse_decisions.judging.calibration import DefaultCalibration
from synapse_decisions.judging.details.names import missing_names
from synapse_decisions.judging.reads import PassageRead
from synapse_decisions.retrieval.passages import Passage
from synapse_decisions.retrieval.queries import Search
from synapse_decisions.retrieval.search import Matches
from synapse_decisions.text.words import WORD, content_stems, fold

SUBJECT_WORDS = 2
NEAR_SIMILARITY = 0.3
LEAST_CHANCES = {"conflict": 0.2, "denial": 0.7}
"""From this chance on either curve, the answer is withheld.

The first catches even a hint against a short claim. The second catches a plain denial of a claim of any
length, in real chunks, where many sentences seem to disagree a little.
"""


def denials(
    search: Search, main: PassageRead, reads: Sequence[PassageRead], judge: DefaultCalibration | None
) -> list[PassageRead]:
    """Without a shipped judge, a denial is a firm `contradicts` on the same subject."""
    assert isinstance(search.question, Relation)
    rivals = [read for read in reads if read.passage != main.passage and not read.reading.reason]
    if judge:
        rivals = [read for read in rivals if read.label == "contradicts" or _is_near(search, main, read)]
        return [read for read in rivals if _denies(judge, conflict_features(search, main, read), read)]
    claim, matches = search.question.claim, search.matches
    return [
        read
        for read in rivals
        if main.firmly("supports")
        and read.firmly("contradicts")
        and not about_something_else(claim, matches, main.passage, read.passage)
    ]


def _denies(judge: DefaultCalibration, features: Mapping[str, float], read: PassageRead) -> bool:
    return any(
        judge.curves[name].chance({**features, "probe": read.probe(name)}) >= least
        for name, least in LEAST_CHANCES.items()
    )


def _is_near(search: Search, main: PassageRead, rival: PassageRead) -> bool:
    """In place or in meaning. The judge was fitted on related chunks, and misreads an unrelated sentence."""
    seed = rival.passage.seed
    is_similar = bool(search.matches.similarity[seed] >= NEAR_SIMILARITY)
    return is_similar or search.corpus.share_paragraph(main.passage.seed, seed)


def conflict_features(search: Search, main: PassageRead, rival: PassageRead) -> dict[str, float]:
    assert isinstance(search.question, Relation)
    claim, matches = search.question.claim, search.matches
    first, seed, text = main.passage.seed, rival.passage.seed, rival.passage.text
    return {
        "contradicts": rival.logit("contradicts"),
        "denies": max(0, rival.logit("contradicts")),
        "other_subject": float(about_something_else(claim, matches, main.passage, rival.passage)),
        "similarity": float(matches.similarity[seed]),
        "shared_words": float(matches.hits[seed] @ matches.weights),
        "new_names": math.log1p(len(missing_names(text, f"{claim} {main.passage.text}"))),
        "missing_names": math.log1p(sum(missing_names(claim, text).values())),
        "comes_next": float(search.corpus.follows(first, seed)),
        "claim_length": math.log1p(len(content_stems(claim))),
    }


def about_something_else(claim: str, matches: Matches, supporting: Passage, denying: Passage) -> bool:
    """Whether a passage only seems to disagree, as the price of one plan does with that of another.

    It does if it lacks a word of the claim's subject, and that word is a name or not the only difference.
    """
    lacking = np.flatnonzero(matches.hits[supporting.seed] & ~matches.hits[denying.seed]).tolist()
    subject = [matches.words[number] for number in lacking if number < SUBJECT_WORDS]
    names = {fold(word) for word in WORD.findall(claim)[1:] if not word.islower() and not word.isdigit()}
    apart = any(second - first > 1 for first, second in pairwise(lacking))
    return bool(subject) and (apart or not names.isdisjoint(subject))
