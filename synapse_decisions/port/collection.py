"""The sources of a long reading, and indexing each of them once."""

import asyncio
import hashlib
from collections import OrderedDict
from collections.abc import Callable, Coroutine, Mapping, Sequence
from typing import Any, Protocol, Self, TypeVar
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.evidence import Omission, Progress, Source
from synapse_decisions.core.index import END, INDEX_SCHEMA, START, Index
from synapse_decisions.core.limits import MAX_CALL_MS
from synapse_decisions.core.search import Corpus
from synapse_decisions.core.values import check_json, check_text, is_blank
from synapse_decisions.port.embedding import TEXTS_PER_CALL
from synapse_decisions.providers.base import CallFailed, Embedder, Provider
from synapse_decisions.providers.registry import Route

T = TypeVar("T")
MAX_CHARACTERS = 20_000_000
MAX_REMEMBERED_BYTES = 64 * 1024 * 1024
SOURCES_AT_ONCE = 16
CALLS_AT_ONCE = 4
SPLIT_IN_A_THREAD_FROM = 50_000
"""Characters. Splitting this many would hold up the port's other callers for a noticeable time."""


class IndexStore(Protocol):
    def get(self, key: str) -> Index | None: ...

    def put(self, key: str, index: Index) -> None: ...


def check_size(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise InputError(
            f"The sources hold over {MAX_CHARACTERS:,} characters, the most for one check. "
            "Name fewer, or use --include or --exclude."
        )


class Collection:
    """Sources with text in them. It keeps its index, so a second claim costs only a search."""

    def __init__(
        self,
        sources: Sequence[Source],
        *,
        unread: Sequence[Omission] = (),
        skipped: Sequence[Omission] = (),
        cache: IndexStore | None = None,
        on_progress: Callable[[Progress], object] = lambda progress: None,
    ) -> None:
        self.sources, self.unread, self.skipped = sources, tuple(unread), tuple(skipped)
        self.characters = sum(len(source.text) for source in sources)
        check_size(self.characters)
        self.hashes = [hashlib.sha256(source.text.encode()).hexdigest() for source in sources]
        self.cache, self.on_progress = cache, on_progress
        self.corpora: dict[str | None, Corpus] = {}
        """By the embedding model's hash."""

    @classmethod
    def of(cls, passages: Mapping[str, str]) -> Self:
        if not isinstance(passages, Mapping) or not all(isinstance(text, str) for text in passages.values()):
            raise InputError('Give the sources as text by id, such as {"faq": "Refunds take five days."}.')
        sources = []
        for name, text in passages.items():
            check_text(str(name), "A source's id")
            check_json(text, f"The source {name!r}")
            if not is_blank(text):
                sources.append(Source(str(name), text, hashlib.sha256(text.encode()).hexdigest()))
        if not sources:
            raise InputError("The sources are blank. Give at least one with some text.")
        return cls(sources)


class _Shelf:
    """The indexes that one provider made last, for the rows of a run that share a document."""

    def __init__(self) -> None:
        self._indexes: OrderedDict[str, Index] = OrderedDict()
        self._bytes = 0
        self.making: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def get(self, key: str) -> Index | None:
        if key in self._indexes:
            self._indexes.move_to_end(key)
        return self._indexes.get(key)

    def put(self, key: str, index: Index) -> None:
        self._bytes += 0 if key in self._indexes else index.size
        self._indexes[key] = index
        while self._bytes > MAX_REMEMBERED_BYTES:
            self._bytes -= self._indexes.popitem(last=False)[1].size


_SHELVES: WeakKeyDictionary[Provider, _Shelf] = WeakKeyDictionary()


class Indexer:
    """Makes corpora and query vectors with a route's embedding model. Without one, only words count."""

    def __init__(self, route: Route, embedder: Embedder | None, sha256: str | None) -> None:
        self._embedder, self._sha256 = embedder, sha256
        self._shelf = _SHELVES.setdefault(route.providers[0], _Shelf())

    @classmethod
    async def of(cls, route: Route) -> Self:
        for provider in route.providers:
            if isinstance(provider, Embedder) and (sha256 := await provider.embedder_sha256()):
                return cls(route, provider, sha256)
        return cls(route, None, None)

    async def corpus(self, collection: Collection) -> Corpus:
        if self._sha256 not in collection.corpora:
            indexes: dict[int, Index] = {}
            numbers, done = iter(range(len(collection.sources))), 0.0

            def advance(characters: float) -> None:
                nonlocal done
                done += characters
                collection.on_progress(Progress("indexing", done, collection.characters))

            async def work() -> None:
                for number in numbers:
                    indexes[number] = await self._index(collection, number, advance)

            await all_of([work() for _ in collection.sources[:SOURCES_AT_ONCE]])
            ordered = [indexes[number] for number in range(len(indexes))]
            collection.corpora[self._sha256] = Corpus(collection.sources, ordered)
        return collection.corpora[self._sha256]

    async def _index(self, collection: Collection, number: int, advance: Callable[[float], None]) -> Index:
        text, cache = collection.sources[number].text, collection.cache
        key = hashlib.sha256(
            f"{INDEX_SCHEMA} {self._sha256} {collection.hashes[number]}".encode()
        ).hexdigest()
        kept = cache or self._shelf
        async with self._shelf.making.setdefault(key, asyncio.Lock()):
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
                await asyncio.sleep(0)  # Lets the deadline, and other callers, have their turn.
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
