"""One call of a tool, as the thread that carries it out sees it."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import NamedTuple

from synapse_decisions.core.answers import Decision
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.evidence import StageProgress
from synapse_decisions.core.request import Request
from synapse_decisions.serving.exposed import Exposed
from synapse_decisions.serving.mcp.roots import Roots


class CallProgress(NamedTuple):
    done: float
    total: float | None
    message: str


class ToolCall:
    def __init__(self, exposed: Exposed, roots: Roots, chosen: str | None) -> None:
        """Made on the server's loop. `chosen` is the alias that `mode` names."""
        self.exposed, self.roots, self._chosen = exposed, roots, chosen
        self.report: CallProgress | None = None
        """The latest progress. The server sends it on at its own pace."""
        self._loop = asyncio.get_running_loop()
        self._stopped = False
        self._on_stop: list[Callable[[], object]] = []
        self._lock = threading.Lock()

    def alias(self, name: str | None) -> str:
        aliases = self.exposed.aliases
        if name is None and self._chosen not in (None, *aliases):
            raise InputError(
                "The operator's `mode` names a provider that this server does not expose, so nothing was "
                f"asked. The operator can restart it, or run `mode on` with one of: {', '.join(aliases)}."
            )
        if name not in (None, *aliases):
            raise InputError(f"`provider` must be one of: {', '.join(aliases)}.")
        return self.exposed.alias(name or self._chosen)

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
        for action in self._on_stop:
            action()

    def on_stop(self, action: Callable[[], object]) -> None:
        with self._lock:
            self._on_stop.append(action)
            stopped = self._stopped
        if stopped:
            action()

    def check(self) -> None:
        if self._stopped:
            raise Stopped

    def decide(self, alias: str, request: Request, on_progress: Callable[[StageProgress], None]) -> Decision:
        """Stopping the call cancels the work."""
        self.check()
        work = self.exposed.decide(alias, request, on_progress=on_progress)
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        self.on_stop(future.cancel)
        try:
            return future.result()
        except CancelledError:
            raise Stopped from None


class Stopped(InputError):
    def __init__(self) -> None:
        super().__init__("The call was stopped before it had an answer. Make it again.")
