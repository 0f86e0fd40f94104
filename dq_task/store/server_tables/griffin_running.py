"""What the server keeps of the measures that it runs."""

from sqlalchemy import Boolean, Column, Integer, String

from dq_task.store.server_tables.columns import name_column, sealed_column, table, time_column
from dq_task.store.tables import LONG_TEXT

run_traces = table(
    "dq_griffin_run_trace",
    Column("id", Integer, primary_key=True, autoincrement=False),  # the queued run's
    Column("session_id", Integer),
    Column("app_id", String(255)),
    Column("livy_state", String(32)),
    sealed_column("sealed_sample", nullable=True),
)

streams = table(
    "dq_griffin_stream",
    Column("id", Integer, primary_key=True, autoincrement=False),  # the job's
    Column("user_id", Integer, nullable=False),
    name_column(),
    Column("is_wanted", Boolean, nullable=False),
    # It grows with each start, so that a process of an earlier one ends.
    Column("revision", Integer, nullable=False),
    Column("server_id", String(16)),
    # Marks the .dq/ that holds its state.
    Column("home_id", String(16)),
    time_column("heard_at", nullable=True),
    time_column("started_at", nullable=True),
    time_column("due_at"),
    Column("failures", Integer, nullable=False),
    Column("error", LONG_TEXT),
    sealed_column("sealed_order", nullable=True),
)
