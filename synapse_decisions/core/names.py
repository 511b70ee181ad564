"""Noticing that a claim names something which the source names differently."""

import re
from itertools import pairwise
from typing import NamedTuple

from synapse_decisions.core.quantities import is_calendar_word
from synapse_decisions.core.words import FUNCTION_WORDS, fold, stem

_TOKEN = re.compile(r"[^\W\d_][^\W_]*(?:-\d+)?|[.!?:\n]")
_DOTTED = re.compile(r"\b(?:[A-Z]\.){2,}")
_CAPITALISED = re.compile(r"\b[A-ZÀ-Þ]\w+(?: [A-ZÀ-Þ]\w+)+")
_STOPS = frozenset(".!?:\n")


class _Name(NamedTuple):
    key: str
    certain: bool
    """Any word may open a sentence with a capital, so one that does may not be a name."""
    following: str


def conflicting_name(source: str, claim: str) -> bool:
    """Whether the claim has a name that the source lacks, while the source has one that the claim lacks."""
    if _recombined(source, claim):
        return True
    source_tokens, claim_tokens = _tokens(source), _tokens(claim)
    new = _strangers(claim_tokens, source_tokens)
    rivals = _strangers(source_tokens, claim_tokens) if new else []
    before = {rival.following for rival in rivals} - {""}
    return any((name.certain and bool(rivals)) or name.following in before for name in new)


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(_DOTTED.sub(lambda initials: initials[0].replace(".", ""), text))


def _recombined(source: str, claim: str) -> bool:
    """Whether the claim has John Jones, where the source has John Smith and Mary Jones."""
    pairs = [name.split() for name in _CAPITALISED.findall(claim) if name.count(" ") == 1]
    if not pairs:
        return False
    known = [name.split()[-2:] for name in _CAPITALISED.findall(source)]
    firsts, lasts = {first for first, _ in known}, {last for _, last in known}
    return any(
        first in firsts
        and last in lasts
        and fold(first) not in FUNCTION_WORDS
        and f"{first} {last}" not in source
        for first, last in pairs
    )


def _strangers(tokens: list[str], others: list[str]) -> list[_Name]:
    known = {_key(part) for token in others for part in (token, token.partition("-")[0])}
    for name in _CAPITALISED.findall(" ".join(tokens)):  # The other text may have it as an acronym.
        words = [word for word in name.split() if fold(word) not in FUNCTION_WORDS]
        if len(words) > 1 and "".join(word[0] for word in words) in others:
            known.update(map(_key, words))
    initials = "".join(token[0] for token in others if token[0].isupper()).lower()
    names = []
    for (previous, token), (_, following) in zip(
        pairwise([".", *tokens]), pairwise([*tokens, "."]), strict=True
    ):
        folded, key = fold(token), _key(token)
        if token.islower() and token.isalpha():
            continue
        if (
            token in _STOPS
            or token == token.lower() == token.upper()
            or key in known
            or is_calendar_word(folded)
        ):
            continue
        if (folded in FUNCTION_WORDS and (previous in _STOPS or token == "I")) or (
            token.isupper() and len(token) > 1 and folded in initials
        ):
            continue
        certain = previous not in _STOPS or not token[1:].islower()
        names.append(_Name(key, certain, "" if following in _STOPS else stem(fold(following))))
    return names


def _key(token: str) -> str:
    # Not a stem: Austria is not Australia.
    return fold(token).replace("-", "").removesuffix("s")
