"""Reading a claim against a source: one pair, with the source as the premise."""

from synapse_decisions.core.answers import Reading
from synapse_decisions.core.probability import softmax
from synapse_decisions.core.questions import RELATIONS, Relation
from synapse_decisions.providers.local.models import ModelRunner
from synapse_decisions.text.checkboxes import ticked_only
from synapse_decisions.text.tables import tables_as_text

RUBRIC = {
    "name": "relation",
    "version": 3,
    "premise": "{source}",
    "hypothesis": "{claim}",
    "labels": RELATIONS,
}


async def read_relation(models: ModelRunner, source: str, question: Relation) -> Reading:
    premise = tables_as_text(ticked_only(source), question.claim)
    [scored] = await models.score(models.roles.evidence, [(premise, question.claim)])
    two_classes = "contradicts" not in scored.logits
    return Reading(
        probabilities=dict.fromkeys(RELATIONS, 0.0) | softmax(scored.logits),
        reason="low_confidence" if scored.unread else None,
        detail=scored.unread,
        probes=scored.probes,
        unread=bool(scored.unread),
        notes=("This model has two classes, and counts a contradiction as insufficient.",) * two_classes,
    )
