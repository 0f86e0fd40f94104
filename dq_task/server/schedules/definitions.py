"""Schedules as their owners make them. The functions that take a connection are for the maker of another kind of
target, who has made sure that the caller may run it.
"""

import json
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field
from sqlalchemy import Connection, Row

from dq_task.configuration.config import Config
from dq_task.errors import InputError
from dq_task.server.access.principal import Principal
from dq_task.server.catalogue.configuration import current_config
from dq_task.server.catalogue.saved import load_saved
from dq_task.server.schedules.firings import Firing, firing_of, newest_first
from dq_task.server.schedules.ledger import Ledger, Timed, TimedChange, TimedForm, refuse_if_idle, timed_fields
from dq_task.server.schedules.timetables import Timetable
from dq_task.server.site import Site
from dq_task.server.values import LARGEST_ID, Page, Paging
from dq_task.server.vault import Vault, vault_of
from dq_task.store.server_tables.schedules import firings, schedules
from dq_task.text import Phrase

SCHEDULES = Ledger(schedules, Phrase("schedule", "定时任务"))

Kind = Literal["saved", "workflow", "measure"]
Parameters = Annotated[
    dict[Annotated[str, Field(pattern=r"^[^=\s]+$", max_length=128)], Annotated[str, Field(max_length=4096)]],
    Field(max_length=100),
]


class ScheduleForm(TimedForm):
    kind: Kind = "saved"
    target_id: Annotated[int, Field(ge=0, lt=2**63, description="Of the saved check or suite")]
    parameters: Parameters = {}

    def own_columns(self, vault: Vault) -> dict[str, Any]:
        return {"kind": self.kind, "target_id": self.target_id, "parameters": vault.seal(json.dumps(self.parameters))}


class ScheduleChange(TimedChange):
    parameters: Parameters | None = None


@dataclass(frozen=True)
class Schedule(Timed):
    kind: Kind
    target_id: int
    parameters: dict[str, str]
    last_firing: Firing | None
    last_trouble: Firing | None
    """The latest firing that was dropped or could not start."""


def list_schedules(
    site: Site, who: Principal, paging: Paging, kind: Kind | None = None, target_id: int | None = None
) -> Page[Schedule]:
    wanted = {"kind": kind, "target_id": target_id}
    query = SCHEDULES.rows(who).where(*(schedules.c[key] == each for key, each in wanted.items() if each is not None))
    return site.transact(lambda connection: paging.read(connection, query, lambda row: schedule_of(connection, row)))


def read_schedule(site: Site, who: Principal, id: int) -> Schedule:
    return site.transact(lambda connection: schedule_of(connection, SCHEDULES.row(connection, who, id)))


def list_firings(site: Site, who: Principal, id: int, paging: Paging) -> Page[Firing]:
    def read(connection: Connection) -> Page[Firing]:
        zone = SCHEDULES.row(connection, who, id).time_zone
        return paging.read(connection, newest_first(id), lambda row: firing_of(row, zone))

    return site.transact(read)


def create_schedule(site: Site, who: Principal, form: ScheduleForm) -> Schedule:
    if form.kind != "saved":
        raise InputError(
            "a workflow is given its schedule through DolphinScheduler's API, and a measure through Griffin's"
        )
    if form.target_id > LARGEST_ID:
        raise InputError("target_id is out of range")
    load_saved(site, who, form.target_id)
    config = current_config(site)

    def create(connection: Connection) -> Schedule:
        refuse_if_idle(schedule := add_schedule(connection, who, config, form))
        return schedule

    return site.transact(create)


def change_schedule(site: Site, who: Principal, id: int, change: ScheduleChange) -> Schedule:
    config = current_config(site)

    def apply(connection: Connection) -> Schedule:
        refuse_if_idle(schedule := update_schedule(connection, who, config, id, change))
        return schedule

    return site.transact(apply)


def delete_schedule(site: Site, who: Principal, id: int) -> None:
    site.transact(lambda connection: remove_schedule(connection, who, id))


def add_schedule(connection: Connection, who: Principal, config: Config, form: ScheduleForm) -> Schedule:
    _refuse_other_days(form, config)
    return schedule_of(connection, SCHEDULES.row(connection, who, SCHEDULES.add(connection, who, config, form)))


def update_schedule(
    connection: Connection, who: Principal, config: Config, id: int, change: ScheduleChange
) -> Schedule:
    row = SCHEDULES.held_row(connection, who, id)
    form = change.applied_to(schedule_of(connection, row), ScheduleForm)
    if change.is_enabled is not False:  # it can always be paused
        _refuse_other_days(form, config)
    SCHEDULES.change(connection, who, config, row, form)
    return schedule_of(connection, SCHEDULES.row(connection, who, id))


def remove_schedule(connection: Connection, who: Principal, id: int) -> None:
    row = SCHEDULES.held_row(connection, who, id)
    connection.execute(firings.delete().where(firings.c.schedule_id == id))
    SCHEDULES.remove(connection, who, row)


def schedules_of(connection: Connection, kind: Kind, target_id: int) -> list[Schedule]:
    """Whoever owns them."""
    query = SCHEDULES.rows().where(schedules.c.kind == kind, schedules.c.target_id == target_id)
    return [schedule_of(connection, row) for row in connection.execute(query).all()]


def hold_schedules_of(connection: Connection, kind: Kind, target_id: int) -> None:
    """No server fires them until the transaction ends."""
    own = schedules.update().where(schedules.c.kind == kind, schedules.c.target_id == target_id)
    connection.execute(own.values(revision=schedules.c.revision + 1))


def schedule_of(connection: Connection, row: Row[Any]) -> Schedule:
    def latest(*conditions: Any) -> Firing | None:
        found = connection.execute(newest_first(row.id).where(*conditions).limit(1)).first()
        return firing_of(found, row.time_zone) if found else None

    return Schedule(
        **timed_fields(row),
        kind=row.kind,
        target_id=row.target_id,
        parameters=json.loads(vault_of(connection).unseal(row.parameters)),
        last_firing=latest(),
        last_trouble=latest(firings.c.outcome != "started"),
    )


def _refuse_other_days(form: ScheduleForm, config: Config) -> None:
    if form.kind != "measure":  # its connectors have zones of their own
        Timetable.of_form(form, config.timezone).refuse_other_days(config.timezone)
