"""Keeps the rows of schedules and of deadlines, which only their owners and admins see."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import Field
from sqlalchemy import Connection, Row, Select, Table, func, select

from dq_application.errors import nearest
from dq_task.configuration.config import Config
from dq_task.errors import InputError
from dq_task.server.access.audit import audit
from dq_task.server.access.principal import Principal
from dq_task.server.chores import handle_each
from dq_task.server.refusals import TooManyError
from dq_task.server.rows import no_such
from dq_task.server.schedules.timetables import CronText, Timetable, TimetableForm, ZoneName, local
from dq_task.server.site import Site
from dq_task.server.values import Form, Name, moment, stamp
from dq_task.server.vault import Vault, vault_of
from dq_task.store.rows import insert_one, microseconds
from dq_task.store.server_tables.accounts import users
from dq_task.text import Phrase

MOST_FOR_A_USER = 1000


class TimedForm(TimetableForm):
    name: Name
    is_enabled: bool = True
    alert_group: Name | None = Field(default=None, description="By default the group for errors")

    @abstractmethod
    def own_columns(self, vault: Vault) -> dict[str, Any]: ...


class TimedChange(Form):
    """What is left out stays as it is."""

    name: Name | None = None
    cron: CronText | None = None
    time_zone: ZoneName | None = None
    starts_at: datetime | None = None
    ends_at: datetime | None = None
    is_enabled: bool | None = None
    alert_group: Name | None = None

    def applied_to[F: TimedForm](self, old: Timed, form: type[F]) -> F:
        return form(**{key: getattr(old, key) for key in form.model_fields} | self.model_dump(exclude_unset=True))


@dataclass(frozen=True)
class Timed:
    id: int
    name: str
    user_id: int
    owner: str
    cron: str
    time_zone: str
    starts_at: datetime | None
    ends_at: datetime | None
    is_enabled: bool
    alert_group: str | None
    next_at: datetime | None
    """None if it is disabled, or will not fire again."""
    created_at: datetime
    changed_at: datetime


@dataclass(frozen=True)
class Ledger:
    table: Table
    what: Phrase

    def rows(self, who: Principal | None = None) -> Select[Any]:
        query = select(self.table, users.c.name.label("owner")).join(users).order_by(self.table.c.id)
        return query if who is None or who.is_admin else query.where(self.table.c.user_id == who.id)

    def row(self, connection: Connection, who: Principal, id: int) -> Row[Any]:
        if row := connection.execute(self.rows(who).where(self.table.c.id == id)).first():
            return row
        raise no_such(self.what, id)

    def held_row(self, connection: Connection, who: Principal, id: int) -> Row[Any]:
        """No server fires it until the transaction ends."""
        connection.execute(self.table.update().where(self.table.c.id == id).values(revision=self.table.c.revision + 1))
        return self.row(connection, who, id)

    def add(self, connection: Connection, who: Principal, config: Config, form: TimedForm) -> int:
        count = connection.scalar(select(func.count()).where(self.table.c.user_id == who.id)) or 0
        if count >= MOST_FOR_A_USER and not who.is_admin:
            english, chinese = self.what
            raise TooManyError(
                f"a user may have {MOST_FOR_A_USER} {english}s", f"每个用户最多有 {MOST_FOR_A_USER} 个{chinese}"
            )
        values = _columns(connection, form, config)
        id = insert_one(
            connection, self.table, values | {"user_id": who.id, "revision": 0, "created_at": values["changed_at"]}
        )
        assert id is not None
        self._audit(connection, who, "create", id, form)
        return id

    def change(self, connection: Connection, who: Principal, config: Config, row: Row[Any], form: TimedForm) -> None:
        """`row` is held. Firings that are overdue stay so, unless the times change."""
        values = _columns(connection, form, config, row.alert_group)
        if all(values[key] == getattr(row, key) for key in ("cron", "time_zone", "starts_at", "ends_at", "is_enabled")):
            del values["next_at"]
        connection.execute(self.table.update().where(self.table.c.id == row.id).values(values))
        self._audit(connection, who, "change", row.id, form)

    def remove(self, connection: Connection, who: Principal, row: Row[Any]) -> None:
        connection.execute(self.table.delete().where(self.table.c.id == row.id))
        audit(connection, who, f"{self.what.english}.delete", f"{row.id} {row.name}")

    def each_due(self, site: Site, handle: Callable[[Row[Any]], None]) -> None:
        query = self.rows().where(self.table.c.next_at <= microseconds()).order_by(None).order_by(self.table.c.next_at)
        handle_each(site.transact(lambda connection: connection.execute(query).all()), handle)

    def claim(self, id: int, revision: int, connection: Connection, next_at: int | None) -> bool:
        """False if another server has fired it since it was read, or a user has changed it."""
        unchanged = self.table.update().where(self.table.c.id == id, self.table.c.revision == revision)
        return connection.execute(unchanged.values(next_at=next_at, revision=revision + 1)).rowcount == 1

    def _audit(self, connection: Connection, who: Principal, verb: str, id: int, form: TimedForm) -> None:
        subject = f"{id} {form.name}: {form.cron}" + ", disabled" * (not form.is_enabled)
        audit(connection, who, f"{self.what.english}.{verb}", subject)


def timed_fields(row: Row[Any]) -> dict[str, Any]:
    """Those of `Timed`."""
    zone = ZoneInfo(row.time_zone)
    times = {key: local(getattr(row, key), zone) for key in ("starts_at", "ends_at", "next_at")}
    times |= {key: moment(getattr(row, key)) for key in ("created_at", "changed_at")}
    return {key: getattr(row, key) for key in Timed.__dataclass_fields__} | times


def refuse_if_idle(timed: Timed) -> None:
    if timed.is_enabled and timed.next_at is None:
        raise InputError(f"cron '{timed.cron}' would never fire between now, or starts_at, and ends_at")


def _columns(connection: Connection, form: TimedForm, config: Config, old_group: str | None = None) -> dict[str, Any]:
    timetable, now = Timetable.of_form(form, config.timezone), datetime.now(UTC)
    if form.alert_group and form.alert_group not in (old_group, *config.alert_groups):
        raise InputError(f"{form.alert_group} is not an alert group.{nearest(form.alert_group, config.alert_groups)}")
    return (
        form.model_dump(include={"name", "is_enabled", "alert_group"})
        | form.own_columns(vault_of(connection))
        | {
            "cron": " ".join(form.cron.split()),
            "time_zone": str(timetable.zone),
            "starts_at": timetable.starts_at and stamp(timetable.starts_at),
            "ends_at": timetable.ends_at and stamp(timetable.ends_at),
            "next_at": timetable.next_stamp(now) if form.is_enabled else None,
            "changed_at": stamp(now),
        }
    )
