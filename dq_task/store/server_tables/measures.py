"""Griffin's measures, the jobs that run them, and each firing of a job."""

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Index, Integer, String

from dq_task.store.server_tables.accounts import users
from dq_task.store.server_tables.columns import id_column, name_column, sealed_column, table, time_column
from dq_task.store.tables import LONG_TEXT


def _live_name() -> Column[str]:
    """A digest of the name. Deleting the row sets it to NULL, which frees the name."""
    return Column("live_name", String(32), unique=True)


measures = table(
    "dq_measure",
    id_column(),
    name_column(),
    _live_name(),
    Column("user_id", ForeignKey(users.c.id), nullable=False),
    Column("author_id", ForeignKey(users.c.id), nullable=False),
    sealed_column("document"),
    time_column("created_at"),
    time_column("changed_at"),
    Index("dq_measure_by_user", "user_id"),
)

measure_jobs = table(
    "dq_measure_job",
    id_column(),
    name_column(),
    _live_name(),
    Column("user_id", ForeignKey(users.c.id), nullable=False),
    Column("measure_id", ForeignKey(measures.c.id), nullable=False),
    Column("is_streaming", Boolean, nullable=False),
    Column("settings", LONG_TEXT, nullable=False),
    time_column("created_at"),
    Index("dq_measure_job_by_user", "user_id"),
    Index("dq_measure_job_by_measure", "measure_id"),
)

measure_instances = table(
    "dq_measure_instance",
    id_column(),
    Column("job_id", ForeignKey(measure_jobs.c.id), nullable=False),
    Column("schedule_id", Integer),  # NULL if a caller triggered it
    time_column("fired_at"),
    time_column("created_at"),
    Column("tmst", BigInteger, nullable=False),
    Column("run_id", Integer),
    Column("state", String(16)),  # NULL while that of its run or its stream counts
    time_column("next_look_at", nullable=True),
    Column("looks_left", Integer, nullable=False),
    Column("message", LONG_TEXT),
    Index("dq_measure_instance_by_job", "job_id", "id"),
    Index("dq_measure_instance_by_look", "next_look_at"),
    Index("dq_measure_instance_by_age", "created_at"),
)

metric_owners = table(
    "dq_metric_owner",
    id_column(),
    name_column(),
    Column("name_digest", String(32), nullable=False, unique=True),
    Column("user_id", ForeignKey(users.c.id), nullable=False),
    Index("dq_metric_owner_by_user", "user_id"),
)
