"""The port's cache of raw readings."""

import time
from collections.abc import Mapping, Sequence

import msgspec
import sqlalchemy as sa

from synapse_decisions.core.answers import Reading
from synapse_decisions.core.locks import Lock
from synapse_decisions.core.values import to_json
from synapse_decisions.store.database import Database, insert_many
from synapse_decisions.store.privacy import Key, without_text
from synapse_decisions.store.schema import readings

FLUSH_S = 1.0
MAX_BUFFERED = 2000
_decode = msgspec.json.Decoder(Reading).decode


class StoreCache:
    """Pass it to `port.using(cache=...)`. It holds no text, so a hit comes without hypotheses."""

    def __init__(
        self, database: Database, key: Key, *, buffered: bool = False, refresh: bool = False, writer: str = ""
    ) -> None:
        """Readings that are cheap to make again may be `buffered` until `flush`; others are saved at once.

        To `refresh` is to ignore what is there and replace it. A `writer` of `RUN/ATTEMPT` still finds what
        that run's earlier attempts had paid for.
        """
        self._database, self._key = database, key
        self.arguments = database.url, key, refresh, writer
        """What another process needs to open the same cache."""
        self._buffered, self._refresh, self._writer = buffered, refresh, writer
        self._run = writer.partition("/")[0]
        self._buffer: dict[bytes, str] = {}
        self._flushed = time.monotonic()
        self._lock = Lock()
        self._upsert = database.upsert(readings)
        self._lookup = database.lookup(
            sa.select(readings.c.reading, readings.c.writer).where(readings.c.key == sa.bindparam("key"))
        )

    def get(self, keys: Sequence[str]) -> dict[str, Reading]:
        found = {key: self._find(self._key.hash(key.encode())) for key in keys}
        return {key: _decode(text) for key, text in found.items() if text}

    def _find(self, key: bytes) -> str | None:
        if not self._refresh and (buffered := self._buffer.get(key)):
            return buffered
        if (row := self._lookup(key)) is None:
            return None
        text, writer = row
        earlier_attempt = writer != self._writer and writer.partition("/")[0] == self._run
        return text if earlier_attempt or not self._refresh else None

    def put(self, readings: Mapping[str, Reading]) -> None:
        with self._lock:
            for key, reading in readings.items():
                self._buffer[self._key.hash(key.encode())] = to_json(without_text(reading))
            if (
                not self._buffered
                or len(self._buffer) >= MAX_BUFFERED
                or time.monotonic() > self._flushed + FLUSH_S
            ):
                self.flush()

    def flush(self) -> None:
        with self._lock:
            if self._buffer:
                # Write in key order, so that two processes cannot deadlock on each other's rows.
                rows = [
                    {"key": k, "reading": r, "writer": self._writer} for k, r in sorted(self._buffer.items())
                ]
                with self._database.write() as connection:
                    insert_many(connection, self._upsert, rows)
                self._buffer = {}
            self._flushed = time.monotonic()
