"""Runs, their rows, the cache, and the append-only log."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Float, Integer, LargeBinary, Text

revision = "1"
down_revision = None


def _texts(*names: str, nullable: bool = False) -> list[Column[str]]:
    return [Column(name, Text, nullable=nullable) for name in names]


def upgrade() -> None:
    serial = BigInteger().with_variant(Integer, "sqlite")
    op.create_table(
        "runs",
        Column("id", Text, primary_key=True),
        Column("attempt", Integer, nullable=False),
        Column("seconds", Float, nullable=False),
        *_texts("created_at", "state", "spent", "setup"),
        *_texts("pace", nullable=True),
    )
    op.create_table(
        "run_rows",
        Column("run", Text, primary_key=True),
        Column("position", BigInteger, primary_key=True, autoincrement=False),
        Column("line", BigInteger, nullable=False),
        Column("fingerprint", LargeBinary, nullable=False),
        Column("settled", Boolean, nullable=False),
        Column("carried", Boolean, nullable=False),
        *_texts("record_id", "status"),
        *_texts("decision", "error", "kept", nullable=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "readings",
        Column("key", LargeBinary, primary_key=True),
        *_texts("writer", "reading"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "decisions",
        Column("seq", serial, primary_key=True),
        *_texts("id", "recorded_at", "origin"),
        *_texts("execution", "parent", "rationale", nullable=True),
        *_texts("decision"),
    )
    op.create_index("decisions_by_id", "decisions", ["id"], unique=True)
    op.create_index("decisions_by_execution", "decisions", ["execution", "seq"])
    op.create_index("decisions_by_parent", "decisions", ["parent", "seq"])
    op.create_table(
        "outcomes",
        Column("seq", serial, primary_key=True),
        *_texts("decision", "recorded_at", "origin", "outcome", "question"),
        *_texts("actual", "note", nullable=True),
    )
    op.create_index("outcomes_by_decision", "outcomes", ["decision"])
    _forbid_changes("decisions", "outcomes")


def _forbid_changes(*tables: str) -> None:
    if op.get_bind().dialect.name == "sqlite":
        for table in tables:
            for change in ("update", "delete"):
                op.execute(
                    f"CREATE TRIGGER {table}_no_{change} BEFORE {change} ON {table} "
                    "BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END"
                )
        return
    op.execute(
        "CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS "
        "$$ BEGIN RAISE EXCEPTION 'the log is append-only'; END $$"
    )
    for table in tables:
        op.execute(
            f"CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON {table} "
            "EXECUTE FUNCTION refuse_change()"
        )
