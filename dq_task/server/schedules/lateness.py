"""Judges each deadline once. It is met by a run that began within the look-back and gave a verdict in time."""

from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Row, exists, select

from dq_task.durations import spell_seconds
from dq_task.results import ExitStatus, RunKind
from dq_task.server.access.principal import Principal, principal_of
from dq_task.server.results.visibility import visible_to
from dq_task.server.schedules.deadlines import DEADLINES
from dq_task.server.schedules.notices import Notice, post
from dq_task.server.schedules.timetables import Timetable, spelled
from dq_task.server.site import Site
from dq_task.server.values import moment, stamp
from dq_task.store.rows import naive
from dq_task.store.server_tables.running import queued_runs
from dq_task.store.server_tables.schedules import deadlines
from dq_task.store.tables import results, runs
from dq_task.text import Phrase

_VERDICTS = (ExitStatus.OK.value, ExitStatus.BLOCKED.value)


def judge(site: Site, row: Row[Any]) -> None:
    """Those that passed while no server ran share one alert."""
    timetable, first = Timetable.of_row(row), moment(row.next_at)
    times = timetable.due(first, max(first, datetime.now(UTC))) or [first]

    def apply(connection: Connection) -> None:
        if not DEADLINES.claim(row.id, row.revision, connection, timetable.next_stamp(times[-1])):
            return
        owner = principal_of(connection, row.user_id)
        missed = [time for time in times if not (owner and _has_run(connection, owner, row, time))]
        values = {"last_judged_at": stamp(times[-1])} | ({"last_missed_at": stamp(missed[-1])} if missed else {})
        connection.execute(deadlines.update().where(deadlines.c.id == row.id).values(values))
        if missed or times[0] != first:
            post(connection, _notice(row, missed, is_orphan=not owner, judged_from=times[0]))

    site.transact(apply)


def _has_run(connection: Connection, owner: Principal, row: Row[Any], deadline: datetime) -> bool:
    since = deadline - timedelta(seconds=row.look_back_seconds)
    if row.saved_id is not None:
        own = queued_runs.c
        in_time = own.finished_at.between(stamp(since), stamp(deadline)), own.started_at >= stamp(since)
        query = select(own.id).where(own.saved_id == row.saved_id, own.exit_status.in_(_VERDICTS), *in_time)
        return connection.scalar(query.limit(1)) is not None
    names = select(runs.c.name).where(
        runs.c.name == row.suite,
        runs.c.started_at.between(naive(since), naive(deadline)),
        runs.c.sequence_number <= stamp(deadline),
        runs.c.exit_status.in_(_VERDICTS),
        runs.c.kind != RunKind.SEED.value,
        exists().where(results.c.run_id == runs.c.id, visible_to(connection, owner)),
    )
    return row.suite in connection.scalars(names).all()  # MySQL would take other spellings too


def _notice(row: Row[Any], missed: list[datetime], is_orphan: bool, judged_from: datetime) -> Notice:
    first, span, sentences = moment(row.next_at), spell_seconds(row.look_back_seconds), []
    subject = Phrase(row.suite or f"The saved check {row.saved_id}", row.suite or f"已保存的检查 {row.saved_id}")
    if is_orphan:
        sentences.append(Phrase(f"Its owner {row.owner} is disabled.", f"其所有者 {row.owner} 已被停用。"))
    elif missed:
        due = spelled(missed[-1], row.time_zone)
        english = f"{subject.english} gave no verdict in the {span.english} before {due}."
        sentences.append(Phrase(english, f"{subject.chinese} 在 {due} 之前的 {span.chinese}内没有给出结果。"))
        if earlier := len(missed) - 1:
            sentences.append(Phrase(f"Earlier deadlines missed too: {earlier}.", f"此前还错过了 {earlier} 次。"))
    if judged_from != first:
        start, end = (spelled(time, row.time_zone) for time in (first, judged_from))
        english = f"No server ran, and deadlines from {start} until {end} were not judged."
        sentences.append(Phrase(english, f"服务未运行，{start} 至 {end} 之间的截止时间未作判定。"))
    is_late = bool(missed) and not is_orphan
    news = Phrase("has not run in time", "未按时运行") if is_late else Phrase("was not judged", "未作判定")
    return Notice(
        row.alert_group,
        Phrase(f"{row.name}: {news.english}", f"{row.name}：{news.chinese}"),
        Phrase(" ".join(each.english for each in sentences), "".join(each.chinese for each in sentences)),
        {"name": row.name, "deadline": row.id, "missed": [time.isoformat() for time in missed]},
    )
