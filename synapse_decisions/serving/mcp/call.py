"""One call of a tool, as the thread that carries it out sees it."""

import asyncio
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from typing import NamedTuple

from synapse_decisions.core.answers import Decision
from synapse_decisions.core.errors import InputError
from synapse_decisions.core.evidence import StageProgress
from synapse_decisions.core.request import Request
from synapse_decisions.serving.exposed import Exposed
from synapse_decisions.serving.mcp.roots import Roots

STAGES = ("reading", "indexing", "judging")
STOPPED = "The call was stopped before it had an answer. Make it again."


class CallProgress(NamedTuple):
    done: float
    total: float | None
    message: str


class ToolCall:
    def __init__(self, exposed: Exposed, roots: Roots, chosen: str | None) -> None:
        """It must be created on the server's event loop. `chosen` is the alias that `mode` names."""
        self.exposed, self.roots, self._chosen = exposed, roots, chosen
        self.report: CallProgress | None = None
        """The latest progress. The server sends it on at its own pace."""
        self._loop = asyncio.get_running_loop()
        self._alive = Future[None]()
        """Cancelled when the call is stopped, which runs its callbacks once, whichever thread added them."""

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
        self._alive.cancel()

    def on_stop(self, action: Callable[[], object]) -> None:
        self._alive.add_done_callback(lambda _: action())

    def check(self) -> None:
        if self._alive.cancelled():
            raise InputError(STOPPED)

    def follow(self, progress: StageProgress) -> None:
        if progress.stage == "reading":  # The later stages are the port's, and end when they are cancelled.
            self.check()
        done = STAGES.index(progress.stage) + progress.done / (progress.total or 1)
        self.report = CallProgress(done, len(STAGES), progress.stage.capitalize())

    def decide(self, alias: str, request: Request) -> Decision:
        """Stopping the call cancels the work."""
        self.check()
        work = self.exposed.decide(alias, request, on_progress=self.follow)
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        self.on_stop(future.cancel)
        try:
            return future.result()
        except CancelledError:
            raise InputError(STOPPED) from None
