"""Noticing a sentence that cannot be read without the one before it. English and Portuguese."""

import re

_OPENING = r"[\W\d]{0,6}"
_PRONOUN = re.compile(
    _OPENING + r"(?:he|she|it|they|his|her|its|their|this|that|these|those|both|the (?:former|latter)|"
    r"el[ea]s?|seus?|suas?|es[st][ea]s?|is[st]o)\b",
    re.IGNORECASE,
)
_TURN = re.compile(
    _OPENING + r"(?:however|but|yet|instead|except|unless|nevertheless|notwithstanding|such|there|in fact|"
    r"mas|porém|contudo|no entanto)\b(?! (?:is|are|was|were)\b)",
    re.IGNORECASE,
)


_DENIAL = re.compile(
    r"\b(?:not|no|never|false|wrong|untrue|incorrect|mistake\w*|error|withdr\w+|retract\w+|cancel\w+|"
    r"revers\w+|myth|não|falso|erro)\b|n['’]t\b",
    re.IGNORECASE,
)


def takes_back(sentence: str) -> bool:
    """Whether a sentence that leans on the one before it may undo that one."""
    return bool(_TURN.match(sentence) or _DENIAL.search(sentence))


def opens_with_pronoun(sentence: str) -> bool:
    return bool(_PRONOUN.match(sentence))


def leans_back(sentence: str) -> bool:
    return bool(_PRONOUN.match(sentence) or _TURN.match(sentence))
