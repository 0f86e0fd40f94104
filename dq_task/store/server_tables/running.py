"""The queue of runs."""

from sqlalchemy import BigInteger, Column, Index, Integer, String, Text

from dq_task.store.server_tables.columns import id_column, name_column, sealed_column, table, time_column
from dq_task.store.tables import LONG_TEXT

queued_runs = table(
    "dq_queued_run",
    id_column(),
    Column("user_id", Integer, nullable=False),
    name_column(),
    name_column("origin"),
    Column("saved_id", Integer),
    Column("state", String(16), nullable=False),
    Column("key_digest", String(32), unique=True),
    Column("order_digest", String(32)),
    Column("server_id", String(16)),
    time_column("queued_at"),
    time_column("started_at", nullable=True),
    time_column("heard_at", nullable=True),
    time_column("finished_at", nullable=True),
    Column("exit_status", Integer),
    Column("http_status", Integer),
    Column("run_id", String(32)),
    Column("retried_as", Integer),
    # JSON: each datasource that it reads, and how many runs that one takes at once.
    Column("needs", Text, nullable=False),
    Column("areas", LONG_TEXT),
    Column("error", LONG_TEXT),
    Column("log", LONG_TEXT),
    Column("answer", LONG_TEXT),
    sealed_column("rendering", nullable=True),  # it may show bad rows
    sealed_column("sealed_order", nullable=True),
    Index("dq_queued_run_by_saved", "saved_id", "id"),
    Index("dq_queued_run_by_state", "state", "id"),
    Index("dq_queued_run_by_user", "user_id", "id"),
    Index("dq_queued_run_by_origin", "origin", "id"),
    Index("dq_queued_run_by_end", "finished_at"),
)

# Servers take turns at the queue by writing to its one row.
queue_turns = table("dq_queue_turn", id_column(), Column("turn", BigInteger, nullable=False))
