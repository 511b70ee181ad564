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


_PERSONAL = re.compile(r"(he|she|it|they)\b(?!['’])|(his|her|its|their)\b", re.IGNORECASE)
_OF_A_PERSON = re.compile(r"(?:he|she|his|her)\b", re.IGNORECASE)
_COPULA = re.compile(r"(?:is|are|was|were) (?:an?|the) ")
_EMPTY_IT = re.compile(r"it (?:is|was) (?:\w+ ){1,2}(?:that|to)\b", re.IGNORECASE)
_VERB = (
    r"(?:is|are|was|were|has|have|had|does|did|will|can|must|may|\w{2,}ed|won|lost|led|wrote|made|built|sold|"
    r"took|gave|began|became|ran|left|grew|rose|fell|went|came|\w+[^\Ws]s(?= (?:an?|the|in|at)\b| [\d$€£]))\b"
)
_NAMED_SUBJECT = re.compile(rf"((?:[A-ZÀ-Ý][\w.&-]* ){{1,5}})(?={_VERB})")
_COMMON_SUBJECT = re.compile(rf"((?:The|Our) (?:[\w-]+ ){{1,3}}?)(?={_VERB})")
_OTHER_THING = re.compile(r"\b(?:an?|the) (?!(?:hour|day|week|month|year)\b)")
_OTHER_NAME = re.compile(r"(?<!\bin)(?<!\bon)(?<!\bat) [A-ZÀ-Ý]")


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


def resolved(sentence: str, before: str) -> str | None:
    """The sentence with the subject of the one before in its pronoun's place, where that is plain."""
    pronoun = _PERSONAL.match(sentence)
    if not pronoun or _EMPTY_IT.match(sentence):
        return None
    subject = _NAMED_SUBJECT.match(before) or _COMMON_SUBJECT.match(before)
    if not subject or _PRONOUN.match(before) or _OTHER_NAME.search(before, subject.end()):
        return None
    # A name is still what "she" means after another noun, and what "it" means after "is a".
    plain = subject.re is _NAMED_SUBJECT and (
        _OF_A_PERSON.match(sentence) or _COPULA.match(before, subject.end())
    )
    if not plain and _OTHER_THING.search(before, subject.end()):
        return None
    return subject[1].rstrip() + ("'s" if pronoun[2] else "") + sentence[pronoun.end() :]


def leans_back(sentence: str) -> bool:
    return bool(_PRONOUN.match(sentence) or _TURN.match(sentence))
