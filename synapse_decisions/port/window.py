"""Many requests in flight, with their results in order.

Waking another thread costs more than a cached decision does. So requests cross to the port's thread in
groups, which grow while answers come at once, and shrink to a single request when they do not.
"""

import asyncio
import time
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable, Generator, Iterable
from concurrent.futures import Future
from contextlib import closing
from typing import Generic, TypeAlias, TypeVar

from synapse_decisions.core.request import Request
from synapse_decisions.port.loop import PortLoop
from synapse_decisions.providers.registry import Route

T = TypeVar("T")
Work: TypeAlias = Callable[[Request, Route], Awaitable[T]]
GROUP_S = 0.05
"""About the longest that grouping may hold back a request or a result."""


class _Window(Generic[T]):
    """The groups in flight, oldest first, and the size of the next."""

    def __init__(self, loop: PortLoop, work: Work[T]) -> None:
        self._loop, self._work = loop, work
        self._room = loop.route.read_ahead
        self._largest = 1 if loop.route.hosted else self._room // 2
        self._handed = time.monotonic()
        self.pending: deque[Future[list[T | BaseException]]] = deque()
        self.size = 1

    @property
    def is_due(self) -> bool:
        """Whether the oldest results must be taken before more requests are read."""
        return bool(self.pending) and (self.size > self._room or self.pending[0].done())

    def add(self, group: list[Request]) -> None:
        async def work_on_all(route: Route) -> list[T | BaseException]:
            return await asyncio.gather(*(self._work(one, route) for one in group), return_exceptions=True)

        if group:
            self.pending.append(self._loop.run(work_on_all))
            self._room -= len(group)

    def take(self) -> list[T | BaseException]:
        results = self.pending[0].result()
        self.pending.popleft()
        self._room += len(results)
        each_s, self._handed = (time.monotonic() - self._handed) / len(results), time.monotonic()
        self.size = max(1, min(self._largest, self.size * 2, int(GROUP_S / (each_s or 1e-9))))
        return results

    def close(self) -> None:
        for future in self.pending:
            future.cancel()


def in_order(loop: PortLoop, work: Work[T], requests: Iterable[Request]) -> Generator[T | BaseException]:
    """Each request's result or error. If the iterable fails, the results before that point come first."""
    source = iter(requests)
    end: Exception | None = None
    with closing(_Window(loop, work)) as window:
        while end is None:
            group: list[Request] = []
            deadline = time.monotonic() + GROUP_S
            try:
                while len(group) < window.size and (not group or time.monotonic() < deadline):
                    group.append(next(source))
            except Exception as error:  # noqa: BLE001 - raised again below
                end = error
            window.add(group)
            while window.is_due or (end and window.pending):
                yield from window.take()
    if not isinstance(end, StopIteration):
        raise end


async def ain_order(
    loop: PortLoop, work: Work[T], requests: Iterable[Request] | AsyncIterable[Request]
) -> AsyncGenerator[T | BaseException]:
    """The same without blocking. It makes no groups, since the next request may be long in coming."""
    source = _each(requests) if isinstance(requests, Iterable) else aiter(requests)
    end: Exception | None = None
    with closing(_Window(loop, work)) as window:
        while end is None:
            try:
                window.add([await anext(source)])
            except Exception as error:  # noqa: BLE001 - raised again below
                end = error
            while window.is_due or (end and window.pending):
                await asyncio.wrap_future(window.pending[0])
                yield window.take()[0]
    if not isinstance(end, StopAsyncIteration):
        raise end


async def _each(requests: Iterable[Request]) -> AsyncGenerator[Request]:
    for request in requests:
        yield request
