"""The review queue."""

from alembic import op
from sqlalchemy import Column, Text

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.create_table(
        "reviews",
        Column("id", Text, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("created_at", "status", "item")),
        *(Column(name, Text) for name in ("expires_at", "input", "resolution", "effect")),
    )
    op.create_index("reviews_by_status", "reviews", ["status", "created_at"])
