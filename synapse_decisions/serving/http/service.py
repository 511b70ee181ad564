"""What every route shares, and the one way that a route gets a decision."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import msgspec
from cachetools import LRUCache
from starlette.requests import ClientDisconnect
from starlette.requests import Request as HttpRequest

from synapse_decisions.core.answers import Decision, Reading
from synapse_decisions.serving.exposed import Exposed
from synapse_decisions.serving.http.access import Access, Right
from synapse_decisions.serving.http.admission import Admission, Asked
from synapse_decisions.serving.http.bodies import MAX_UPLOAD_BYTES, BodyReader
from synapse_decisions.serving.http.metrics import ServerMetrics
from synapse_decisions.serving.http.replies import Refusal

T = TypeVar("T")
LANE_THREADS = 2
MAX_CACHE_BYTES = 64 * 1024 * 1024
ENTRY_BYTES = 400
"""The memory that a cache key and its bookkeeping take."""


class Service:
    def __init__(self, exposed: Exposed, access: Access, timeout_s: float) -> None:
        self.exposed, self.access, self.timeout_s = exposed, access, timeout_s
        self.bodies, self.uploads = BodyReader(), BodyReader(MAX_UPLOAD_BYTES, 2 * MAX_UPLOAD_BYTES)
        self.admission = Admission()
        self.metrics = ServerMetrics(self.admission, exposed.ledger)

    async def decide(self, http: HttpRequest, asked: Asked) -> Decision:
        exposed, request = self.exposed, asked.request
        alias = exposed.alias(asked.model)
        if exposed.config.is_hosted(alias):
            self.access.require(http, Right.SPEND)

        decision = await self.run(
            http, asked.tokens, lambda: exposed.decide(alias, request, terms=asked.terms)
        )
        self.metrics.count_decision(alias, decision)
        return decision

    async def run(self, http: HttpRequest, tokens: float, work: Callable[[], Awaitable[T]]) -> T:
        """Admit some work, and drop it if it is late or its client leaves. The body must have been read."""
        with self.admission.admit(tokens):
            working, leaving = asyncio.ensure_future(work()), asyncio.ensure_future(http.receive())
            try:
                done, _ = await asyncio.wait(
                    [working, leaving], timeout=self.timeout_s, return_when=asyncio.FIRST_COMPLETED
                )
            finally:
                working.cancel()
                leaving.cancel()
        if working in done:
            return working.result()
        if done:
            raise ClientDisconnect
        message = f"No answer came within {self.timeout_s:g} s. Ask less, or ask the operator for more time."
        raise Refusal(504, "timeout", message)


class ThreadLane:
    """Threads for the page's blocking work, apart from those that the API's requests rely on.

    A thread cannot be stopped, so their number also bounds the work that outlives its request.
    """

    def __init__(self, name: str) -> None:
        self._threads = ThreadPoolExecutor(LANE_THREADS, f"page-{name}")

    async def run(self, service: Service, http: HttpRequest, work: Callable[[], T], tokens: float = 0) -> T:
        """Admitted like any other request, and dropped if its client leaves before its turn."""
        return await service.run(http, tokens, lambda: asyncio.wrap_future(self._threads.submit(work)))


class MemoryCache:
    """One port's cache of raw readings, for the life of the process. Only that port's thread uses it."""

    def __init__(self) -> None:
        self._readings = LRUCache[str, bytes](MAX_CACHE_BYTES, lambda data: len(data) + ENTRY_BYTES)

    def get(self, keys: Sequence[str]) -> Mapping[str, Reading]:
        found = (key for key in keys if key in self._readings)
        return {key: msgspec.msgpack.decode(self._readings[key], type=Reading) for key in found}

    def put(self, readings: Mapping[str, Reading]) -> None:
        self._readings.update({key: msgspec.msgpack.encode(reading) for key, reading in readings.items()})
