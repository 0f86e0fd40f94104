"""Alert groups."""

from fastapi import APIRouter

from dq_task.server.arguments import Caller, TheRuns, TheSite, WantedPage
from dq_task.server.catalogue import alert_groups, trials
from dq_task.server.catalogue.alert_groups import AlertGroup, AlertGroupChange, AlertGroupForm
from dq_task.server.values import Page

router = APIRouter(prefix="/alert-groups", tags=["alert groups"])


@router.get("")
def list_alert_groups(site: TheSite, who: Caller, paging: WantedPage) -> Page[AlertGroup]:
    return alert_groups.list_alert_groups(site, who, paging)


@router.post("", status_code=201)
def create_alert_group(site: TheSite, who: Caller, form: AlertGroupForm) -> AlertGroup:
    return alert_groups.create_alert_group(site, who, form)


@router.get("/{name}")
def read_alert_group(site: TheSite, who: Caller, name: str) -> AlertGroup:
    return alert_groups.read_alert_group(site, who, name)


@router.patch("/{name}")
def change_alert_group(site: TheSite, who: Caller, name: str, change: AlertGroupChange) -> AlertGroup:
    """`channels` replaces all of its channels. The answer is 409 if there is a later `revision`."""
    return alert_groups.change_alert_group(site, who, name, change)


@router.delete("/{name}", status_code=204)
def delete_alert_group(site: TheSite, who: Caller, name: str) -> None:
    alert_groups.delete_alert_group(site, who, name)


@router.post("/{name}/test")
def test_alert_group(site: TheSite, runs: TheRuns, who: Caller, name: str) -> list[trials.Trial]:
    """Send each channel a test message."""
    return trials.try_alert_group(site, runs, who, name)
