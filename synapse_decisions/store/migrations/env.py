"""Runs the migrations inside the transaction that the store has already begun and locked."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
