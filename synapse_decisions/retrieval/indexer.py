"""Indexing each source once, and embedding text for the search."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, TypeVar
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from synapse_decisions.core.evidence import StageProgress
from synapse_decisions.core.limits import MAX_CALL_MS
from synapse_decisions.core.sources import Sources
from synapse_decisions.providers.base import CallFailed, Embedder
from synapse_decisions.providers.registry import Route
from synapse_decisions.retrieval.cache import IndexCache, index_key
from synapse_decisions.retrieval.index import END, INDEX_SCHEMA, START, Index
from synapse_decisions.retrieval.search import Corpus
from synapse_decisions.text.checkboxes import ticked_only

T = TypeVar("T")
MAX_REMEMBERED_BYTES = 64 * 1024 * 1024
SOURCES_AT_ONCE = 16
CALLS_AT_ONCE = 4
TEXTS_PER_CALL = 64
SPLIT_IN_A_THREAD_FROM = 50_000
"""Characters. Splitting this many would hold up the port's other callers for a noticeable time."""


class _RecentIndexes:
    """The indexes that were made last, for the rows of a run that share a document."""

    def __init__(self) -> None:
        self._indexes: OrderedDict[bytes, Index] = OrderedDict()
        self._bytes = 0
        self.making: WeakValueDictionary[object, asyncio.Lock] = WeakValueDictionary()

    def get(self, key: bytes) -> Index | None:
        if key in self._indexes:
            self._indexes.move_to_end(key)
        return self._indexes.get(key)

    def put(self, key: bytes, index: Index) -> None:
        self._bytes += 0 if key in self._indexes else index.size
        self._indexes[key] = index
        while self._bytes > MAX_REMEMBERED_BYTES:
            self._bytes -= self._indexes.popitem(last=False)[1].size


class Indexer:
    """Makes corpora and query vectors with a route's embedding model. Without one, only words count."""

    def __init__(self, route: Route) -> None:
        self._embedders = [provider for provider in route.providers if isinstance(provider, Embedder)]
        self._embedder: Embedder | None = None
        self.sha256: str | None = None
        """Of the embedding model's manifest, once it is loaded."""
        self._recent = _RecentIndexes()
        self._corpora: WeakKeyDictionary[Sources, Corpus] = WeakKeyDictionary()

    async def load(self) -> None:
        for provider in self._embedders:
            if sha256 := await provider.embedder_sha256():
                self._embedder, self.sha256 = provider, sha256
                return

    async def corpus(self, sources: Sources, on_progress: Callable[[StageProgress], object]) -> Corpus:
        async with self._recent.making.setdefault(sources, asyncio.Lock()):
            if sources not in self._corpora:
                self._corpora[sources] = Corpus(sources.sources, await self._indexes(sources, on_progress))
        return self._corpora[sources]

    async def _indexes(self, sources: Sources, on_progress: Callable[[StageProgress], object]) -> list[Index]:
        indexes: dict[int, Index] = {}
        kept = IndexCache(sources.index_folder) if sources.index_folder else self._recent
        if isinstance(kept, IndexCache):
            kept.remove_unencrypted()
        numbers, done = iter(range(len(sources.sources))), 0.0

        def advance(characters: float) -> None:
            nonlocal done
            done += characters
            on_progress(StageProgress("indexing", done, sources.characters))

        async def work() -> None:
            for number in numbers:
                text = sources.sources[number].text
                key = index_key(text, f"{INDEX_SCHEMA} {self.sha256}")
                indexes[number] = await self._index(ticked_only(text), key, kept, advance)

        await all_of([work() for _ in sources.sources[:SOURCES_AT_ONCE]])
        return [indexes[number] for number in range(len(indexes))]

    async def _index(
        self, text: str, key: bytes, kept: IndexCache | _RecentIndexes, advance: Callable[[float], None]
    ) -> Index:
        async with self._recent.making.setdefault(key, asyncio.Lock()):
            if index := kept.get(key):
                advance(len(text))
                return index
            large = len(text) > SPLIT_IN_A_THREAD_FROM
            index = await asyncio.to_thread(Index.of, text) if large else Index.of(text)
            if self._embedder:
                texts = [" ".join(text[row[START] : row[END]].split()) for row in index.table.tolist()]
                vectors = await self._embed_all(texts, lambda share: advance(share * len(text)))
                index = index.with_vectors(vectors)
            else:
                advance(len(text))
                await asyncio.sleep(0)  # Yield, so that the deadline and other callers can run.
            kept.put(key, index)
        return index

    async def _embed_all(self, texts: list[str], advance: Callable[[float], None]) -> NDArray[np.float16]:
        distinct = sorted(dict.fromkeys(texts), key=len)  # Texts of like length share a batch.
        starts = iter(range(0, len(distinct), TEXTS_PER_CALL))
        vectors: dict[str, NDArray[np.float16]] = {}
        total = sum(map(len, distinct)) or 1

        async def work() -> None:
            for start in starts:
                part = distinct[start : start + TEXTS_PER_CALL]
                vectors.update(zip(part, (await self._embed(part)).astype(np.float16), strict=True))
                advance(sum(map(len, part)) / total)

        await all_of([work() for _ in range(CALLS_AT_ONCE)])
        return np.stack([vectors[text] for text in texts])

    async def vectors(self, queries: Sequence[str]) -> Sequence[NDArray[np.float32] | None]:
        return list(await self._embed(queries)) if self._embedder else [None] * len(queries)

    async def _embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A text that is past the embedding model's bounds gets the mean of its halves."""
        assert self._embedder
        try:
            rows = await self._embedder.embed(texts, timeout_s=MAX_CALL_MS / 1000, bulk=True)
            return np.array(rows, np.float32)
        except CallFailed as failure:
            if failure.reason != "input_too_long":
                raise
        if len(texts) > 1:
            parts = (texts[: len(texts) // 2], texts[len(texts) // 2 :])
            return np.concatenate([await self._embed(part) for part in parts])
        middle = len(texts[0]) // 2
        total = (await self._embed([texts[0][:middle], texts[0][middle:]])).sum(axis=0)
        return np.array([total / np.linalg.norm(total)], np.float32)


async def all_of(work: Sequence[Coroutine[Any, Any, T]]) -> list[T]:
    """As `asyncio.gather`, but the first failure stops the rest."""
    tasks = [asyncio.create_task(one) for one in work]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
