"""Serving, loading the models meanwhile, and draining on a signal."""

import signal
import socket
from collections.abc import Callable
from concurrent.futures import Future

import uvicorn

from synapse_decisions.core.errors import ModelError, SynapseError
from synapse_decisions.serving.http.app import build_app
from synapse_decisions.serving.http.protocol import BoundedProtocol
from synapse_decisions.serving.http.service import Service

KEEP_ALIVE_S = 30
"""Longer than common clients keep an idle connection, so that they are the ones to close it."""


class _Server(uvicorn.Server):
    on_drain: Callable[[], object]

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.on_drain()
        await super().shutdown(sockets)


def serve(service: Service, listener: socket.socket, greeting: str, say: Callable[[str], object]) -> None:
    """Return once a signal has come and every admitted request has its reply, or raise if loading fails."""
    config = uvicorn.Config(
        build_app(service),
        http=BoundedProtocol,
        ws="none",
        loop="asyncio",
        lifespan="off",
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_S,
        timeout_graceful_shutdown=round(service.timeout_s) + KEEP_ALIVE_S,
    )

    def draining() -> None:
        if held := service.admission.requests:
            say(f"Finishing {held} request(s). Ctrl-C stops at once.")

    server = _Server(config)
    server.on_drain = draining
    # uvicorn raises the signal again once it has drained. This handler lets the worker be closed after that.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    say(greeting)

    def loaded(loading: Future[None]) -> None:
        if loading.cancelled() or loading.exception():
            server.should_exit = True
        else:
            say("Ready.")

    loading = service.exposed.port().warm()
    loading.add_done_callback(loaded)
    server.run([listener])
    if not loading.cancel() and (error := loading.exception()):
        raise (
            error if isinstance(error, SynapseError) else ModelError(f"The models cannot be loaded. {error}")
        )
