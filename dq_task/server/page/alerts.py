"""Alert groups and their channels, for admins."""

from typing import Annotated

from fastapi import APIRouter, Path, Response

from dq_task.config_alerts import ChannelEntry
from dq_task.server.arguments import TheRuns, WantedPage
from dq_task.server.catalogue import additions, alert_groups
from dq_task.server.catalogue.trials import try_alert_group
from dq_task.server.page.links import link
from dq_task.server.page.visit import TheVisit, Visit
from dq_task.server.refusals import ConflictError, OutOfReachError

router = APIRouter()


@router.get("/alerts")
def list_groups(visit: TheVisit, paging: WantedPage) -> Response:
    visit.who.require_admin()
    return visit.render("alert_groups.html", page=alert_groups.list_alert_groups(visit.site, visit.who, paging))


@router.get("/alerts/new")
def show_new_group(visit: TheVisit) -> Response:
    visit.who.require_admin()
    return visit.render("alert_group.html", group=None)


@router.post("/alerts/new")
def create_group(visit: TheVisit) -> Response:
    with visit.attempt():
        form = visit.filled(alert_groups.AlertGroupForm, channels=[visit.filled(ChannelEntry)])
        alert_groups.create_alert_group(visit.site, visit.who, form)
        return visit.redirect("/alerts", visit.t(f"Added {form.name}.", f"已添加告警组 {form.name}。"))
    return show_new_group(visit)


@router.get("/alerts/groups/{name}")
def show_group(visit: TheVisit, name: str) -> Response:
    visit.who.require_admin()
    revision = _revision(visit, name)  # first, so that it is never newer than the channels shown
    group = alert_groups.read_alert_group(visit.site, visit.who, name)
    return visit.render("alert_group.html", group=group, revision=revision)


@router.post("/alerts/groups/{name}")
def add_channel(visit: TheVisit, name: str) -> Response:
    with visit.attempt():
        channels = [*_positions(visit, name), visit.filled(ChannelEntry)]
        return _change(visit, name, channels, visit.t("The channel is added.", "已添加告警渠道。"))
    return show_group(visit, name)


@router.post("/alerts/groups/{name}/channels/{position}/delete")
def delete_channel(visit: TheVisit, name: str, position: Annotated[int, Path(ge=0)], revision: str = "") -> Response:
    """A position means the same channel only in the revision that the admin saw."""
    with visit.attempt():
        kept = [each for each in _positions(visit, name) if each != position]
        if revision != _revision(visit, name):
            raise ConflictError(
                "Someone has changed this group, so nothing was removed. These are its channels now.",
                "该告警组已被他人修改，本次未移除任何渠道。以下是当前的告警渠道。",
            )
        return _change(visit, name, kept, visit.t("The channel is removed.", "已移除告警渠道。"))
    return show_group(visit, name)


@router.post("/alerts/groups/{name:path}/test")
def try_group(visit: TheVisit, runs: TheRuns, name: str, paging: WantedPage) -> Response:
    with visit.attempt():
        trials = try_alert_group(visit.site, runs, visit.who, name)
        if failures := "\n".join(trial.message for trial in trials if not trial.ok):
            raise OutOfReachError(
                f"The test message did not reach every channel:\n{failures}", f"部分渠道未能收到测试消息：\n{failures}"
            )
        return visit.redirect("/alerts", visit.t(f"A test message went to {name}.", f"已向 {name} 发送测试消息。"))
    return list_groups(visit, paging)


@router.post("/alerts/groups/{name}/delete")
def delete_group(visit: TheVisit, name: str) -> Response:
    alert_groups.delete_alert_group(visit.site, visit.who, name)
    return visit.redirect("/alerts", visit.t(f"Deleted {name}.", f"已删除告警组 {name}。"))


def _revision(visit: Visit, name: str) -> str:
    """With the id, since a group that is deleted and added again counts from 1."""
    row = visit.site.transact(lambda connection: additions.find(connection, additions.Kind.ALERT_GROUP, name))
    return f"{row.id}-{row.revision}" if row else ""


def _positions(visit: Visit, name: str) -> range:
    return range(len(alert_groups.read_alert_group(visit.site, visit.who, name).channels or ()))


def _change(visit: Visit, name: str, channels: object, notice: str) -> Response:
    change = alert_groups.AlertGroupChange.model_validate({"channels": channels})
    alert_groups.change_alert_group(visit.site, visit.who, name, change)
    return visit.redirect(link(f"/alerts/groups/{name}"), notice)
