"""Words, compared loosely: without case, accents or endings."""

import re
import unicodedata
from functools import lru_cache

WORD = re.compile(r"[^\W_]+")
STEM_LENGTH = 5
_FUNCTION_WORDS = {
    "en": """a about after all also an and any are as at be because been before being between both but by can
        could did do does during each every for from had has have he her here his how i if in into is it its
        may me more most must my no nor not of on only or our over she should so some such than that the their
        them then there these they this those to under until up us was we were what when where which while who
        will with would you your""",
    "pt": """a ao aos as com como da das de do dos e ela elas ele eles em entre era essa esse esta estao este
        eu foi foram ha isso ja mais mas na nao nas no nos o os ou para pela pelo por que sao se sem ser seu
        sua tem um uma""",
    "es": """al como con de del el ella en entre era es esta estan este fue fueron ha han hay la las le lo los
        mas no para pero por que se sin son su sus un una y""",
    "fr": """a au aux avec ce cette dans de des du elle en est et ete il ils la le les ne ont ou par pas plus
        pour que qui sa se son sont sur un une""",
    "de": """am auf aus bei das dem den der des die ein eine einem einen er es fur hat im in ist mit nach
        nicht sich sie sind und von war wird wurde zu""",
    "it": """al alla che con da dei del della di e gli ha hanno i il in la le lo nel non per si sono stato su
        un una""",
}
_BY_LANGUAGE = {language: frozenset(words.split()) for language, words in _FUNCTION_WORDS.items()}
FUNCTION_WORDS = frozenset().union(*_BY_LANGUAGE.values())


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))


def stem(folded: str) -> str:
    """Crude, but the same in every language that inflects at the end of a word."""
    return folded if folded[-1:].isdigit() else (folded.removesuffix("s") or folded)[:STEM_LENGTH]


@lru_cache(maxsize=8)
def _words(text: str) -> tuple[str, ...]:
    return tuple(WORD.findall(fold(text)))


@lru_cache(maxsize=8)
def language_of(text: str) -> str:
    """The language, of the six known here, that most of the function words belong to. English wins a tie."""
    words = [word for word in _words(text) if word in FUNCTION_WORDS]
    if _BY_LANGUAGE["en"].issuperset(words):
        return "en"
    return max(_BY_LANGUAGE, key=lambda language: sum(map(_BY_LANGUAGE[language].__contains__, words)))


def content_stems(text: str) -> list[str]:
    function_words = _BY_LANGUAGE[language_of(text)]
    return [stem(word) for word in _words(text) if word not in function_words]
