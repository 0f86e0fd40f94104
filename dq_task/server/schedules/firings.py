"""What became of each time at which a schedule was due."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, Row, Select, Update, select

from dq_task.server.schedules.notices import Notice
from dq_task.server.schedules.timetables import spelled
from dq_task.server.values import moment, stamp
from dq_task.store.rows import insert_one
from dq_task.store.server_tables.schedules import firings
from dq_task.text import Phrase

ORIGIN = "schedule:"
"""Of a run, before its schedule's id."""
MOST_KEPT = 1000
"""For one schedule."""

FiringOutcome = Literal["started", "not_started", "no_result", "dropped"]


@dataclass(frozen=True)
class Firing:
    time: datetime
    outcome: FiringOutcome
    started_id: int | None
    """Of the run, or of the workflow's instance. None while a measure waits for its done files."""
    reason: str | None
    reason_in_chinese: str | None


def record_firing(
    connection: Connection,
    schedule_id: int,
    time: datetime,
    outcome: FiringOutcome,
    started_id: int | None = None,
    reason: Phrase | None = None,
    is_followed: bool = False,
) -> None:
    row = {"schedule_id": schedule_id, "fire_time": stamp(time), "outcome": outcome, "started_id": started_id}
    words = {"reason": reason.english, "reason_in_chinese": reason.chinese} if reason else {}
    insert_one(connection, firings, row | words | {"is_followed": is_followed})
    if old := connection.execute(newest_first(schedule_id).offset(MOST_KEPT).limit(1)).first():
        connection.execute(
            firings.delete().where(firings.c.schedule_id == schedule_id, firings.c.fire_time <= old.fire_time)
        )


def record_late_start(connection: Connection, schedule_id: int, time: datetime, run_id: int) -> None:
    """For a firing that had to wait."""
    connection.execute(_change(schedule_id, time).values(started_id=run_id, is_followed=True))


def record_no_start(connection: Connection, schedule_id: int, time: datetime, reason: Phrase) -> None:
    """Likewise."""
    words = {"reason": reason.english, "reason_in_chinese": reason.chinese}
    connection.execute(_change(schedule_id, time).values(outcome="not_started", **words))


def follow_retry(connection: Connection, origin: str, run_id: int, retry_id: int) -> None:
    """If the run was a schedule's, its retry takes its place."""
    if origin.startswith(ORIGIN):
        own = firings.c.schedule_id == int(origin.removeprefix(ORIGIN)), firings.c.started_id == run_id
        anew = {"started_id": retry_id, "outcome": "started", "reason": None, "is_followed": True}
        connection.execute(firings.update().where(*own).values(anew))


def has_fired(connection: Connection, schedule_id: int, time: datetime) -> bool:
    """A time comes again if the schedule is changed on a server whose clock is behind."""
    return connection.execute(newest_first(schedule_id).where(firings.c.fire_time == stamp(time))).first() is not None


def trouble_notice(schedule: Row[Any], time: datetime, outcome: FiringOutcome, reason: Phrase) -> Notice:
    due = spelled(time, schedule.time_zone)
    news = Phrase("has no result", "没有结果") if outcome == "no_result" else Phrase("did not start", "未能启动")
    return Notice(
        schedule.alert_group,
        Phrase(f"{schedule.name}: a scheduled run {news.english}", f"{schedule.name}：定时运行{news.chinese}"),
        Phrase(f"It was due at {due}: {reason.english}", f"应于 {due} 运行：{reason.chinese}"),
        {"name": schedule.name, "schedule": schedule.id, "time": time.isoformat(), "outcome": outcome},
        "" if outcome == "dropped" else f"schedule {schedule.id} {outcome}",
    )


def newest_first(schedule_id: int) -> Select[Any]:
    return select(firings).where(firings.c.schedule_id == schedule_id).order_by(firings.c.fire_time.desc())


def firing_of(row: Row[Any], zone: str) -> Firing:
    time = moment(row.fire_time).astimezone(ZoneInfo(zone))
    return Firing(time, row.outcome, row.started_id, row.reason, row.reason_in_chinese or row.reason)


def _change(schedule_id: int, time: datetime) -> Update:
    return firings.update().where(firings.c.schedule_id == schedule_id, firings.c.fire_time == stamp(time))
