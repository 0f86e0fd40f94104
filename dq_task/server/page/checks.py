"""Saved checks: the list, one of them, and running it."""

from fastapi import APIRouter, Response

from dq_task.server.arguments import PathId, TheRuns, WantedPage
from dq_task.server.catalogue import saved
from dq_task.server.page.check_form import typed_options, typed_parameters
from dq_task.server.page.drafts.read_back import read_back
from dq_task.server.page.drafts.reading import checks_in
from dq_task.server.page.saved_standing import standing_of
from dq_task.server.page.visit import TheVisit, Visit
from dq_task.server.results.listing import ResultFilter, list_results
from dq_task.server.running.orders import Order
from dq_task.server.running.runs import Runs
from dq_task.server.schedules.definitions import list_schedules
from dq_task.server.values import LARGEST_PAGE, Paging

_RECENT_RUNS = 5

router = APIRouter()


@router.get("/checks")
def list_checks(visit: TheVisit, paging: WantedPage, search: str = "") -> Response:
    page = saved.list_saved(visit.site, visit.who, paging, search)
    standings = {each.id: standing_of(visit.site, visit.who, each) for each in page.items}
    return visit.render("checks.html", page=page, standings=standings, search=search)


@router.get("/checks/{id}")
def show_check(visit: TheVisit, runs: TheRuns, id: PathId, time: str = "") -> Response:
    return _check_page(visit, runs, id, time)


@router.post("/checks/{id}/run")
def run_check(visit: TheVisit, runs: TheRuns, id: PathId) -> Response:
    with visit.attempt("parameters"):
        typed_parameters(visit)
        with visit.attempt():
            return visit.redirect(
                f"/runs/{runs.submit(visit.who, Order(saved_id=id, options=typed_options(visit))).id}"
            )
    return _check_page(visit, runs, id)


@router.post("/checks/{id}/delete")
def delete_check(visit: TheVisit, id: PathId) -> Response:
    saved.delete_saved(visit.site, visit.who, id)
    return visit.redirect(
        "/checks", visit.t("The check is deleted. Its results stay.", "检查已删除，历史结果仍会保留。")
    )


def _check_page(visit: Visit, runs: Runs, id: int, time: str = "") -> Response:
    site, who = visit.site, visit.who
    check = saved.read_saved(site, who, id)
    standing, parts, results = standing_of(site, who, check), [], []
    if check.check_count <= LARGEST_PAGE:
        complaints, status = visit.complaints, visit.status
        with visit.attempt():  # its datasource or its rule may have gone since
            parts = [
                (each, read_back(each)) for each in checks_in(site, who, check.document or "", check.parameters or {})
            ]
        visit.complaints, visit.status = visit.complaints | complaints, status
    if standing and standing.run.run_id:
        results = list_results(site, who, Paging(size=LARGEST_PAGE), ResultFilter(run_id=standing.run.run_id)).items
    return visit.render(
        "check.html",
        check=check,
        parts=parts,
        results={result.name: result for result in results},
        time=time,
        runs=runs.list(who, Paging(size=_RECENT_RUNS), saved_id=id).items,
        schedules=list_schedules(site, who, Paging(), "saved", id).items,
    )
