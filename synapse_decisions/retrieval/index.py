"""What is kept of one source for searching: offsets, hashed words and vectors, and none of its text."""

import re
import zlib
from functools import lru_cache
from typing import Literal, Self

import numpy as np
from msgspec import Struct, structs
from numpy.typing import ArrayLike, NDArray

from synapse_decisions.text.anaphora import leans_back
from synapse_decisions.text.sentences import NONE, Sentence, split_sentences
from synapse_decisions.text.words import stem, words_of

INDEX_SCHEMA = "synapse.document-index/2"
"""Raise it whenever splitting, terms or gists change."""
START, END, TOKENS, PARAGRAPH, HEADING, LEAD, IS_HEADING, ANTECEDENT = range(8)


class Index(Struct, frozen=True, kw_only=True):
    schema: Literal["synapse.document-index/2"] = "synapse.document-index/2"
    rows: bytes
    """For each sentence, the fields of `Sentence` and then its antecedent, as int32."""
    terms: bytes
    """Pairs of a sentence's index and a term's hash, as uint32."""
    vectors: bytes = b""
    """For each sentence, a unit vector as float16."""

    @classmethod
    def of(cls, text: str) -> Self:
        rows = []
        pairs: list[int] = []
        sentences = split_sentences(text)
        for number, sentence in enumerate(sentences):
            words = text[sentence.start : sentence.end]
            rows.append((*sentence, _antecedent(sentences, number, words)))
            for term in set(map(term_hash, words_of(words))):
                pairs += (number, term)
        return cls(rows=np.array(rows, "<i4").tobytes(), terms=np.array(pairs, "<u4").tobytes())

    def with_vectors(self, vectors: ArrayLike) -> Self:
        return structs.replace(self, vectors=np.asarray(vectors, "<f2").tobytes())

    @property
    def table(self) -> NDArray[np.int32]:
        return np.frombuffer(self.rows, "<i4").reshape(-1, ANTECEDENT + 1)

    @property
    def size(self) -> int:
        return len(self.rows) + len(self.terms) + len(self.vectors)


def _antecedent(sentences: list[Sentence], number: int, words: str) -> int:
    sentence = sentences[number]
    follows = number > 0 and not sentence.is_heading and not sentences[number - 1].is_heading
    return number - 1 if follows and leans_back(words) else NONE


@lru_cache(maxsize=1 << 16)
def term_hash(word: str) -> int:
    short = re.sub(r"(?<=\w{3})(?:ing|ed|es|e)$", "", word)
    return zlib.crc32(stem(short).encode())
