"""Markdown's struck-out text and comments, which a reader does not take as stated."""

import re

from synapse_decisions.text.language import FUNCTION_WORDS
from synapse_decisions.text.words import words_of

_WITHDRAWN = re.compile(
    r"<!--(?:(?!<!--).)*?-->|<(del|s|strike)>(?:(?!<\1>).)*?</\1>|(?<!~)~~(?!\s)[^~]+~~(?!~)",
    re.DOTALL | re.IGNORECASE,
)
WITHDRAWN_DETAIL = "the closest text is struck out or commented out, so it may no longer hold. Read it."


def without_withdrawn(text: str) -> str:
    """The text with spaces in their place, so that no offset changes."""
    marked = "<" in text or "~~" in text  # Far quicker than the pattern, on a large source.
    return _WITHDRAWN.sub(lambda found: " " * len(found[0]), text) if marked else text


def needs_withdrawn(claim: str, written: str, standing: str) -> bool:
    """Whether a word of the claim is in a text as it is `written`, but not in what is left `standing`."""
    if written == standing:
        return False
    claimed, all_words, kept = (set(words_of(text)) for text in (claim, written, standing))
    return bool(claimed & (all_words - kept - FUNCTION_WORDS))
