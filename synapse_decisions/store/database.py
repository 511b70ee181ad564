"""The connection: where SQLite and PostgreSQL differ, and where their errors become ours."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from datetime import UTC, datetime
from importlib import import_module
from operator import itemgetter
from pathlib import Path
from typing import Any
from weakref import WeakSet

import sqlalchemy as sa
from filelock import FileLock
from sqlalchemy.exc import ArgumentError, DBAPIError

from synapse_decisions.config.files import check_private
from synapse_decisions.core.errors import StoreError, require_extra
from synapse_decisions.store.schema import REVISION, revision_of

MEMORY = "sqlite://"
BUSY_S = 60
_MIGRATION_LOCK = 0x53594E41


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def parse_url(location: str | os.PathLike[str]) -> sa.URL:
    """A PostgreSQL or SQLite URL, or the path of a SQLite file."""
    if not isinstance(location, str) or "://" not in location:
        return sa.URL.create("sqlite", database=os.fspath(location))
    try:
        url = sa.make_url(location)
    except (ArgumentError, ValueError):
        raise StoreError(
            "The store's URL is malformed. Write postgresql://USER@HOST:PORT/DATABASE."
        ) from None
    if url.get_backend_name() in ("postgres", "postgresql"):
        require_extra("postgres", "A PostgreSQL store", "psycopg")
        return url.set(drivername="postgresql+psycopg")
    if url.drivername != "sqlite":
        raise StoreError("The store's URL must start with postgresql:// or sqlite://.")
    return url


def insert_many(connection: sa.Connection, statement: sa.Insert, rows: list[dict[str, Any]]) -> None:
    """Insert plain values through the driver, which skips the work that SQLAlchemy does on each row."""
    compiled = statement.inline().compile(connection, column_keys=list(rows[0]))
    if compiled.positiontup:
        connection.exec_driver_sql(str(compiled), list(map(itemgetter(*compiled.positiontup), rows)))
    else:
        connection.exec_driver_sql(str(compiled), rows)


class Database:
    """Safe to share between threads, and to use on both sides of a fork."""

    def __init__(self, url: sa.URL, *, read_only: bool = False) -> None:
        self.sqlite = url.drivername == "sqlite"
        on_disk = self.sqlite and url.database not in (None, "", ":memory:")
        self.path = Path(str(url.database)).expanduser().absolute() if on_disk else None
        self.url = url.set(database=str(self.path)) if self.path else url
        self.name = str(
            self.path or sa.URL.create(url.get_backend_name(), None, None, url.host, url.port, url.database)
        )
        self._read_only = False
        self._lock: AbstractContextManager[object] = threading.RLock() if self.sqlite else nullcontext()
        if self.sqlite:
            arguments = {"check_same_thread": False, "timeout": BUSY_S, "isolation_level": None}
            self._engine = sa.create_engine(self.url, poolclass=sa.StaticPool, connect_args=arguments)
            sa.event.listen(self._engine, "connect", _tune_sqlite)
        else:
            arguments = {} if "connect_timeout" in url.query else {"connect_timeout": 10}
            self._engine = sa.create_engine(url, pool_pre_ping=True, connect_args=arguments)
        with _FORKING:
            _OPEN.add(self)
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise
        self._read_only = read_only

    def _prepare(self) -> None:
        if self.path is None:
            self._migrate()
            return
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Lock the file: SQLite fails, and does not wait, if two processes switch it to WAL at once.
            with FileLock(f"{self.path}.lock", mode=0o600):
                if not self.path.exists():
                    self.path.touch(mode=0o600)
                check_private(self.path, self.path.stat(), StoreError)
                self._migrate()
        except OSError as error:
            raise StoreError(f"Cannot open the store {self.name}: {error.strerror}.") from None

    def _migrate(self) -> None:
        with self.read() as connection:
            if revision_of(connection) == REVISION:
                return
        from synapse_decisions.store.migrations.upgrade import upgrade

        with self.exclusive(_MIGRATION_LOCK) as connection:
            upgrade(connection, self.name)

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        try:
            with self._lock, self._engine.connect() as connection:
                yield connection
        except DBAPIError as error:
            raise self._fault(error.orig) from None

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """One transaction. On SQLite it takes the write lock first, so that it waits and never deadlocks."""
        if self._read_only:
            raise StoreError("This store was opened read-only.")
        with self.read() as connection, connection.begin():
            if self.sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def exclusive(self, lock: int) -> Iterator[sa.Connection]:
        """A transaction that excludes all others with this lock. On SQLite, every write is exclusive."""
        with self.write() as connection:
            if not self.sqlite:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(lock)))
            yield connection

    @contextmanager
    def durably(self) -> Iterator[None]:
        """Commits in here survive a power cut. Otherwise SQLite syncs only now and then."""
        if not self.sqlite:
            yield
            return
        with self.read() as connection:
            usual = connection.exec_driver_sql("PRAGMA synchronous").scalar_one()
            connection.exec_driver_sql("PRAGMA synchronous=FULL")
            try:
                yield
            finally:
                connection.exec_driver_sql(f"PRAGMA synchronous={usual}")

    def lookup(self, query: sa.Select[Any]) -> Callable[[object], Any]:
        """A function from a query's one parameter to its first row, for a query that runs once per answer."""
        compiled = query.compile(self._engine)
        sql, [name] = str(compiled), compiled.params

        def first(value: object) -> Any:
            if not self.sqlite:
                with self.read() as connection:
                    return connection.execute(query, {name: value}).first()
            # SQLAlchemy's own work would take ten times as long as SQLite's.
            try:
                with self._lock:
                    driver: Any = self._engine.pool.connection.driver_connection  # type: ignore[attr-defined]
                    if driver:
                        return driver.execute(sql, (value,)).fetchone()
                    with self.read():  # The connection was closed, and this opens it again.
                        return first(value)
            except self._engine.dialect.loaded_dbapi.Error as error:
                raise self._fault(error) from None

        return first

    def upsert(self, table: sa.Table) -> sa.Insert:
        """An insert that replaces the row with the same primary key."""
        insert = import_module(f"sqlalchemy.dialects.{self._engine.dialect.name}").insert(table)
        changes = {column.name: insert.excluded[column.name] for column in table.c if not column.primary_key}
        statement: sa.Insert = insert.on_conflict_do_update(index_elements=table.primary_key, set_=changes)
        return statement

    def purge_wal(self) -> None:
        """Leave no copy of deleted rows in SQLite's write-ahead log."""
        if self.sqlite:
            with self.read() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def _fault(self, cause: BaseException | None) -> StoreError:
        # Keep only the first line, because the later ones may quote a row.
        problem = next(iter(str(cause).splitlines()), type(cause).__name__).rstrip(".")
        check = "Check the free space on its disk" if self.sqlite else "Check the server and the URL"
        return StoreError(f"The store {self.name} failed: {problem}. {check}, then try again.")

    def close(self) -> None:
        with self._lock:
            self._engine.dispose()


_OPEN = WeakSet[Database]()
_FORKING = threading.RLock()
_held = ExitStack()


def _before_fork() -> None:
    """Close each SQLite file until it is next used.

    SQLite keeps one record of its file locks for a whole process. A child that inherited the record would
    take no locks of its own, even on a new connection, and its writes would be lost.
    """
    _FORKING.acquire()
    for database in list(_OPEN):
        _held.enter_context(database._lock)
        if database.path:
            database.close()


def _after_fork() -> None:
    _held.close()
    _FORKING.release()


def _in_child() -> None:
    for database in _OPEN:
        if not database.sqlite:
            database._engine.dispose(close=False)  # The sockets are the parent's, and must stay open for it.
    _after_fork()


os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_in_child)


def _tune_sqlite(connection: Any, _: object) -> None:
    # With these settings a commit survives a killed process, and a power cut never corrupts the file.
    safety = ("journal_mode=WAL", "synchronous=NORMAL", "secure_delete=ON")
    for pragma in (*safety, "cache_size=-8000", "wal_autocheckpoint=8000"):
        connection.execute(f"PRAGMA {pragma}")
