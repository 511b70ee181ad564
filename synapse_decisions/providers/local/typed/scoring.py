"""From a premise and its hypotheses to raw scores. This is the only part that runs a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from operator import mul

from synapse_decisions.core.probability import log_sum_exp
from synapse_decisions.models.home import Roles
from synapse_decisions.providers.local.models import ModelRunner
from synapse_decisions.providers.local.typed.hypotheses import HypothesisSet

MIN_SHORTLIST, MAX_SHORTLIST = 4, 16
SHORTLIST_GAP = 0.25
"""Of more than MAX_SHORTLIST options, the NLI model reads those whose cosine is this close to the best."""


@dataclass(frozen=True, slots=True)
class Scores:
    log_odds: dict[str, float]
    """The log-odds of entailment, for each answer that was tested."""
    similarities: dict[str, float] = field(default_factory=dict)
    """The cosine between the premise and each option."""
    resemblances: dict[str, float] = field(default_factory=dict)
    """How much nearer the premise is to each option's examples than to those of the average option."""
    unread: str | None = None


def most_pairs(tested: HypothesisSet, roles: Roles) -> int:
    """The most pairs that `score` can give to an NLI model."""
    counts = sorted(map(len, tested.by_key.values()), reverse=True)
    return sum(counts[:MAX_SHORTLIST] if tested.gists and roles.embedding else counts)


async def score(
    models: ModelRunner, premise: str, tested: HypothesisSet, examples: Mapping[str, Sequence[str]]
) -> Scores:
    """`examples` holds the premises of the question's examples, by answer."""
    roles, keys = models.roles, list(tested.by_key)
    similarities, resemblances = await _embedded(models, premise, tested, examples)
    if similarities and len(keys) > MAX_SHORTLIST:
        keys = _shortlist({key: similarities[key] + resemblances.get(key, 0) for key in keys})
    texts = list(dict.fromkeys(text for key in keys for text in tested.by_key[key]))
    ref = roles.evidence if tested.claim_name else roles.questions
    rows = dict(zip(texts, await models.score(ref, [(premise, text) for text in texts]), strict=True))
    return Scores(
        {key: max(_log_odds(rows[text].logits) for text in tested.by_key[key]) for key in keys},
        similarities,
        resemblances,
        next((row.unread for row in rows.values() if row.unread), None),
    )


async def _embedded(
    models: ModelRunner, premise: str, tested: HypothesisSet, examples: Mapping[str, Sequence[str]]
) -> tuple[dict[str, float], dict[str, float]]:
    if not tested.gists or not (embedder := models.roles.embedding):
        return {}, {}
    texts = [*tested.gists.values(), *(text for texts in examples.values() for text in texts)]
    vectors = await models.embed_once(embedder, texts)
    [state] = await models.embed(embedder, [premise])
    cosines = {text: sum(map(mul, state, vector)) for text, vector in zip(texts, vectors, strict=True)}
    nearest = {key: max(cosines[text] for text in texts) for key, texts in examples.items()}
    return (
        {key: cosines[gist] for key, gist in tested.gists.items()},
        {key: cosine - sum(nearest.values()) / len(nearest) for key, cosine in nearest.items()},
    )


def _shortlist(closeness: Mapping[str, float]) -> list[str]:
    ranked = sorted(closeness, key=lambda key: -closeness[key])[:MAX_SHORTLIST]
    close = sum(closeness[ranked[0]] - closeness[key] < SHORTLIST_GAP for key in ranked)
    return ranked[: max(MIN_SHORTLIST, close)]


def _log_odds(logits: Mapping[str, float]) -> float:
    return logits["supports"] - log_sum_exp([one for name, one in logits.items() if name != "supports"])
