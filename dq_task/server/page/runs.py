"""The queue of runs, and one run as it goes."""

from collections.abc import Iterable
from typing import Literal

from fastapi import APIRouter, Response

from dq_task.server.access.users import read_user
from dq_task.server.arguments import PathId, TheRuns, WantedPage
from dq_task.server.page.visit import TheVisit, Visit
from dq_task.server.results.listing import ResultFilter, list_results
from dq_task.server.running.runs import Run, RunState
from dq_task.server.values import Id, Name

router = APIRouter()


@router.get("/runs")
def list_runs(
    visit: TheVisit,
    runs: TheRuns,
    paging: WantedPage,
    state: RunState | Literal[""] = "",
    origin: Name | None = None,
    saved_id: Id | None = None,
) -> Response:
    page = runs.list(visit.who, paging, state or None, origin, saved_id)
    is_filtered = bool(state or origin or saved_id or paging.offset)
    return visit.render("runs.html", page=page, state=state, is_filtered=is_filtered, users=_users(visit, page.items))


@router.get("/runs/{id}")
def show_run(visit: TheVisit, runs: TheRuns, id: PathId, paging: WantedPage) -> Response:
    run = runs.read(visit.who, id)
    results = run.run_id and list_results(visit.site, visit.who, paging, ResultFilter(run_id=run.run_id))
    return visit.render("run.html", run=run, results=results, log=runs.log(visit.who, id), users=_users(visit, [run]))


@router.post("/runs/{id}/cancel")
def cancel_run(visit: TheVisit, runs: TheRuns, id: PathId) -> Response:
    runs.cancel(visit.who, id)
    return visit.redirect(f"/runs/{id}")


@router.post("/runs/{id}/retry")
def retry_run(visit: TheVisit, runs: TheRuns, id: PathId) -> Response:
    return visit.redirect(f"/runs/{runs.retry(visit.who, id).id}")


def _users(visit: Visit, runs: Iterable[Run]) -> dict[int, str]:
    return {id: read_user(visit.site, visit.who, id).name for id in {run.user_id for run in runs}}
