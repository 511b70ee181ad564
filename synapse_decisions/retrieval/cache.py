"""Indexes on disk, by content, so that a file is embedded once. They hold no text, names or paths."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Self

import msgspec

from synapse_decisions.config.environment import Environment
from synapse_decisions.config.files import atomic_write
from synapse_decisions.retrieval.index import Index

UNUSED_FOR_S = 30 * 24 * 3600
"""An index that nothing has used for this long is deleted when another is written."""
_CHECKSUM_BYTES = 32


class IndexCache:
    """A miss or a failed write only costs time, so a damaged entry or a read-only home is no error."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._pruned = False

    @classmethod
    def open(cls) -> Self:
        return cls(Environment.read().index_folder)

    def get(self, key: str) -> Index | None:
        path = self.folder / key
        try:
            data = path.read_bytes()
            checksum, body = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
            index = msgspec.msgpack.decode(body, type=Index) if checksum == sha256(body).digest() else None
        except (OSError, msgspec.DecodeError):
            return None
        with suppress(OSError):
            os.utime(path)
        return index

    def put(self, key: str, index: Index) -> None:
        body = msgspec.msgpack.encode(index)
        with suppress(OSError):
            if not self._pruned:
                self._pruned = True
                self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.folder.mkdir(mode=0o700, exist_ok=True)
                self.clear(unused_for_s=UNUSED_FOR_S)
            with atomic_write(self.folder / key) as file:
                file.write(sha256(body).digest() + body)

    def entries(self) -> Iterator[Path]:
        return self.folder.glob("*")

    def clear(self, *, unused_for_s: float = float("-inf")) -> int:
        old = [path for path in self.entries() if time.time() - path.stat().st_mtime > unused_for_s]
        for path in old:
            path.unlink(missing_ok=True)
        return len(old)
