"""Checks on what models are known to get confidently wrong.

A guard can only turn an answer into an abstention. Its messages never quote the text, because answers
are stored and logged.
"""

from synapse_decisions.judging.details.arithmetic import needs_arithmetic
from synapse_decisions.judging.details.figures import unstated_figure
from synapse_decisions.judging.details.names import has_lookalike_name
from synapse_decisions.text.withdrawn import WITHDRAWN_DETAIL, needs_withdrawn, without_withdrawn
from synapse_decisions.text.words import visible

GUARDS_VERSION = 3
"""Raise it with any change to what a guard stops. Fits of the relation then lapse."""


def objection(key: str, source: str, claim: str) -> str | None:
    """Why this relation must not be accepted for this pair, if it must not."""
    source, claim = visible(source), visible(claim)
    if key != "insufficient" and needs_withdrawn(claim, source, without_withdrawn(source)):
        return WITHDRAWN_DETAIL
    if key == "supports" and (fault := unstated_figure(source, claim)):
        return f"{fault}. Check that detail."
    if key == "supports" and has_lookalike_name(source, claim):
        return "the claim has a name that the source spells otherwise. Check that detail."
    if key == "contradicts" and needs_arithmetic(source, claim):
        return "settling it takes arithmetic, which models get wrong. Check the figures yourself."
    return None
