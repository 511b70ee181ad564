"""Words, compared loosely: without case, accents or endings."""

import re
import unicodedata
from functools import lru_cache

from synapse_decisions.text.language import function_words

WORD = re.compile(r"[^\W_]+")
STEM_LENGTH = 5
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_INVISIBLE = re.compile(
    r"\xad(?:\s*\n\s*)?|"  # A soft hyphen may end a line, in the middle of a word.
    r"[\u034f\u061c\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff\U000e0000-\U000e01ef]|"
    r"(?<![\u0600-\u0dff])[\u200c\u200d]"  # Arabic and Indic scripts spell with these two.
)


def visible(text: str) -> str:
    """The text as a reader sees it. A tokenizer would break a word at a character that shows nothing."""
    return text if text.isascii() else _INVISIBLE.sub("", text)


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", visible(text).casefold())
    return _NOT_ASCII.sub(_without_accents, letters)


def _without_accents(run: re.Match[str]) -> str:
    return "".join(letter for letter in run[0] if not unicodedata.combining(letter))


@lru_cache(maxsize=1 << 14)
def stem(folded: str) -> str:
    """Crude, but the same in every language that inflects at the end of a word."""
    return folded if folded[-1:].isdigit() else (folded.removesuffix("s") or folded)[:STEM_LENGTH]


def content_stems(text: str) -> list[str]:
    skipped = function_words(text)
    return [stem(word) for word in WORD.findall(fold(text)) if word not in skipped]


_UNSPACED = re.compile("([\u0e00-\u0eff\u2e80-\u9fff\uf900-\ufaff]+)")


def words_of(text: str) -> list[str]:
    """Folded words. A script with no spaces gives each two neighbouring characters."""
    folded = fold(text)
    if not folded.isascii():
        folded = _UNSPACED.sub(lambda run: " " + " ".join(_pairs(run[0])) + " ", folded)
    return WORD.findall(folded)


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(max(1, len(run) - 1))]
