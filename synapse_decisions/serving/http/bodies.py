"""Reading a request's body, within bounds that also hold once it is decompressed."""

import asyncio
import gzip
import io
import sys
import zlib
from collections.abc import Callable
from typing import TypeVar

from starlette.requests import Request

from synapse_decisions.core.values import convert, parse_json
from synapse_decisions.serving.http.replies import Refusal, busy

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

T = TypeVar("T")
U = TypeVar("U")
MAX_BODY_BYTES = 1024 * 1024
MAX_ARRIVING_BYTES = 64 * MAX_BODY_BYTES
"""The limit on all the bodies that are being read at once."""
MAX_UPLOAD_BYTES = 96 * MAX_BODY_BYTES
"""For the page's files: one in base64, or the most text that a check may have."""
PARSE_IN_A_THREAD_FROM = 64 * 1024
"""Parsing this many bytes on the event loop would hold up other requests for a noticeable time."""
_DECOMPRESSORS: dict[str, Callable[[io.BytesIO], io.BufferedIOBase]] = {
    "identity": lambda file: file,
    "gzip": gzip.open,
    "x-gzip": gzip.open,
    "zstd": zstd.ZstdFile,
}


class BodyReader:
    def __init__(self, each: int = MAX_BODY_BYTES, together: int = MAX_ARRIVING_BYTES) -> None:
        self._each, self._together = each, together
        self._arriving = 0
        self._parsing = asyncio.Lock()

    async def read(self, request: Request, shape: type[T], prepare: Callable[[T], U]) -> U:
        """What `prepare` makes of the body. For a large one, it runs off the event loop."""
        encoding = request.headers.get("content-encoding", "").strip().lower() or "identity"
        if encoding not in _DECOMPRESSORS:
            raise Refusal(415, "api_usage_error", "Send the body plain, or in one layer of gzip or zstd.")
        _check_size(int(request.headers.get("content-length", 0)), self._each)
        body = bytearray()
        try:
            async for chunk in request.stream():
                body += chunk
                self._arriving += len(chunk)
                _check_size(len(body), self._each)
                if self._arriving > self._together:
                    raise busy("receiving too much")
            if len(body) < PARSE_IN_A_THREAD_FROM and (
                encoding == "identity" or self._each <= MAX_BODY_BYTES
            ):
                if len(plain := _decompressed(body, encoding, self._each)) < PARSE_IN_A_THREAD_FROM:
                    return prepare(_parsed(plain, shape))
                del plain  # Keep only the compressed bytes while waiting for the lock.
            async with self._parsing:
                return await asyncio.to_thread(
                    lambda: prepare(_parsed(_decompressed(body, encoding, self._each), shape))
                )
        finally:
            self._arriving -= len(body)


def _decompressed(body: bytearray, encoding: str, most: int) -> bytes:
    try:
        plain = _DECOMPRESSORS[encoding](io.BytesIO(body)).read(most + 1)
    except (OSError, EOFError, zlib.error, zstd.ZstdError):
        message = f"The body is not whole {encoding} data. Check its Content-Encoding."
        raise Refusal(400, "api_usage_error", message) from None
    _check_size(len(plain), most)
    return plain


def _parsed(plain: bytes, shape: type[T]) -> T:
    return convert(parse_json(plain, "The body"), shape, "The body")


def _check_size(size: int, most: int) -> None:
    if size > most:
        message = f"The body is over the limit of {most >> 20} MiB, uncompressed. Send less text."
        raise Refusal(413, "max_tokens_exceeded", message)
