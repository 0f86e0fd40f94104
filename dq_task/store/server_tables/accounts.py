"""Users, their tokens and grants, and the audit log."""

from sqlalchemy import Boolean, Column, ForeignKey, Index, Integer, String, Text

from dq_task.store.server_tables.columns import id_column, name_column, sealed_column, table, time_column
from dq_task.store.tables import LONG_TEXT, NAME_LENGTH

users = table(
    "dq_user",
    id_column(),
    name_column(unique=True),
    Column("password_hash", Text),
    Column("is_admin", Boolean, nullable=False),
    Column("is_active", Boolean, nullable=False),
    time_column("created_at"),
)

tokens = table(
    "dq_token",
    id_column(),
    Column("user_id", ForeignKey(users.c.id), nullable=False),
    Column("digest", String(64), nullable=False, unique=True),
    name_column(),
    Column("is_session", Boolean, nullable=False),
    time_column("created_at"),
    time_column("expires_at", nullable=True),
    Index("dq_token_by_user", "user_id"),
)

grants = table(
    "dq_grant",
    id_column(),
    Column("user_id", ForeignKey(users.c.id), nullable=False),
    Column("datasource", String(NAME_LENGTH), nullable=False),
    Column("database_name", String(NAME_LENGTH), nullable=False),
    Index("dq_grant_by_user", "user_id"),
)

login_attempts = table(
    "dq_login_attempt",
    id_column(),
    Column("subject", String(32), nullable=False),
    time_column("made_at"),
    Index("dq_login_attempt_by_subject", "subject", "made_at"),
)

audit_log = table(
    "dq_audit",
    id_column(),
    time_column("made_at"),
    Column("user_id", Integer),
    name_column("user_name"),
    Column("action", String(64), nullable=False),
    Column("subject", LONG_TEXT, nullable=False),
    Index("dq_audit_by_user", "user_name", "id"),
)

# Its one row shows whether a server has the store's key.
key_checks = table("dq_key_check", id_column(), sealed_column("sample"))
