"""Many requests in flight, with their results in order.

Waking another thread costs more than a cached decision does. So requests cross to the port's thread in
groups, which grow while answers come at once, and shrink to a single request when they do not.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Coroutine, Generator, Iterable
from concurrent.futures import Future
from functools import partial
from typing import Any, TypeAlias

from synapse_decisions.core.answers import Decision
from synapse_decisions.core.request import Request
from synapse_decisions.port.engine import Engine
from synapse_decisions.providers.registry import Route

Decide: TypeAlias = Callable[[Request, Route], Coroutine[Any, Any, Decision]]
Result: TypeAlias = Decision | BaseException
GROUP_S = 0.05
"""About the longest that grouping may hold back a request or a result."""


def in_order(engine: Engine, decide: Decide, requests: Iterable[Request]) -> Generator[Result]:
    """Each request's decision or error. If the iterable fails, the results before that point come first."""

    async def decide_all(group: list[Request], route: Route) -> list[Result]:
        return await asyncio.gather(*(decide(request, route) for request in group), return_exceptions=True)

    window = engine.route.read_ahead
    largest = 1 if engine.route.hosted else window // 2
    pending: deque[Future[list[Result]]] = deque()
    source, size, held = iter(requests), 1, 0
    end: Exception | None = None
    handed = time.monotonic()
    try:
        while pending or end is None:
            if end is None and held + size <= window and not (pending and pending[0].done()):
                group: list[Request] = []
                deadline = time.monotonic() + GROUP_S
                try:
                    while len(group) < size and (not group or time.monotonic() < deadline):
                        group.append(next(source))
                except Exception as error:  # noqa: BLE001 - raised again below
                    end = error
                if group:
                    pending.append(engine.run(partial(decide_all, group)))
                    held += len(group)
                continue
            results = pending[0].result()
            pending.popleft()
            held -= len(results)
            each_s, handed = (time.monotonic() - handed) / len(results), time.monotonic()
            size = max(1, min(largest, size * 2, int(GROUP_S / (each_s or 1e-9))))
            yield from results
    finally:
        for future in pending:
            future.cancel()
    if not isinstance(end, StopIteration):
        raise end
