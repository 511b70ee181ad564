"""Noticing that a source only reports or plans what a claim states as fact. English and Portuguese."""

import re

from synapse_decisions.text.sentences import sentence_texts
from synapse_decisions.text.words import content_stems, fold

_HEARSAY = re.compile(
    r"\b(?:rumou?r\w*|gossip\w*|hearsay|grapevine|second-?hand|alleg\w+|reportedly|apparently|supposedly|"
    r"purported\w*|speculat\w+|unconfirmed|unverified|unproven|unsubstantiated|anonymous \w+|"
    r"word (?:is|has it)|"
    r"(?:said|thought|believed) to|(?:heard|claim(?:s|ed)?(?!s? for)|asserts?|insists?|suspects?)\b"
    r"[^.,]{0,30}\bthat(?! (?:are|were|have)\b)|"
    r"boatos?|rumores|supostamente|dizem que|diz-se|consta que|ouvi\w* (?:dizer|falar|que)|"
    r"nao confirmad\w+)\b"
)
_PLAN = re.compile(
    r"\b(?:plan(?:s|ned|ning)? (?:to|on|for(?! \w+s\b))|intend(?!ed for)\w*|hop(?:es?|ed|ing) to|propos\w+|"
    r"considering|exploring|tentative\w*|provisional\w*|scheduled(?! (?:every|each|\w+ly)\b)|"
    r"(?:due|expected|supposed|meant|set) to (?:be|start|begin|open)|"
    r"planej\w+|planea\w+|planeia\w*|pretend\w+|tenciona\w*|previst[oa]s?|cogita\w*)\b"
)
_CAUTIOUS = re.compile(
    r"\b(?:may|might|could|would|should|plan\w*|want\w*|aim\w*|expect\w*|sa(?:ys?|id)|report\w*|according|"
    r"claim\w*|pode\w*|quer\w*|diz\w*|disse|segundo)\b"
)


def hedge(source: str, claim: str) -> str | None:
    """`hearsay` or `a plan`, if that is how the source's closest sentence puts it and the claim does not."""
    folded, asserted = fold(source), fold(claim)
    patterns = {"hearsay": _HEARSAY, "a plan": _PLAN}
    if not any(pattern.search(folded) for pattern in patterns.values()):
        return None
    if any(pattern.search(asserted) for pattern in (_HEARSAY, _PLAN, _CAUTIOUS)):
        return None
    stems = set(content_stems(claim))
    closest = max(
        map(fold, sentence_texts(source)),
        key=lambda sentence: len(stems.intersection(content_stems(sentence))),
    )
    return next((name for name, pattern in patterns.items() if pattern.search(closest)), None)
