"""uvicorn's HTTP protocol, with bounds on a request's time to arrive and on the size of its head."""

import asyncio
from collections.abc import Callable
from http import HTTPStatus

import msgspec
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from synapse_decisions.serving.http.replies import Cause, Failure

MAX_ARRIVAL_S = 10
SLOWEST_BYTES_PER_S = 1024 * 1024
"""Each time this much more of a body has come, it gets another second."""
MAX_HEAD_BYTES = 64 * 1024


def raw_refusal(status: int, cause: Cause) -> bytes:
    """A whole reply, for a request that never reaches the application."""
    body = msgspec.json.encode(Failure(cause))
    head = f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\nconnection: close\r\n"
    head += f"content-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n"
    return head.encode() + body


class BoundedProtocol(HttpToolsProtocol):
    _timer: asyncio.TimerHandle | None = None
    _head_bytes: int | None = None
    """None unless a head is arriving."""
    _body_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._set_timer(transport.close)

    def connection_lost(self, exc: Exception | None) -> None:
        self._set_timer(None)
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self._head_bytes is not None:
            self._head_bytes += len(data)
            if self._head_bytes > MAX_HEAD_BYTES:
                self._refuse(431, f"The headers are over the limit of {MAX_HEAD_BYTES >> 10} KiB.")

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._head_bytes = self._body_bytes = 0
        self._set_timer(self._overdue)

    def on_body(self, body: bytes) -> None:
        self._body_bytes += len(body)
        super().on_body(body)

    def _overdue(self) -> None:
        earned_s, self._body_bytes = divmod(self._body_bytes, SLOWEST_BYTES_PER_S)
        if earned_s and not self.cycle.response_started:
            self._timer = self.loop.call_later(earned_s, self._overdue)
        else:
            self._refuse(408, f"The request took over {MAX_ARRIVAL_S} s to arrive.")

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._set_timer(self.transport.close if self.cycle and self.cycle.response_complete else None)
        super().on_message_complete()

    def _set_timer(self, action: Callable[[], None] | None) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self.loop.call_later(MAX_ARRIVAL_S, action) if action else None

    def _refuse(self, status: int, message: str) -> None:
        if self._head_bytes is not None or not self.cycle.response_started:
            self.transport.write(raw_refusal(status, Cause("api_usage_error", message)))
        self.transport.close()
