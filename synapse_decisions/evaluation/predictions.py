"""From decisions to the predictions that are scored."""

from collections import Counter
from collections.abc import Sequence

from synapse_decisions.core.answers import Answer, Decision, key_of
from synapse_decisions.core.probability import likeliest
from synapse_decisions.evaluation.labelled import Labelled, LabelledRow
from synapse_decisions.evaluation.metrics import Prediction


def predictions_of(labelled: Labelled, decisions: Sequence[Decision | None]) -> list[Prediction]:
    """A prediction for each row. A row with no decision counts as not judged."""
    return [
        _predict(labelled, row, None if decision is None else decision.answers[labelled.question_id])
        for row, decision in zip(labelled.rows, decisions, strict=True)
    ]


def _predict(labelled: Labelled, row: LabelledRow, answer: Answer | None) -> Prediction:
    if answer is None or not answer.judged:
        return Prediction(
            family=row.family, gold=row.gold, failure="no_decision" if answer is None else answer.reason
        )
    merged = labelled.merged(answer.probabilities or {})
    key = key_of(answer)
    leaning = likeliest(merged) if merged else None
    return Prediction(
        family=row.family,
        gold=row.gold,
        label=leaning if key is None else labelled.label_for(key),
        accepted=key is not None,
        probabilities=merged or None,
        strength=None if answer.vetoed else max((answer.probabilities or {}).values(), default=None),
    )


def majority(labelled: Labelled) -> list[Prediction]:
    """The baseline that always gives the commonest label of the rows scored: no constant does better."""
    counts = Counter(row.gold for row in labelled.rows)
    label = max(labelled.labels, key=counts.__getitem__)
    return [Prediction(family=row.family, gold=row.gold, label=label, accepted=True) for row in labelled.rows]
