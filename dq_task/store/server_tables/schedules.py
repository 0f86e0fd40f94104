"""Schedules and deadlines, what became of each firing, and the alerts that they have yet to send."""

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Index, Integer, String, UniqueConstraint
from sqlalchemy.schema import SchemaItem

from dq_task.store.server_tables.accounts import users
from dq_task.store.server_tables.columns import NAME_LENGTH, id_column, name_column, sealed_column, table, time_column
from dq_task.store.tables import LONG_TEXT

CRON_LENGTH = 255


def _timetable() -> list[SchemaItem]:
    return [
        id_column(),
        name_column(),
        Column("user_id", ForeignKey(users.c.id), nullable=False),
        Column("cron", String(CRON_LENGTH), nullable=False),
        Column("time_zone", String(64), nullable=False),
        time_column("starts_at", nullable=True),
        time_column("ends_at", nullable=True),
        Column("is_enabled", Boolean, nullable=False),
        Column("alert_group", String(NAME_LENGTH)),
        time_column("next_at", nullable=True),
        Column("revision", BigInteger, nullable=False),  # each firing and each change raises it, which claims the row
        time_column("created_at"),
        time_column("changed_at"),
    ]


schedules = table(
    "dq_schedule",
    *_timetable(),
    Column("kind", String(16), nullable=False),
    Column("target_id", BigInteger, nullable=False),
    sealed_column("parameters"),
    Index("dq_schedule_by_next", "next_at"),
    Index("dq_schedule_by_user", "user_id"),
    Index("dq_schedule_by_target", "kind", "target_id"),
)

firings = table(
    "dq_firing",
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("schedule_id", ForeignKey(schedules.c.id), nullable=False),
    time_column("fire_time"),
    Column("outcome", String(16), nullable=False),
    Column("started_id", BigInteger),
    Column("is_followed", Boolean, nullable=False),  # its run has yet to be seen to end
    Column("reason", LONG_TEXT),
    Column("reason_in_chinese", LONG_TEXT),
    UniqueConstraint("schedule_id", "fire_time", name="dq_firing_once"),
    Index("dq_firing_followed", "is_followed"),
)

deadlines = table(
    "dq_deadline",
    *_timetable(),
    Column("saved_id", Integer),
    Column("suite", LONG_TEXT),
    Column("look_back_seconds", Integer, nullable=False),
    time_column("last_judged_at", nullable=True),
    time_column("last_missed_at", nullable=True),
    Index("dq_deadline_by_next", "next_at"),
    Index("dq_deadline_by_user", "user_id"),
)

notices = table(
    "dq_notice",
    id_column(),
    Column("content", LONG_TEXT, nullable=False),
    time_column("due_at"),
)
