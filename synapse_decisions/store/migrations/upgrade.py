"""Bringing a database to the current revision, beside whatever else it holds."""

import sqlalchemy as sa
from alembic import command, config, util

from synapse_decisions.core.errors import StoreError
from synapse_decisions.core.locks import Lock
from synapse_decisions.store.schema import metadata, revision_of

_ALEMBIC = Lock()  # Alembic keeps its state in globals.
_SHARED_VERSIONS = sa.table("alembic_version", sa.column("version_num"))


def upgrade(connection: sa.Connection, name: str) -> None:
    """The caller holds an exclusive transaction."""
    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", "synapse_decisions.store:migrations")
    with _ALEMBIC:
        if revision_of(connection) is None and (revision := _adopt(connection, name)):
            command.stamp(settings, revision)
        try:
            command.upgrade(settings, "head")
        except util.CommandError:
            raise StoreError(
                f"The store {name} was written by a newer version. "
                "Upgrade synapse-decisions, or use another database."
            ) from None


def _adopt(connection: sa.Connection, name: str) -> str | None:
    """The revision of a store that has no version table of its own, or None if there is no store.

    Such a store kept its revision in Alembic's default table, where another application may have replaced
    it. So the revision is read from the tables, and only that row is removed.
    """
    inspector = sa.inspect(connection)
    present = set(inspector.get_table_names())
    if not {"runs", "run_rows", "readings", "decisions", "outcomes"} <= present:
        if taken := sorted(present & metadata.tables.keys()):
            raise StoreError(
                f"Another program has tables in {name} that the store needs: {', '.join(taken)}. Use another "
                "database, or create a PostgreSQL schema and add ?options=-csearch_path=SCHEMA to the URL."
            )
        return None
    has_summaries = any(column["name"] == "summary" for column in inspector.get_columns("runs"))
    revision = "3" if has_summaries else "2" if "reviews" in present else "1"
    if _SHARED_VERSIONS.name in present:
        own = _SHARED_VERSIONS.delete().where(_SHARED_VERSIONS.c.version_num == revision)
        if connection.execute(own).rowcount and connection.scalar(sa.select(_SHARED_VERSIONS)) is None:
            sa.Table(_SHARED_VERSIONS.name, sa.MetaData()).drop(connection)
    return revision
