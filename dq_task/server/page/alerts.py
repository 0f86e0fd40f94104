"""Alert groups and their channels, for admins."""

from typing import Annotated

from fastapi import APIRouter, Path, Response

from dq_task.configuration.alerts import ChannelEntry
from dq_task.server.arguments import TheRuns, WantedPage
from dq_task.server.catalogue import alert_groups
from dq_task.server.catalogue.trials import try_alert_group
from dq_task.server.page.links import link
from dq_task.server.page.visit import TheVisit, Visit
from dq_task.server.refusals import OutOfReachError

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
    group = alert_groups.read_alert_group(visit.site, visit.who, name)
    return visit.render("alert_group.html", group=group)


@router.post("/alerts/groups/{name}")
def add_channel(visit: TheVisit, name: str) -> Response:
    with visit.attempt():
        group = alert_groups.read_alert_group(visit.site, visit.who, name)
        channels = [*_positions(group), visit.filled(ChannelEntry)]
        return _change(
            visit, name, group.revision or "", channels, visit.t("The channel is added.", "已添加告警渠道。")
        )
    return show_group(visit, name)


@router.post("/alerts/groups/{name}/channels/{position}/delete")
def delete_channel(visit: TheVisit, name: str, position: Annotated[int, Path(ge=0)], revision: str = "") -> Response:
    """A position means the same channel only in the revision that the admin saw."""
    with visit.attempt():
        group = alert_groups.read_alert_group(visit.site, visit.who, name)
        kept = [each for each in _positions(group) if each != position]
        return _change(visit, name, revision, kept, visit.t("The channel is removed.", "已移除告警渠道。"))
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


def _positions(group: alert_groups.AlertGroup) -> range:
    return range(len(group.channels or ()))


def _change(visit: Visit, name: str, revision: str, channels: object, notice: str) -> Response:
    change = alert_groups.AlertGroupChange.model_validate({"revision": revision, "channels": channels})
    alert_groups.change_alert_group(visit.site, visit.who, name, change)
    return visit.redirect(link(f"/alerts/groups/{name}"), notice)
