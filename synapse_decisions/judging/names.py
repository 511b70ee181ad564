"""Noticing that a claim names something which the source names differently."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from synapse_decisions.text.quantities import is_calendar_word
from synapse_decisions.text.words import FUNCTION_WORDS, content_stems, fold, language_of, stem

ORDINARY_WORDS = Path(__file__).with_name("ordinary_words.txt")
_TOKEN = re.compile(r"[^\W\d_][^\W_]*(?:-\d+)?|[.!?:\n]")
_DOTTED = re.compile(r"\b(?:[A-Z]\.){2,}")
_CAPITALISED = re.compile(r"\b[A-ZÀ-Þ]\w+(?: [A-ZÀ-Þ]\w+)+")
_STOPS = frozenset(".!?:\n")
_TITLES = frozenset({"mr", "dr", "prof"})


class _Name(NamedTuple):
    key: str
    certain: bool
    """Any word may open a sentence with a capital, so one that does may not be a name."""
    following: str


def conflicting_name(source: str, claim: str) -> bool:
    """Whether the claim has a name that the source lacks, while the source has one that the claim lacks."""
    claim_tokens = _tokens(claim)
    if not (marked := _marked(claim_tokens)):
        return False
    if _recombined(source, claim):
        return True
    source_tokens = _tokens(source)
    new = _unmatched_names(marked, claim_tokens, source_tokens)
    rivals = _unmatched_names(_marked(source_tokens), source_tokens, claim_tokens) if new else []
    if not rivals:
        return False
    before = {rival.following for rival in rivals} - {""}
    if any(name.certain or name.following in before for name in new):
        return True
    if language_of(source) != "en" or language_of(claim) != "en":
        return False
    # A new opening word is a name, unless it is an ordinary word or another form of one in the source.
    forms = set(content_stems(source)) - {stem(rival.key) for rival in rivals}
    return any(not _is_ordinary(name.key) and stem(name.key) not in forms for name in new) and any(
        rival.certain or not _is_ordinary(rival.key) for rival in rivals
    )


@cache
def _ordinary_words() -> frozenset[str]:
    return frozenset(ORDINARY_WORDS.read_text(encoding="ascii").partition("\n")[2].split())


def _is_ordinary(key: str) -> bool:
    return key in _TITLES or key in _ordinary_words()


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(_DOTTED.sub(lambda initials: initials[0].replace(".", ""), text))


def _marked(tokens: list[str]) -> list[tuple[str, _Name]]:
    """The tokens that are written as names are: with a capital or a digit."""
    padded, found = [".", *tokens, "."], []
    for place, token in enumerate(tokens, 1):
        if (token.islower() and token.isalpha()) or token == token.lower() == token.upper():
            continue
        folded, opens, following = fold(token), padded[place - 1] in _STOPS, padded[place + 1]
        if not ((folded in FUNCTION_WORDS and (opens or token == "I")) or is_calendar_word(folded)):
            certain = not opens or not token[1:].islower()
            after = "" if following in _STOPS else stem(fold(following))
            found.append((token, _Name(name_key(token), certain, after)))
    return found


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


def _unmatched_names(marked: list[tuple[str, _Name]], tokens: list[str], others: list[str]) -> list[_Name]:
    """The marked tokens that the other text has in no form."""
    spelt = set(others)
    if not (marked := [(token, name) for token, name in marked if token not in spelt]):
        return []
    known = set(map(name_key, spelt.union(token.partition("-")[0] for token in spelt if "-" in token)))
    for phrase in _CAPITALISED.findall(" ".join(tokens)):  # The other text may have it as an acronym.
        words = [word for word in phrase.split() if fold(word) not in FUNCTION_WORDS]
        if len(words) > 1 and "".join(word[0] for word in words) in spelt:
            known.update(map(name_key, words))
    initials = "".join(token[0] for token in others if token[0].isupper()).lower()
    return [
        name
        for token, name in marked
        if name.key not in known and not (token.isupper() and len(token) > 1 and fold(token) in initials)
    ]


def name_key(token: str) -> str:
    # Not a stem: Austria is not Australia.
    return fold(token).replace("-", "").removesuffix("s")
