"""Schedules and deadlines, which have the same pages."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from zoneinfo import available_timezones

from fastapi import APIRouter, Response
from pydantic import BaseModel, ValidationError
from starlette.datastructures import FormData

from dq_task.errors import InputError
from dq_task.server.arguments import PathId, WantedPage
from dq_task.server.catalogue.configuration import current_config
from dq_task.server.catalogue.saved import MOST_SAVED, list_saved
from dq_task.server.faults import explained
from dq_task.server.page.check_form import parameter_lines, typed_parameters
from dq_task.server.page.visit import TheVisit, Visit
from dq_task.server.schedules import deadlines, definitions
from dq_task.server.schedules.cron import Cron
from dq_task.server.schedules.ledger import Timed
from dq_task.server.schedules.timetables import TimetableForm, preview
from dq_task.server.values import Paging

_RECENT_FIRINGS = 10
_CLEARABLE = ("starts_at", "ends_at", "alert_group")
_ZONES = sorted(available_timezones())


@dataclass(frozen=True)
class _Kind:
    path: str
    form: type[BaseModel]
    change_form: type[BaseModel]
    read: Callable[..., Timed]
    create: Callable[..., Timed]
    change: Callable[..., Timed]
    delete: Callable[..., None]


_SCHEDULE = _Kind(
    "/schedules",
    definitions.ScheduleForm,
    definitions.ScheduleChange,
    definitions.read_schedule,
    definitions.create_schedule,
    definitions.change_schedule,
    definitions.delete_schedule,
)
_DEADLINE = _Kind(
    "/schedules/deadlines",
    deadlines.DeadlineForm,
    deadlines.DeadlineChange,
    deadlines.read_deadline,
    deadlines.create_deadline,
    deadlines.change_deadline,
    deadlines.delete_deadline,
)

router = APIRouter()


@router.get("/schedules")
def list_both(visit: TheVisit, paging: WantedPage) -> Response:
    """They are paged together."""
    schedules = definitions.list_schedules(visit.site, visit.who, paging)
    due = deadlines.list_deadlines(visit.site, visit.who, paging)
    return visit.render("schedules.html", schedules=schedules, deadlines=due, checks=_check_names(visit))


@router.post("/schedules/preview")
def redraw_firings(visit: TheVisit) -> Response:
    return visit.render("schedule_preview.html", **_firings(visit))


def _add_routes(kind: _Kind) -> None:
    @router.get(f"{kind.path}/new")
    def show_new(visit: TheVisit) -> Response:
        usual = {"cron": "0 2 * * *" if kind is _SCHEDULE else "0 8 * * *", "look_back": "12h"}
        visit.form = FormData(usual | {"time_zone": str(visit.zone)} | dict(visit.request.query_params))
        return _page(visit, kind, None)

    @router.post(f"{kind.path}/new")
    def create(visit: TheVisit) -> Response:
        with visit.attempt():
            if form := _filled(visit, kind.form, name=visit.typed("name").strip() or _usual_name(visit)):
                return _saved(visit, kind.create(visit.site, visit.who, form))
        return _page(visit, kind, None)

    @router.get(f"{kind.path}/{{id}}")
    def show(visit: TheVisit, id: PathId) -> Response:
        old = kind.read(visit.site, visit.who, id)
        visit.form = FormData({name: _in_a_field(value) for name, value in vars(old).items()})
        return _page(visit, kind, old)

    @router.post(f"{kind.path}/{{id}}")
    def change(visit: TheVisit, id: PathId) -> Response:
        old = kind.read(visit.site, visit.who, id)
        with visit.attempt():
            if form := _filled(visit, kind.change_form, **{name: visit.typed(name) or None for name in _CLEARABLE}):
                return _saved(visit, kind.change(visit.site, visit.who, id, form))
        return _page(visit, kind, old)

    @router.post(f"{kind.path}/{{id}}/switch")
    def pause_or_resume(visit: TheVisit, id: PathId, on: bool) -> Response:
        name = kind.change(visit.site, visit.who, id, kind.change_form(is_enabled=on)).name
        words = (f"Resumed {name}.", f"已恢复 {name}。") if on else (f"Paused {name}.", f"已暂停 {name}。")
        return visit.redirect("/schedules", visit.t(*words))

    @router.post(f"{kind.path}/{{id}}/delete")
    def delete(visit: TheVisit, id: PathId) -> Response:
        kind.delete(visit.site, visit.who, id)
        return visit.redirect("/schedules", visit.t("Deleted.", "已删除。"))


_add_routes(_DEADLINE)
_add_routes(_SCHEDULE)


def _filled(visit: Visit, model: type[BaseModel], **more: object) -> BaseModel | None:
    """First what the service would refuse without naming a field."""
    with visit.attempt("cron"):
        Cron(visit.typed("cron"))
    if "parameters" in model.model_fields:
        with visit.attempt("parameters"):
            more["parameters"] = typed_parameters(visit)
    return None if visit.complaints else visit.filled(model, **more)


def _saved(visit: Visit, timed: Timed) -> Response:
    return visit.redirect("/schedules", visit.t(f"Saved {timed.name}.", f"已保存 {timed.name}。"))


def _page(visit: Visit, kind: _Kind, old: Timed | None) -> Response:
    recent = Paging(size=_RECENT_FIRINGS)
    return visit.render(
        "schedule.html",
        path=kind.path,
        is_deadline=kind is _DEADLINE,
        old=old,
        past=definitions.list_firings(visit.site, visit.who, old.id, recent).items if old and kind is _SCHEDULE else [],
        checks=_check_names(visit),
        zones=_ZONES,
        alert_groups=sorted(current_config(visit.site).alert_groups),
        **_firings(visit),
    )


def _firings(visit: Visit) -> dict[str, Any]:
    try:
        return {"firings": preview(visit.site, visit.filled(TimetableForm)), "fault": None}
    except (InputError, ValidationError) as error:
        return {"firings": [], "fault": explained(error)[1]}


def _check_names(visit: Visit) -> dict[int, str]:
    return {each.id: each.name for each in list_saved(visit.site, visit.who, Paging(size=MOST_SAVED)).items}


def _usual_name(visit: Visit) -> str:
    with suppress(ValueError, KeyError):
        return _check_names(visit)[int(visit.typed("target_id") or visit.typed("saved_id"))]
    return visit.typed("suite")


def _in_a_field(value: Any) -> str:
    if isinstance(value, datetime):
        return value.replace(tzinfo=None).isoformat(timespec="seconds" if value.second else "minutes")
    return parameter_lines(value) if isinstance(value, dict) else "" if value is None else str(value)
