"""The sentences of a question's instructions, and how many of them a model is given."""

import re
from dataclasses import dataclass

from synapse_decisions.core.limits import MAX_TEXT_BYTES
from synapse_decisions.text.tokens import estimate_tokens

MOST_TOKENS = 160
"""Longer instructions would leave the text too little of a pair."""
_SENTENCE_BREAK = re.compile(
    r"(?<=[.?!])(?<!\b[A-Za-z]\.)(?<!\b(?:Mr|Dr|St|Ms|vs|No)\.)(?<!\b(?:Mrs|etc|Inc)\.) (?=[A-Z¿(])|"
    r"(?<=\?) (?=\w)"
)
_FORMALITY = re.compile(
    r"\W*+(?:(?:please|answer|reply|respond|return|with|only|just|otherwise|else|yes|no|or|true|false)\b\W*+)*",
    re.I,
)


@dataclass(frozen=True, slots=True)
class Instructions:
    sentences: tuple[str, ...]
    """Those that the model reads."""
    doubt: str | None = None
    """Set if some are left out."""

    @property
    def text(self) -> str:
        return as_sentence(" ".join(self.sentences))

    @classmethod
    def of(cls, text: str, *, tuned: bool) -> "Instructions":
        """A model with no adapter can test one sentence. A rule in any other might change the answer."""
        if len(text) > MAX_TEXT_BYTES:
            return cls((text,))  # No pair can hold it, and the answer will say so.
        parts = [part for part in _SENTENCE_BREAK.split(tidy(text)) if part]
        parts = [part for part in parts if not is_formality(part)] or parts
        if len(parts) < 2 or (tuned and estimate_tokens(text) <= MOST_TOKENS):
            return cls(tuple(parts))
        limit = f"{MOST_TOKENS} tokens" if tuned else "one sentence"
        return cls(
            (next(filter(is_question, parts), parts[0]),),
            f"This model follows instructions of up to {limit}, so it read only the question. Shorten them.",
        )


def is_question(sentence: str) -> bool:
    return sentence.endswith(("?", "？", "؟"))


def is_formality(sentence: str) -> bool:
    """Whether it only says how to reply."""
    return bool(_FORMALITY.fullmatch(sentence))


def tidy(text: str) -> str:
    return " ".join(text.replace("’", "'").replace("**", "").split())


def as_sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + "." * (text[-1:].isalnum() or text.endswith((")", "%")))
