"""Indexes on disk, by content, so that a file is embedded once.

Each is encrypted under a key made from its own text, so it tells nothing to anyone who lacks that text.
"""

import hashlib
import hmac
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self

import msgspec
import numpy as np

from synapse_decisions.config.environment import Environment
from synapse_decisions.config.files import atomic_write
from synapse_decisions.retrieval.index import Index

UNUSED_FOR_S = 30 * 24 * 3600
"""An index that nothing has used for this long is deleted when another is written."""
_NONCE_BYTES, _TAG_BYTES = 16, 32
_SUFFIX = ".2"
"""The format's version. Files of version 1, which have no suffix, held plain hashes of words."""


class IndexCache:
    """A miss or a failed write only costs time, so a damaged entry or a read-only home is no error."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._has_written = False

    @classmethod
    def open(cls) -> Self:
        return cls(Environment.read().index_folder)

    def get(self, key: bytes) -> Index | None:
        try:
            data = (path := self._path(key)).read_bytes()
            tag, nonce, body = (
                data[:_TAG_BYTES],
                data[_TAG_BYTES:][:_NONCE_BYTES],
                data[_TAG_BYTES + _NONCE_BYTES :],
            )
            if not hmac.compare_digest(tag, hmac.digest(key, nonce + body, "sha256")):
                return None
            index = msgspec.msgpack.decode(_masked(body, key, nonce), type=Index)
        except (OSError, msgspec.DecodeError):
            return None
        with suppress(OSError):
            os.utime(path)
        return index

    def put(self, key: bytes, index: Index) -> None:
        nonce = os.urandom(_NONCE_BYTES)
        sealed = nonce + _masked(msgspec.msgpack.encode(index), key, nonce)
        with suppress(OSError):
            self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.folder.mkdir(mode=0o700, exist_ok=True)
            if not self._has_written:
                self._has_written = True
                self.clear(unused_for_s=UNUSED_FOR_S)
            with atomic_write(self._path(key)) as file:
                file.write(hmac.digest(key, sealed, "sha256") + sealed)

    def _path(self, key: bytes) -> Path:
        return self.folder / f"{hmac.digest(key, b'name', 'sha256').hex()}{_SUFFIX}"

    def remove_unencrypted(self) -> None:
        for path in self.folder.glob("[0-9a-f]" * 64):
            with suppress(OSError):
                path.unlink()

    def entries(self) -> Iterator[Path]:
        return self.folder.glob("*")

    def clear(self, *, unused_for_s: float = float("-inf")) -> int:
        old = [path for path in self.entries() if time.time() - path.stat().st_mtime > unused_for_s]
        for path in old:
            path.unlink(missing_ok=True)
        return len(old)


def index_key(text: str, settings: str) -> bytes:
    """It cannot be made from the text's plain hash, which evidence and logs may show."""
    return hmac.digest(settings.encode(), text.encode(), "sha256")


def _masked(data: bytes, key: bytes, nonce: bytes) -> bytes:
    """SHAKE-256 as a stream cipher. Masking twice gives the data back."""
    stream = hashlib.shake_256(key + nonce).digest(len(data))
    return (np.frombuffer(data, np.uint8) ^ np.frombuffer(stream, np.uint8)).tobytes()
