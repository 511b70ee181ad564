"""Review cases may now be at version 2. The tables stay as they are, and so do the cases of version 1."""

revision = "4"
down_revision = "3"


def upgrade() -> None:
    pass
