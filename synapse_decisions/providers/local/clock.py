"""The clock that calls and watchdogs run on."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class Clock:
    """Monotonic seconds that stand still while a model is downloaded, compiled or loaded."""

    def __init__(self) -> None:
        self._pauses = 0
        self._paused_at = 0.0
        self._paused_s = 0.0

    def now(self) -> float:
        return (self._paused_at if self._pauses else time.monotonic()) - self._paused_s

    @contextmanager
    def paused(self) -> Iterator[None]:
        if not self._pauses:
            self._paused_at = time.monotonic()
        self._pauses += 1
        try:
            yield
        finally:
            self._pauses -= 1
            if not self._pauses:
                self._paused_s += time.monotonic() - self._paused_at

    async def wait(self, future: asyncio.Future[Any], deadline: float) -> bool:
        """Wait until the future is done or this clock reaches the deadline, and say whether it is done."""
        while not future.done() and (left_s := deadline - self.now()) > 0:
            await asyncio.wait([future], timeout=max(left_s, 0.02) if self._pauses else left_s)
        return future.done()
