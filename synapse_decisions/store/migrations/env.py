"""Runs the migrations inside the transaction that the store has already begun and locked."""

from alembic import context

from synapse_decisions.store.schema import versions

context.configure(
    connection=context.config.attributes["connection"], transactional_ddl=True, version_table=versions.name
)
context.run_migrations()
