"""Scoring every sentence of some sources against a query, by its words and by its meaning."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from synapse_decisions.core.sources import Source
from synapse_decisions.retrieval.index import (
    ANTECEDENT,
    END,
    HEADING,
    IS_HEADING,
    LEAD,
    PARAGRAPH,
    START,
    Index,
    term_hash,
)
from synapse_decisions.text.checkboxes import ticked_only
from synapse_decisions.text.language import FUNCTION_WORDS
from synapse_decisions.text.sentences import NONE, trimmed
from synapse_decisions.text.words import content_stems, stem, visible, words_of

MAX_QUERY_TERMS = 96
"""Of a longer query, only the search leaves words out. The model is always given all of it."""
MEANING_WEIGHT = 1.0
WORDS_WEIGHT = 0.7
HEADING_SHARE = 0.7
"""A heading names a subject well, but what is said of it is in the sentences below."""
SEARCHES_AT_ONCE = 8
_ROWS_AT_ONCE = 8192


@dataclass(frozen=True, slots=True)
class Matches:
    """How each sentence of a corpus matches one query."""

    words: list[str]
    weights: NDArray[np.float64]
    """Of each word, by its rarity in the corpus. They add up to 1."""
    own: NDArray[np.bool_]
    """By sentence and word."""
    hits: NDArray[np.bool_]
    """The same, with the words of a sentence's headings, lead-in and antecedent."""
    similarity: NDArray[np.float32]
    scores: NDArray[np.float64]

    def only(self, sentences: NDArray[np.bool_]) -> "Matches":
        """The same, with every other sentence ruled out."""
        return replace(self, scores=np.where(sentences, self.scores, -np.inf))


class Corpus:
    """Sources and their indexes, with the sentences of all of them numbered in one row."""

    def __init__(self, sources: Sequence[Source], indexes: Sequence[Index]) -> None:
        self.sources = sources
        self._read = [ticked_only(source.text) for source in sources]
        self.turns = asyncio.Semaphore(SEARCHES_AT_ONCE)
        """A search holds one until it is judged, since its matches take memory for every sentence."""
        tables = [index.table for index in indexes]
        counts = [len(table) for table in tables]
        firsts = np.cumsum([0, *counts[:-1]])
        self.owner = np.repeat(np.arange(len(counts)), counts)
        self.table = np.concatenate(tables)
        for column in (HEADING, LEAD, ANTECEDENT):
            links = self.table[:, column]
            links[:] = np.where(links == NONE, NONE, links + firsts[self.owner])
        pairs = [np.frombuffer(index.terms, "<u4").reshape(-1, 2) for index in indexes]
        self._holders = np.concatenate([own[:, 0] + first for own, first in zip(pairs, firsts, strict=True)])
        self._terms = np.concatenate([own[:, 1] for own in pairs])
        vectors = np.frombuffer(b"".join(index.vectors for index in indexes), "<f2")
        self._vectors = vectors.reshape(len(self.table), -1)

    @property
    def has_vectors(self) -> bool:
        return self._vectors.size > 0

    def sentences_of(self, ids: Collection[str | None]) -> NDArray[np.bool_]:
        return np.array([source.id in ids for source in self.sources])[self.owner]

    def follows(self, first: int, second: int) -> bool:
        return second == first + 1 < len(self.table) and bool(self.owner[first] == self.owner[second])

    def share_paragraph(self, first: int, second: int) -> bool:
        return len({(self.owner[one], self.table[one, PARAGRAPH]) for one in (first, second)}) == 1

    def similarity(self, first: int, second: int) -> float:
        return float(np.einsum("i,i", *self._vectors[[first, second]].astype(np.float32)))

    def span(self, sentence: int) -> tuple[Source, int, int]:
        source, row = self.sources[self.owner[sentence]], self.table[sentence]
        return source, *trimmed(self._read[self.owner[sentence]], int(row[START]), int(row[END]))

    def text(self, sentence: int) -> str:
        _, start, end = self.span(sentence)
        return " ".join(visible(self._read[self.owner[sentence]][start:end]).split())

    def linked(self, sentence: int, column: int, most: int) -> list[int]:
        """The chain of headings, lead-ins or antecedents above a sentence, nearest first."""
        chain: list[int] = []
        while len(chain) < most and (sentence := int(self.table[sentence, column])) != NONE:
            chain.append(sentence)
        return chain

    def search_any(self, queries: Sequence[str], vectors: Sequence[NDArray[np.float32] | None]) -> Matches:
        """The first query's matches, with each sentence's best score for any of them."""
        first = self.search(queries[0], vectors[0])
        for query, vector in zip(queries[1:], vectors[1:], strict=True):
            np.maximum(first.scores, self.search(query, vector).scores, out=first.scores)
        return first

    def search(self, query: str, vector: NDArray[np.float32] | None) -> Matches:
        content = set(content_stems(query))
        words = (word for word in words_of(query) if word not in FUNCTION_WORDS or stem(word) in content)
        by_hash = {term_hash(word): word for word in words}
        terms = list(by_hash)[:MAX_QUERY_TERMS]
        # The extra row, which stays empty, is the one that NONE points at.
        own = np.zeros((len(self.table) + 1, len(terms)), bool)
        for column, term in enumerate(terms):
            own[self._holders[self._terms == term], column] = True
        rarity = np.log1p((len(self.table) + 20) / (own.sum(axis=0) + 1))
        weights = rarity / (rarity.sum() or 1)
        heading = self.table[:, HEADING]
        parent = np.where(heading == NONE, NONE, heading[heading])
        hits = own[:-1].copy()
        for links in (heading, parent, self.table[:, LEAD], self.table[:, ANTECEDENT]):
            hits |= own[links]
        similarity = np.zeros(len(hits), np.float32)
        shared = np.zeros(len(hits))
        for start in range(0, len(hits), _ROWS_AT_ONCE):
            part = slice(start, min(start + _ROWS_AT_ONCE, len(hits)))
            # einsum, since a BLAS pool would spin on the cores that the worker needs.
            shared[part] = np.einsum("ij,j", own[part] * 0.5 + hits[part] * 0.5, weights)
            if vector is not None and self.has_vectors:
                rows = self._vectors[part].astype(np.float32)
                similarity[part] = np.einsum("ij,j", rows, vector)
        scores = MEANING_WEIGHT * similarity + WORDS_WEIGHT * shared
        scores[self.table[:, IS_HEADING] == 1] *= HEADING_SHARE
        return Matches([by_hash[term] for term in terms], weights, own[:-1], hits, similarity, scores)
