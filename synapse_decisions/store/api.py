"""`Store`: one database and its key."""

import os
from pathlib import Path
from typing import Self

import sqlalchemy as sa

from synapse_decisions.config.environment import Environment, read_secret
from synapse_decisions.core.answers import Decision
from synapse_decisions.core.closing import Closing
from synapse_decisions.models.home import Home
from synapse_decisions.store.cache import StoreCache
from synapse_decisions.store.database import MEMORY, Database, now, parse_url
from synapse_decisions.store.entries import LogContext, Outcome
from synapse_decisions.store.history import History
from synapse_decisions.store.log import append_outcome, append_unrecorded
from synapse_decisions.store.privacy import Key
from synapse_decisions.store.runs import RunTables
from synapse_decisions.store.schema import readings

STORE_VARIABLE = "SYNAPSE_DECISION_STORE"


def default_location(home: Path) -> Path:
    return home / "store" / "store.sqlite"


def sqlite_file(home: Path) -> Path | None:
    """The file that `Store.open()` would use, or None for a database server."""
    url = parse_url(read_secret(STORE_VARIABLE) or default_location(home))
    return Path(url.database).expanduser() if url.drivername == "sqlite" and url.database else None


class Store(Closing):
    """Runs, the cache and the log. It is safe to share between threads."""

    def __init__(self, database: Database, key: Key) -> None:
        self.database, self.key = database, key
        self.history = History(database)
        self.run_tables = RunTables(database)

    @classmethod
    def open(cls, location: str | os.PathLike[str] | None = None, *, read_only: bool = False) -> Self:
        """Open a URL or a SQLite file. Default: `SYNAPSE_DECISION_STORE`, else a private file in the home."""
        default = default_location(Environment.read().home)
        url, folder = parse_url(location or read_secret(STORE_VARIABLE) or default), default.parent
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        key = Key.load(folder / "key")
        return cls(Database(url, read_only=read_only), key)

    @classmethod
    def open_or_in_memory(cls) -> Self:
        """The owner's store, unless that would lie in a home that cannot be written to."""
        home = Home(Environment.read().home)
        usable = read_secret(STORE_VARIABLE) or home.make_writable(default_location(home.root).parent)
        return cls.open() if usable else cls.in_memory()

    @classmethod
    def in_memory(cls) -> Self:
        """A store that touches no file, and is gone when closed."""
        return cls(Database(parse_url(MEMORY)), Key())

    def record(
        self,
        *decisions: Decision,
        origin: str = "python",
        execution: str | None = None,
        parent: str | None = None,
        rationale: str | None = None,
    ) -> None:
        """Append decisions to the log, without their text. One that is already there stays as it is."""
        log_context = LogContext(origin=origin, execution=execution, parent=parent, rationale=rationale)
        with self.database.write() as connection:
            append_unrecorded(connection, decisions, self.key, log_context)

    def record_outcome(
        self,
        decision_id: str,
        outcome: str,
        *,
        question: str | None = None,
        actual: str | None = None,
        note: str | None = None,
        origin: str = "python",
    ) -> Outcome:
        """Say how a decision turned out, in a word of your own. To correct it, record another."""
        entry = self.history.get(decision_id)
        given = Outcome(
            decision=entry.id,
            outcome=outcome,
            question=question,
            actual=actual,
            note=note,
            origin=origin,
            recorded_at=now(),
        )
        return append_outcome(self.database, entry, given)

    def cache(self) -> StoreCache:
        """A cache for `port.using(cache=...)`, so that single calls share the cache of bulk runs."""
        return StoreCache(self.database, self.key)

    def cache_size(self) -> int:
        with self.database.read() as connection:
            return connection.execute(sa.select(sa.func.count()).select_from(readings)).scalar_one()

    def clear_cache(self) -> int:
        """Remove every cached reading, and say how many there were. Runs and the log keep their answers."""
        with self.database.write() as connection:
            count = connection.execute(readings.delete()).rowcount
        self.database.purge_wal()
        return count

    def close(self) -> None:
        self.database.close()
