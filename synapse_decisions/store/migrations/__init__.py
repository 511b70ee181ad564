"""Alembic's scripts. A change of schema is a new file in `versions`, and a new `schema.REVISION`."""
