"""Schedules and deadlines."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query

from dq_task.server.arguments import Caller, PathId, TheSite, WantedPage
from dq_task.server.schedules import deadlines, definitions, timetables
from dq_task.server.schedules.definitions import Kind, Schedule
from dq_task.server.schedules.firings import Firing
from dq_task.server.values import Id, Page

router = APIRouter(tags=["schedules"])


@router.get("/schedules")
def list_schedules(
    site: TheSite, who: Caller, paging: WantedPage, kind: Kind | None = None, target_id: Id | None = None
) -> Page[Schedule]:
    return definitions.list_schedules(site, who, paging, kind, target_id)


@router.post("/schedules", status_code=201)
def create_schedule(site: TheSite, who: Caller, form: definitions.ScheduleForm) -> Schedule:
    """It runs with the rights that the caller has at each firing."""
    return definitions.create_schedule(site, who, form)


@router.post("/schedules/preview")
def preview_firings(
    site: TheSite, form: timetables.TimetableForm, count: Annotated[int, Query(ge=1, le=100)] = 5
) -> list[datetime]:
    return timetables.preview(site, form, count)


@router.get("/schedules/{id}")
def read_schedule(site: TheSite, who: Caller, id: PathId) -> Schedule:
    return definitions.read_schedule(site, who, id)


@router.patch("/schedules/{id}")
def change_schedule(site: TheSite, who: Caller, id: PathId, change: definitions.ScheduleChange) -> Schedule:
    return definitions.change_schedule(site, who, id, change)


@router.delete("/schedules/{id}", status_code=204)
def delete_schedule(site: TheSite, who: Caller, id: PathId) -> None:
    definitions.delete_schedule(site, who, id)


@router.get("/schedules/{id}/firings")
def list_firings(site: TheSite, who: Caller, id: PathId, paging: WantedPage) -> Page[Firing]:
    """The newest first."""
    return definitions.list_firings(site, who, id, paging)


@router.get("/deadlines")
def list_deadlines(site: TheSite, who: Caller, paging: WantedPage) -> Page[deadlines.Deadline]:
    return deadlines.list_deadlines(site, who, paging)


@router.post("/deadlines", status_code=201)
def create_deadline(site: TheSite, who: Caller, form: deadlines.DeadlineForm) -> deadlines.Deadline:
    """Alerts at each time of its cron, unless the saved check or the suite has given a verdict."""
    return deadlines.create_deadline(site, who, form)


@router.get("/deadlines/{id}")
def read_deadline(site: TheSite, who: Caller, id: PathId) -> deadlines.Deadline:
    return deadlines.read_deadline(site, who, id)


@router.patch("/deadlines/{id}")
def change_deadline(site: TheSite, who: Caller, id: PathId, change: deadlines.DeadlineChange) -> deadlines.Deadline:
    return deadlines.change_deadline(site, who, id, change)


@router.delete("/deadlines/{id}", status_code=204)
def delete_deadline(site: TheSite, who: Caller, id: PathId) -> None:
    deadlines.delete_deadline(site, who, id)
