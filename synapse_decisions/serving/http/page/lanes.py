"""Threads for the page's blocking work, apart from those that the API's requests rely on."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from starlette.requests import Request

from synapse_decisions.serving.http.service import Service

T = TypeVar("T")
THREADS = 2


class ThreadLane:
    """A thread cannot be stopped, so their number also bounds the work that outlives its request."""

    def __init__(self, name: str) -> None:
        self._threads = ThreadPoolExecutor(THREADS, f"page-{name}")

    async def run(self, service: Service, http: Request, work: Callable[[], T], tokens: float = 0) -> T:
        """Admitted like any other request, and dropped if its client leaves before its turn."""
        return await service.run(http, tokens, lambda: asyncio.wrap_future(self._threads.submit(work)))
