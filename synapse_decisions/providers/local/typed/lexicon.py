"""What kind of word an English word is, and the forms of a verb. Every function takes lower case."""

import re
import tomllib
from pathlib import Path

_LISTS = {
    name: frozenset(words.split())
    for name, words in tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8")).items()
}
DETERMINERS, PRONOUNS, PREPOSITIONS = _LISTS["determiners"], _LISTS["pronouns"], _LISTS["prepositions"]
CONJUNCTIONS, SUBORDINATORS = _LISTS["conjunctions"], _LISTS["subordinators"]
WRITERS, TEXTS, TELLING = _LISTS["writers"], _LISTS["texts"], _LISTS["telling"]
SUBJECTS = WRITERS | TEXTS | _LISTS["subjects"]
TOPICAL = _LISTS["topical"]
PLAIN_VERBS = _LISTS["verbs"]
VERBS = PLAIN_VERBS | _LISTS["noun_verbs"]

DEMONSTRATIVES = frozenset({"this", "that", "these", "those"})
BE = frozenset({"am", "is", "are", "was", "were"})
DO = frozenset({"do", "does", "did"})
HAVE = frozenset({"have", "has", "had"})
MODALS = frozenset({"can", "could", "may", "might", "must", "shall", "should", "will", "would"})
AUXILIARIES = BE | DO | HAVE | MODALS

_IRREGULAR: dict[str, list[str]] = {
    base: forms for base, *forms in (entry.split("/") for entry in _LISTS["irregular"])
}
_PARTICIPLES = frozenset(form for forms in _IRREGULAR.values() for form in forms)
_WORD = re.compile(r"""(?:"[^"]{1,200}"|“[^”]{1,200}”|'[^']{1,200}'(?!\w))\S*|\S+""")


def split(text: str) -> list[str]:
    """The words, with their punctuation. A quotation counts as one."""
    return _WORD.findall(text)


def bare(word: str) -> str:
    return word.lower().rstrip(",;:.?!")


def present(verb: str) -> str:
    """The third person singular."""
    if verb in ("have", "be"):
        return "has" if verb == "have" else "is"
    if re.search("[^aeiou]y$", verb):
        return verb[:-1] + "ies"
    return verb + ("es" if verb.endswith(("s", "x", "z", "ch", "sh", "o")) else "s")


def past(verb: str) -> str:
    if verb in _IRREGULAR:
        return _IRREGULAR[verb][0]
    return verb[:-1] + "ied" if re.search("[^aeiou]y$", verb) else _stem(verb) + "ed"


def _stem(verb: str) -> str:
    doubles = verb in _LISTS["doubling"] or re.fullmatch("[^aeiou]+[aeiou][^aeiouwxy]", verb)
    return verb + verb[-1] if doubles else verb.removesuffix("e")


PRESENT_FORMS = {present(verb): verb for verb in VERBS}
PAST_FORMS = {past(verb): verb for verb in VERBS}
GERUNDS = {_stem(verb) + "ing": verb for verb in VERBS} | {"being": "be"}


def base_of(word: str) -> str:
    return PRESENT_FORMS.get(word) or PAST_FORMS.get(word) or GERUNDS.get(word) or word


def is_known(word: str) -> bool:
    """Whether it is a listed noun, verb or adjective, long enough not to be another language's by chance."""
    return len(word) > 3 and (base_of(word) in VERBS or word in SUBJECTS or word in _LISTS["adjectives"])


def is_participle(word: str) -> bool:
    return word in _PARTICIPLES or (len(word) > 3 and word.endswith("ed") and not word.endswith("eed"))


def is_gerund(word: str) -> bool:
    return word in GERUNDS or (len(word) > 6 and word.endswith("ing") and not word.endswith("thing"))


def is_adverb(word: str) -> bool:
    return word in _LISTS["adverbs"] or (word.endswith("ly") and word not in _LISTS["not_adverbs"])


def is_adjective(word: str) -> bool:
    suffixes = ("able", "ible", "ful", "less", "ous", "ive", "-free", "-related")
    return word in _LISTS["adjectives"] or (len(word) > 5 and word.endswith(suffixes) and word not in VERBS)


def can_end_phrase(word: str) -> bool:
    """Whether a noun phrase can stop at this word."""
    if word in DEMONSTRATIVES:
        return True
    opens = word in DETERMINERS or word in PREPOSITIONS or word in CONJUNCTIONS or word in SUBORDINATORS
    return not (opens or word in AUXILIARIES or word.endswith(("'s", "s'")))
