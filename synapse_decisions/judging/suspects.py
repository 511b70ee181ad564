"""Which of a statement's other sentences might deny it, as far as one can tell without reading them."""

import math

from synapse_decisions.core.questions import Relation
from synapse_decisions.judging.calibration import DefaultCalibration
from synapse_decisions.judging.details.figures import replaces_figure
from synapse_decisions.retrieval.passages import Passage
from synapse_decisions.retrieval.queries import Search
from synapse_decisions.text.words import content_stems, words_of

LEAST_SUSPICION = 0.04
"""On RAGTruth's training families, this reads a quarter of the sentences, and 60% of the planted denials."""
WORD_FEATURE = "word:"


def suspects(search: Search, judge: DefaultCalibration) -> list[Passage]:
    """Without embeddings, none can be ruled out."""
    assert search.selection
    curve, has_vectors = judge.curves["suspect"], search.corpus.has_vectors
    return [
        passage
        for passage in search.selection.alternatives
        if not has_vectors or curve.chance(suspect_features(search, passage)) >= LEAST_SUSPICION
    ]


def suspect_features(search: Search, passage: Passage) -> dict[str, float]:
    """A denial is near the claim in meaning, yet has words that neither the claim nor its support has."""
    assert isinstance(search.question, Relation)
    assert search.selection
    corpus, matches, claim = search.corpus, search.matches, search.question.claim
    best, seed = search.selection.focused[0], passage.seed
    text = corpus.text(seed)
    stems = set(content_stems(text))
    return {
        "similarity": float(matches.similarity[seed]),
        "similarity_rank": math.log((matches.similarity >= matches.similarity[seed]).sum()),
        "rank": math.log((matches.scores >= matches.scores[seed]).sum()),
        "behind": float(matches.scores[best.seed] - matches.scores[seed]),
        "shared_words": float(matches.hits[seed] @ matches.weights),
        "best_similarity": float(matches.similarity[best.seed]),
        "similarity_to_best": corpus.similarity(best.seed, seed),
        "comes_next": float(corpus.follows(best.seed, seed)),
        "replaced_figure": float(replaces_figure(text, claim)),
        "new_share": len(stems.difference(content_stems(f"{claim} {best.text}"))) / max(1, len(stems)),
    } | {
        WORD_FEATURE + word: 1.0 for word in set(words_of(text)).difference(words_of(claim)) if word.isalpha()
    }
