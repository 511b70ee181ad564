"""One typed question about one state, from its wording to its reading."""

from collections.abc import Mapping

from synapse_decisions.core.answers import Reading, Reason
from synapse_decisions.core.hashing import digest
from synapse_decisions.core.probability import likeliest, softmax
from synapse_decisions.core.questions import examples_by_key
from synapse_decisions.core.values import Content
from synapse_decisions.providers.local.models import ModelRunner, TooLong
from synapse_decisions.providers.local.typed.fusion import logits_of
from synapse_decisions.providers.local.typed.hypotheses import HypothesisSet
from synapse_decisions.providers.local.typed.offsets import MOST_ANSWERS, fit_offsets
from synapse_decisions.providers.local.typed.scoring import score
from synapse_decisions.providers.local.typed.wording import Typed, WordedQuestion, prepare, without_quotations
from synapse_decisions.text.checkboxes import ticked_only
from synapse_decisions.text.state import Renderer
from synapse_decisions.text.tables import tables_as_text

NOTHING_FITS = -2.5
"""With no option's logit above this, the text is about something else."""
ALSO_APPLIES = -2.5
"""From this logit, an option that did not win may still be the one that a rule puts first."""


async def read_typed(
    models: ModelRunner, state: Content, question: Typed, renderer: Renderer | None = None
) -> Reading:
    tuned = models.roles.questions.adapter is not None
    worded = prepare(state, question, renderer, tuned=tuned)
    examples = {
        key: [prepare(one, question, tuned=tuned) for one in states]
        for key, states in examples_by_key(question).items()
    }
    premises = {key: [one.premise for one in some] for key, some in examples.items()}
    notes = [
        *worded.notes,
        *(
            f"In an example: {note}"
            for some in examples.values()
            for one in some
            for note in one.notes
            if note not in worded.notes
        ),
    ]
    if len(examples) == 1:
        notes.append(
            "Examples of only one answer show no boundary, so they were not used. Add some of another."
        )
    try:
        tested, offsets = worded.tested, await _offsets(models, question, examples, tuned=tuned)
    except TooLong as error:
        return Reading(reason="invalid_input", detail=f"An example is too long. {error} Shorten it.")

    async def read(one: WordedQuestion) -> tuple[dict[str, float], list[str], str | None]:
        scores = await score(models, tables_as_text(ticked_only(one.premise), ""), one.tested, premises)
        logits = logits_of(one.tested, scores, tuned=tuned)
        return (
            {key: logit + offsets.get(key, 0) for key, logit in logits.items()},
            list(scores.log_odds),
            scores.unread,
        )

    logits, keys, unread = await read(worded)
    probabilities, detail = softmax(logits), unread or _doubt(tested, logits)
    reason: Reason | None = "low_confidence" if detail else None
    if not unread and (newest := without_quotations(state, question, worded, tuned=tuned)):
        own = softmax((await read(newest))[0])
        if likeliest(own) != likeliest(probabilities):
            reason = "conflicting_evidence"
            detail = "The message and the earlier mail that it quotes give different answers. Pass only one."
        probabilities = {key: (p + own[key]) / 2 for key, p in probabilities.items()}
    return Reading(
        probabilities=probabilities,
        reason=reason,
        detail=detail,
        hypotheses={
            key: f"`{tested.claim_name}`" if tested.claim_name else " | ".join(tested.by_key[key])
            for key in tested.by_key
            if key in keys
        },
        unread=bool(unread),
        notes=tuple(dict.fromkeys(notes)),
    )


def _doubt(tested: HypothesisSet, logits: Mapping[str, float]) -> str | None:
    if tested.doubt or not tested.gists:
        return tested.doubt
    ranked = sorted((logit for key, logit in logits.items() if key != tested.fallback), reverse=True)
    if tested.fallback is None and ranked[0] < NOTHING_FITS:
        return 'No option fits the text. To get that as an answer, add an option named "other".'
    if tested.has_rule and len(ranked) > 1 and ranked[1] > ALSO_APPLIES:
        return (
            "Several options apply, and the model cannot rank them by a rule. Ask a yes/no question for each."
        )
    return None


async def _offsets(
    models: ModelRunner, question: Typed, examples: Mapping[str, list[WordedQuestion]], *, tuned: bool
) -> dict[str, float]:
    """They are fitted once, however many states the question is asked of."""
    keys = sorted(examples)
    if len(keys) < 2 or len(question.keys) > MOST_ANSWERS:
        return {}

    async def fit() -> list[float]:
        read = []
        for key, some in examples.items():
            for one in some:
                logits = logits_of(one.tested, await score(models, one.premise, one.tested, {}), tuned=tuned)
                read.append((key, {name: logits[name] for name in keys}))
        return list(fit_offsets(read).values())

    return dict(zip(keys, await models.once(digest(question.as_asked()), fit), strict=True))
