"""Raw scores to a distribution. The constants were chosen on training families, once for all sets."""

from msgspec import structs

from synapse_decisions.core.answers import Reading
from synapse_decisions.core.probability import softmax
from synapse_decisions.core.values import Content
from synapse_decisions.providers.local.models import ModelRunner
from synapse_decisions.providers.local.typed.hypotheses import Alternatives, Condition, HypothesisSet
from synapse_decisions.providers.local.typed.scoring import Scores, log_sum_exp, score
from synapse_decisions.providers.local.typed.statements import Statement
from synapse_decisions.providers.local.typed.wording import Typed, prepare
from synapse_decisions.text.state import Renderer

YES_BIAS = 1.0
"""Log-odds added to a yes, because NLI models ask for more proof than a reader does."""
CONFIRMATION_OFFSET = 2.5
"""The log-odds of a confirmation that count as even. Chosen on everyday questions in four languages."""
TEMPERATURE = 1.5
"""It softens choices and scores, whose hypotheses are each scored alone and overconfidently."""
SIMILARITY_WEIGHTS = ((70, 10.0), (150, 30.0))
"""The similarity's weight by number of options, interpolated. Among many, NLI accepts more by chance."""
NEUTRAL_SIMILARITY = 0.45
NOTHING_FITS = -6.0
"""The score of "other", which an option has to beat."""
NOTHING_IS_ENTAILED = -3.0
"""The score of "other" when there is no embedding model."""
NOT_SHORTLISTED = -3.0
"""The highest log-odds to assume for an option that the NLI model did not read."""
CLEAR_END = 4.0
MAX_END_BONUS = 3.5


async def read_typed(
    models: ModelRunner, state: Content, question: Typed, renderer: Renderer | None = None
) -> Reading:
    prepared = prepare(state, question, renderer)
    scores = await score(models, prepared.premise, prepared.tested)
    return structs.replace(fuse(prepared.tested, scores), notes=prepared.notes)


def fuse(tested: HypothesisSet, scores: Scores) -> Reading:
    if isinstance(tested, Condition):
        probabilities, hypotheses, doubt = _condition(tested, scores)
    else:
        probabilities, doubt = (_levels(tested, scores), None) if tested.ordered else _choice(tested, scores)
        scored = [option for option in tested.options if option.hypotheses[0] in scores.log_odds]
        hypotheses = {option.key: " | ".join(option.hypotheses) for option in scored}
    detail = scores.unread or doubt
    return Reading(
        probabilities=probabilities,
        reason="low_confidence" if detail else None,
        detail=detail,
        hypotheses=hypotheses,
        unread=bool(scores.unread),
    )


def _condition(tested: Condition, scores: Scores) -> tuple[dict[str, float], dict[str, str], str | None]:
    def holds(text: str) -> float:
        first = scores.log_odds[text]
        if text in scores.confirmations:
            # If the confirmation disagrees, the log-odds fall to even at most, never to a no.
            return min(first + YES_BIAS, max(0, scores.confirmations[text] - CONFIRMATION_OFFSET))
        return (first + scores.second_opinions.get(text, first)) / 2 + (0 if tested.claim_name else YES_BIAS)

    def signed(statement: Statement) -> float:
        return -holds(statement.text) if statement.reversed else holds(statement.text)

    best = max(tested.supporting, key=signed)
    odds = min(map(signed, (best, *tested.required)))
    if tested.opposing:
        against = max(map(signed, tested.opposing))
        odds -= against if tested.rivals else log_sum_exp([0, against])
    silent = odds > 0 and best.denial and holds(best.denial) < 0
    yes, no = tested.keys
    shown: dict[str, list[str]] = {}
    for statement in tested.statements:
        says_no = statement.reversed != (statement in tested.opposing)
        shown.setdefault(no if says_no else yes, []).append(statement.text)
        if statement.denial:
            shown.setdefault(yes, []).append(statement.denial)
    return (
        softmax({yes: odds, no: 0}),
        {yes: f"`{tested.claim_name}`"}
        if tested.claim_name
        else {k: " | ".join(v) for k, v in shown.items()},
        tested.doubt or ("The text says neither that this is so nor that it is not." if silent else None),
    )


def _choice(tested: Alternatives, scores: Scores) -> tuple[dict[str, float], str | None]:
    entailed = {
        option.key: max(scores.log_odds[text] for text in option.hypotheses)
        for option in tested.options
        if all(text in scores.log_odds for text in option.hypotheses)
    }
    floor = min(NOT_SHORTLISTED, *entailed.values())
    weight = _similarity_weight(len(tested.options))
    logits = {option.key: entailed.get(option.key, floor) for option in tested.options}
    for key, similarity in scores.similarities.items():
        logits[key] += weight * (similarity - NEUTRAL_SIMILARITY)
    baseline = NOTHING_FITS if scores.similarities else NOTHING_IS_ENTAILED
    doubt = None
    if tested.catch_all:
        logits[tested.catch_all] = baseline
    elif max(logits.values()) < baseline:
        doubt = 'No option fits the text. To get that as an answer, add an option named "other".'
    return softmax({key: logit / TEMPERATURE for key, logit in logits.items()}), doubt


def _similarity_weight(options: int) -> float:
    (few, least), (many, most) = SIMILARITY_WEIGHTS
    return least + (most - least) * min(1, max(0, (options - few) / (many - few)))


def _levels(tested: Alternatives, scores: Scores) -> dict[str, float]:
    logits = {
        level.key: sum(scores.log_odds[text] for text in level.hypotheses) / len(level.hypotheses)
        for level in tested.options
    }
    if len(logits) > 3:
        # "Very good" entails "good", so an end of the scale could otherwise never beat its neighbour.
        for end in (tested.options[0].key, tested.options[-1].key):
            logits[end] += min(MAX_END_BONUS, max(0, logits[end] - CLEAR_END))
    return softmax({key: logit / TEMPERATURE for key, logit in logits.items()})
