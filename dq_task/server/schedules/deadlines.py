"""Deadlines as their owners make them: by each of these times, this check or suite should have run."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator, model_validator
from sqlalchemy import Connection, Row

from dq_task.durations import read_seconds, spell_seconds
from dq_task.server.access.principal import Principal
from dq_task.server.catalogue.configuration import current_config
from dq_task.server.catalogue.saved import load_saved
from dq_task.server.schedules.ledger import Ledger, Timed, TimedChange, TimedForm, refuse_if_idle, timed_fields
from dq_task.server.schedules.timetables import local
from dq_task.server.site import Site
from dq_task.server.values import Id, Page, Paging
from dq_task.server.vault import Vault
from dq_task.store.server_tables.schedules import deadlines
from dq_task.text import Phrase

DEADLINES = Ledger(deadlines, Phrase("deadline", "截止时间"))
LONGEST_LOOK_BACK = "7d"

LookBack = Annotated[str, Field(max_length=40, description="How long before the deadline a run counts: `6h`")]


class DeadlineForm(TimedForm):
    saved_id: Id | None = None
    suite: Annotated[str, Field(min_length=1, max_length=255)] | None = Field(
        default=None, description="The name under which its runs are recorded, by this server or by `dq run`"
    )
    look_back: LookBack

    @field_validator("look_back")
    @classmethod
    def _be_a_length(cls, text: str) -> str:
        if not 1 <= read_seconds(text) <= read_seconds(LONGEST_LOOK_BACK):
            raise ValueError(f"must be from 1s to {LONGEST_LOOK_BACK}")
        return text

    @model_validator(mode="after")
    def _have_one_subject(self) -> Self:
        if (self.saved_id is None) == (self.suite is None):
            raise ValueError("give either saved_id or suite")
        return self

    def own_columns(self, vault: Vault) -> dict[str, Any]:
        return {"saved_id": self.saved_id, "suite": self.suite, "look_back_seconds": int(read_seconds(self.look_back))}


class DeadlineChange(TimedChange):
    look_back: LookBack | None = None


@dataclass(frozen=True)
class Deadline(Timed):
    saved_id: int | None
    suite: str | None
    look_back: str
    last_judged_at: datetime | None
    last_missed_at: datetime | None
    """The same as `last_judged_at` while it is being missed."""


def list_deadlines(site: Site, who: Principal, paging: Paging) -> Page[Deadline]:
    return site.transact(lambda connection: paging.read(connection, DEADLINES.rows(who), _deadline))


def read_deadline(site: Site, who: Principal, id: int) -> Deadline:
    return site.transact(lambda connection: _deadline(DEADLINES.row(connection, who, id)))


def create_deadline(site: Site, who: Principal, form: DeadlineForm) -> Deadline:
    if form.saved_id is not None:
        load_saved(site, who, form.saved_id)
    config = current_config(site)
    return site.transact(lambda connection: _active(connection, who, DEADLINES.add(connection, who, config, form)))


def change_deadline(site: Site, who: Principal, id: int, change: DeadlineChange) -> Deadline:
    config = current_config(site)

    def apply(connection: Connection) -> Deadline:
        row = DEADLINES.held_row(connection, who, id)
        DEADLINES.change(connection, who, config, row, change.applied_to(_deadline(row), DeadlineForm))
        return _active(connection, who, id)

    return site.transact(apply)


def delete_deadline(site: Site, who: Principal, id: int) -> None:
    site.transact(lambda connection: DEADLINES.remove(connection, who, DEADLINES.held_row(connection, who, id)))


def _active(connection: Connection, who: Principal, id: int) -> Deadline:
    refuse_if_idle(deadline := _deadline(DEADLINES.row(connection, who, id)))
    return deadline


def _deadline(row: Row[Any]) -> Deadline:
    zone = ZoneInfo(row.time_zone)
    return Deadline(
        **timed_fields(row),
        saved_id=row.saved_id,
        suite=row.suite,
        look_back=spell_seconds(row.look_back_seconds).english,
        last_judged_at=local(row.last_judged_at, zone),
        last_missed_at=local(row.last_missed_at, zone),
    )
