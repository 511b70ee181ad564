"""The tables as they stand. Records are JSON text; only what queries need has a column of its own."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Connection,
    Float,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    column,
    inspect,
    select,
    table,
)

REVISION = "4"

versions = table("synapse_decisions_version", column("version_num"))
"""Alembic's default table may belong to another application in the same database."""

metadata = MetaData()
Serial = BigInteger().with_variant(Integer, "sqlite")

runs = Table(
    "runs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("created_at", Text, nullable=False),
    Column("attempt", Integer, nullable=False),  # Only the latest attempt may write.
    Column("state", Text, nullable=False),
    Column("seconds", Float, nullable=False),
    Column("spent", Text, nullable=False),
    Column("setup", Text, nullable=False),
    Column("pace", Text),
    Column("summary", Text),
)

run_rows = Table(
    "run_rows",
    metadata,
    Column("run", Text, primary_key=True),
    Column("position", BigInteger, primary_key=True, autoincrement=False),
    Column("line", BigInteger, nullable=False),
    Column("record_id", Text, nullable=False),
    Column("fingerprint", LargeBinary, nullable=False),
    Column("status", Text, nullable=False),
    Column("settled", Boolean, nullable=False),
    Column("carried", Boolean, nullable=False),
    Column("decision", Text),
    Column("error", Text),
    Column("kept", Text),
    sqlite_with_rowid=False,
)

readings = Table(
    "readings",
    metadata,
    Column("key", LargeBinary, primary_key=True),
    Column("reading", Text, nullable=False),
    Column("writer", Text, nullable=False),
    sqlite_with_rowid=False,
)

decisions = Table(
    "decisions",
    metadata,
    Column("seq", Serial, primary_key=True),
    Column("id", Text, nullable=False),
    Column("recorded_at", Text, nullable=False),
    Column("origin", Text, nullable=False),
    Column("execution", Text),
    Column("parent", Text),
    Column("rationale", Text),
    Column("decision", Text, nullable=False),
    Index("decisions_by_id", "id", unique=True),
    Index("decisions_by_execution", "execution", "seq"),
    Index("decisions_by_parent", "parent", "seq"),
)

outcomes = Table(
    "outcomes",
    metadata,
    Column("seq", Serial, primary_key=True),
    Column("decision", Text, nullable=False),
    Column("recorded_at", Text, nullable=False),
    Column("origin", Text, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("question", Text, nullable=False),  # Empty for the decision as a whole.
    Column("actual", Text),
    Column("note", Text),
    Index("outcomes_by_decision", "decision"),
)

reviews = Table(
    "reviews",
    metadata,
    Column("id", Text, primary_key=True),
    Column("created_at", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("item", Text, nullable=False),
    Column("expires_at", Text),
    Column("input", Text),  # The projected input, only while the item is pending.
    Column("resolution", Text),
    Column("effect", Text),
    Index("reviews_by_status", "status", "created_at"),
)


def revision_of(connection: Connection) -> str | None:
    return connection.scalar(select(versions)) if inspect(connection).has_table(versions.name) else None
