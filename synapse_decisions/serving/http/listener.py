"""The listening socket, which turns connections away before the process runs out of file descriptors."""

import errno
import resource
import socket
import time
from contextlib import suppress
from typing import Any

from synapse_decisions.core.errors import ConfigError
from synapse_decisions.serving.http.protocol import MAX_HEAD_BYTES, raw_refusal
from synapse_decisions.serving.http.replies import Cause

RESERVED_DESCRIPTORS = 64
"""These are kept for the worker, the store and hosted calls, but never more than half of the limit."""
_FULL = "The server has too many open connections. Try again, or ask the operator to raise `ulimit -n`."


class _Listener(socket.socket):
    def accept(self) -> tuple[socket.socket, Any]:
        """The event loop takes `BlockingIOError` to mean that nobody is waiting. It would log any other."""
        try:
            connection, address = super().accept()
        except OSError as error:
            if error.errno not in (errno.EMFILE, errno.ENFILE):
                raise
            time.sleep(0.005)  # The connection stays queued, and the loop must not spin on it.
            raise BlockingIOError from None
        limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        # A new descriptor takes the lowest free number, so all those below it are in use.
        if limit < 0 or connection.fileno() < limit - min(RESERVED_DESCRIPTORS, limit // 2):
            return connection, address
        with connection, suppress(OSError):
            connection.setblocking(False)
            connection.send(raw_refusal(503, Cause("unavailable", _FULL)))
            connection.recv(MAX_HEAD_BYTES)  # Closing with unread data would reset the connection.
        raise BlockingIOError


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        listener = socket.create_server(address, family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or "it is not an address"
        message = f"Cannot listen on {host}, port {port}: {cause.partition(' (')[0]}."
        raise ConfigError(message, "address_in_use") from None
    # Connections inherit TCP_NODELAY from here. asyncio sets it only on sockets that it made itself.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return _Listener(fileno=listener.detach())
