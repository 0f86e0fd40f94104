"""What users add beside dq.yaml."""

from sqlalchemy import Column, ForeignKey, Integer, String, Text, UniqueConstraint

from dq_task.store.server_tables.accounts import users
from dq_task.store.server_tables.columns import id_column, name_column, sealed_column, table, time_column
from dq_task.store.tables import LONG_TEXT

# Datasources and alert groups share a table, so that one query tells whether any has changed.
catalogue = table(
    "dq_catalogue",
    id_column(),
    Column("kind", String(16), nullable=False),
    Column("name", Text, nullable=False),
    Column("name_digest", String(32), nullable=False, unique=True),
    Column("given_id", Integer, unique=True),
    Column("revision", Integer, nullable=False),
    sealed_column("settings", nullable=True),
)

saved_checks = table(
    "dq_saved_check",
    id_column(),
    name_column(),
    sealed_column("document"),
    sealed_column("parameters"),
    Column("areas", LONG_TEXT, nullable=False),
    Column("check_count", Integer, nullable=False),
    Column("owner_id", ForeignKey(users.c.id), nullable=False),
    Column("author_id", ForeignKey(users.c.id), nullable=False),
    Column("revision", Integer, nullable=False),
    time_column("created_at"),
    time_column("changed_at"),
    UniqueConstraint("owner_id", "name", name="dq_saved_check_by_owner"),
)
