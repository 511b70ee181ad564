"""The thread that runs a port's providers, so that any thread or event loop can use them."""

import asyncio
import os
import threading
import weakref
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any, TypeVar

from synapse_decisions.core.errors import InputError
from synapse_decisions.core.locks import Lock
from synapse_decisions.providers.registry import Route

T = TypeVar("T")


class _Runner:
    """One event loop and the route that lives on it.

    Workers are started from this thread. The kernel signals a worker when the thread that started it
    ends, so it must be one that lasts as long as the port.
    """

    def __init__(self, route: Route) -> None:
        self.route = route
        self.pid = os.getpid()
        self.loop = asyncio.new_event_loop()
        self._stopping = asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="synapse-decisions", daemon=True)
        self._thread.start()

    def _run(self) -> None:
        try:
            self.loop.run_until_complete(self._serve())
        finally:
            self.loop.close()

    async def _serve(self) -> None:
        await self._stopping.wait()
        while tasks := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        for provider in self.route.providers:
            await provider.close()

    @property
    def is_current(self) -> bool:
        return threading.current_thread() is self._thread

    def stop(self) -> None:
        if self.pid != os.getpid():
            return  # A forked child must leave its parent's worker alone.
        self.loop.call_soon_threadsafe(self._stopping.set)
        if not self.is_current:
            self._thread.join()


class _MadeInCallback(Future[T]):
    """Asked for on the port's own thread, which could never answer while it waits."""

    def __init__(self, running: Future[T]) -> None:
        super().__init__()
        self._thread = threading.current_thread()
        self.add_done_callback(lambda _: running.cancel())
        running.add_done_callback(self._settle)

    def _settle(self, running: Future[T]) -> None:
        with suppress(InvalidStateError):  # The caller may have cancelled it meanwhile.
            if running.cancelled():
                self.cancel()
            elif error := running.exception():
                self.set_exception(error)
            else:
                self.set_result(running.result())

    def result(self, timeout: float | None = None) -> T:
        if threading.current_thread() is self._thread and not self.done():
            raise InputError("A future's callback cannot wait for the port that runs it. Use `submit` there.")
        return super().result(timeout)


class PortLoop:
    """Owns the runner, and makes a new one in a forked child, where the thread no longer exists."""

    def __init__(self, make_route: Callable[[], Route]) -> None:
        self._make_route = make_route
        self._lock = Lock()
        self._start()

    def _start(self) -> None:
        self._runner = _Runner(self._make_route())
        self._stop = weakref.finalize(self, self._runner.stop)

    @property
    def route(self) -> Route:
        return self._runner.route

    def run(self, work: Callable[[Route], Coroutine[Any, Any, T]]) -> Future[T]:
        with self._lock:
            if not self._stop.alive:
                raise InputError("The port is closed. Open another with DecisionPort.open().")
            if self._runner.pid != os.getpid():
                self._start()
            future = asyncio.run_coroutine_threadsafe(work(self._runner.route), self._runner.loop)
        return _MadeInCallback(future) if self._runner.is_current else future

    def close(self) -> None:
        with self._lock:
            detached = self._stop.detach()
        if detached:
            self._runner.stop()
