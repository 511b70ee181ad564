"""Reading a claim against a source: one pair, with the source as the premise."""

from synapse_decisions.core.answers import Reading
from synapse_decisions.core.probability import softmax
from synapse_decisions.core.questions import RELATIONS, Relation
from synapse_decisions.providers.local.models import ModelRunner

RUBRIC = {
    "name": "relation",
    "version": 2,
    "premise": "{source}",
    "hypothesis": "{claim}",
    "labels": RELATIONS,
}


async def read_relation(models: ModelRunner, source: str, question: Relation) -> Reading:
    [scored] = await models.score(models.roles.evidence, [(source, question.claim)])
    two_classes = "contradicts" not in scored.logits
    return Reading(
        probabilities=dict.fromkeys(RELATIONS, 0.0) | softmax(scored.logits),
        reason="low_confidence" if scored.unread else None,
        detail=scored.unread,
        probes=scored.probes,
        unread=bool(scored.unread),
        notes=("This model has two classes, and counts a contradiction as insufficient.",) * two_classes,
    )
