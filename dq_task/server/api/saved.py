"""Saved checks and suites."""

from fastapi import APIRouter

from dq_task.server.arguments import Caller, PathId, TheRuns, TheSite, WantedPage
from dq_task.server.catalogue import saved
from dq_task.server.values import Page

router = APIRouter(tags=["checks"])


@router.get("/checks")
def list_checks(
    site: TheSite, who: Caller, paging: WantedPage, search: str = "", datasource: str = ""
) -> Page[saved.SavedCheck]:
    return saved.list_saved(site, who, paging, search, datasource)


@router.post("/checks", status_code=201)
def create_check(site: TheSite, runs: TheRuns, who: Caller, form: saved.SavedForm) -> saved.SavedCheck:
    """It is validated, with no data read."""
    return saved.create_saved(site, runs, who, form)


@router.get("/checks/{id}")
def read_check(site: TheSite, who: Caller, id: PathId) -> saved.SavedCheck:
    return saved.read_saved(site, who, id)


@router.patch("/checks/{id}")
def change_check(site: TheSite, runs: TheRuns, who: Caller, id: PathId, change: saved.SavedChange) -> saved.SavedCheck:
    return saved.change_saved(site, runs, who, id, change)


@router.delete("/checks/{id}", status_code=204)
def delete_check(site: TheSite, who: Caller, id: PathId) -> None:
    saved.delete_saved(site, who, id)
