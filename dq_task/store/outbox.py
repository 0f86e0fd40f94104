"""Alerts on their way. Runs share this table, and so can keep a robot's rate and report an outage only a few times."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from dq_task.store.rows import insert_one, microseconds
from dq_task.store.tables import alerts, versions

SECOND = 1_000_000
CLAIM_SECONDS = 60
"""After this, the alert of a run that was killed is free for another."""
STREAK_SECONDS = 3600
LONGEST_WAIT_SECONDS = 3
MOST_SENT_APART = 3
MOST_TAKEN = 500

_KEPT, _SENDING, _SENT, _FOLDED = "kept", "sending", "sent", "folded"
_UNSENT = (_KEPT, _SENDING, _FOLDED)


class Kept(NamedTuple):
    id: int
    message: str
    created_at: int
    streak: int | None
    state: str


@dataclass(frozen=True)
class Parcel:
    """What goes in one request."""

    contents: Sequence[Kept]
    send_at: int | None
    """None if the robot's rate leaves no room."""
    is_last: bool = False
    """It leaves no room for another."""


def lock(connection: Connection) -> None:
    """Until the transaction ends. It comes first, so that MySQL's snapshot has what earlier holders wrote."""
    connection.execute(versions.update().values(version_num=versions.c.version_num))


def waiting(connection: Connection, only_due: bool) -> set[str]:
    """The channels that have an alert to `take`."""
    return set(connection.scalars(select(alerts.c.channel).where(_is_free(only_due)).distinct()))


def unsent(connection: Connection) -> dict[str, int]:
    """How many alerts each channel has yet to get."""
    query = select(alerts.c.channel, func.count()).where(alerts.c.state.in_(_UNSENT)).group_by(alerts.c.channel)
    return {row[0]: row[1] for row in connection.execute(query)}


def add(
    connection: Connection, channel: str, title: str, message: str, outage: tuple[str, bool, bool] | None
) -> int | None:
    """Its id; None if it is folded, as all but the 1st, 10th, 100th … news of one outage within an hour are.

    Folded alerts fall due together, when that hour or the outage ends.
    """
    now = microseconds()
    row: dict[str, Any] = {"channel": channel, "state": _KEPT, "title": title, "message": message, "due_at": now}
    if outage:
        key, is_over, is_all = outage
        streak, since = _next_in_streak(connection, channel, key, is_over, now)
        row |= {"outage": key, "outage_is_over": is_over, "streak": streak, "streak_since": since}
        if is_all and str(streak).rstrip("0") != "1":
            row |= {"state": _FOLDED, "due_at": since + STREAK_SECONDS * SECOND}
    added = insert_one(connection, alerts, row | {"created_at": now})
    return added if row["state"] == _KEPT else None


def take(
    connection: Connection, channel: str, robot: str | None, rates: Mapping[int, int], own: int | None, only_due: bool
) -> list[Parcel]:
    """Claim a channel's undelivered alerts, oldest first. Many go as one, but the caller's `own` goes by itself."""
    query = select(*(alerts.c[name] for name in Kept._fields)).where(alerts.c.channel == channel, _is_free(only_due))
    found = [Kept(*row) for row in connection.execute(query.order_by(alerts.c.id.desc()).limit(MOST_TAKEN))][::-1]
    folded = [kept for kept in found if kept.state == _FOLDED]
    older = [kept for kept in found if kept.state != _FOLDED and kept.id != own]
    backlog = [older] if len(older) > MOST_SENT_APART else [[kept] for kept in older]
    batches = [*backlog, folded, [kept for kept in found if kept.id == own]]
    return [_claimed(connection, batch, robot, rates) for batch in batches if batch]


def settle(connection: Connection, parcel: Parcel, failure: str | None, pause_seconds: int) -> None:
    """A message that has arrived is not kept, since it may hold rows."""
    if failure:
        due_at = microseconds() + pause_seconds * SECOND
        _update(connection, parcel.contents, state=_KEPT, failure=failure, due_at=due_at)
    else:
        _update(connection, parcel.contents, state=_SENT, message=None, due_at=None)


def _next_in_streak(connection: Connection, channel: str, outage: str, is_over: bool, now: int) -> tuple[int, int]:
    """Its number, and when the streak began. One that begins releases what the last one folded."""
    is_alike = (alerts.c.channel == channel) & (alerts.c.outage == outage)
    last = connection.execute(select(alerts).where(is_alike).order_by(alerts.c.id.desc()).limit(1)).first()
    if last and last.outage_is_over == is_over and now - last.streak_since < STREAK_SECONDS * SECOND:
        return last.streak + 1, last.streak_since
    connection.execute(alerts.update().where(is_alike, alerts.c.state == _FOLDED).values(due_at=now))
    return 1, now


def _claimed(connection: Connection, batch: Sequence[Kept], robot: str | None, rates: Mapping[int, int]) -> Parcel:
    now = send_at = microseconds()
    is_last = False
    for seconds, most in rates.items():
        span = seconds * SECOND * 11 // 10  # requests do not arrive as evenly as they leave
        recent = select(alerts.c.tried_at).where(alerts.c.robot == robot, alerts.c.tried_at > now - span).distinct()
        times = list(connection.scalars(recent.order_by(alerts.c.tried_at.desc()).limit(most)))
        is_last |= seconds > LONGEST_WAIT_SECONDS and len(times) == most - 1
        if times:  # in turn, though not behind a machine whose clock is far ahead
            send_at = max(send_at, min(times[0] + 1, now + LONGEST_WAIT_SECONDS * SECOND))
        if len(times) == most:
            send_at = max(send_at, times[-1] + span)
    _update(connection, batch, state=_SENDING, due_at=now + CLAIM_SECONDS * SECOND)
    if send_at - now > LONGEST_WAIT_SECONDS * SECOND:
        return Parcel(batch, None)
    _update(connection, batch, robot=robot, tried_at=send_at)
    return Parcel(batch, send_at, is_last)


def _is_free(only_due: bool) -> ColumnElement[bool]:
    is_due = alerts.c.due_at <= microseconds()
    return alerts.c.state.in_(_UNSENT) & (is_due if only_due else is_due | (alerts.c.state == _KEPT))


def _update(connection: Connection, batch: Sequence[Kept], **values: object) -> None:
    """What was sent stays so, even for a run that stalled until another took over its claim."""
    chosen = alerts.c.id.in_([kept.id for kept in batch])
    connection.execute(alerts.update().where(chosen, alerts.c.state != _SENT).values(values))
