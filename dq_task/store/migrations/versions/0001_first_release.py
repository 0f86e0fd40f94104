"""Where migrations start. A new store is made from the definition, so no store is older than this."""

revision = "0001"
down_revision = None


def upgrade() -> None:
    pass
