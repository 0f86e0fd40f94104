"""What is failing now, and how the scores have moved."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from dq_task.server.arguments import WantedPage
from dq_task.server.catalogue.datasources import visible_datasources
from dq_task.server.page.visit import TheVisit
from dq_task.server.results.failing import list_failing
from dq_task.server.results.listing import ResultFilter, list_results
from dq_task.server.results.scores import USUAL_DAYS, read_scores
from dq_task.server.results.waivers import list_waivers
from dq_task.server.values import Paging

_FIRST_FAILING = Paging(size=8)
_TABLES_ON_A_PAGE = 15

router = APIRouter()


@router.get("/")
def show_overview(visit: TheVisit, paging: WantedPage, days: Annotated[int, Query(le=90)] = USUAL_DAYS) -> Response:
    site, who = visit.site, visit.who
    if not list_results(site, who, Paging(size=1), ResultFilter()).items:
        return visit.render("first_steps.html", has_datasource=bool(visible_datasources(site, who)))
    return visit.render(
        "overview.html",
        failing=list_failing(site, who, _FIRST_FAILING),
        scores=read_scores(site, who, Paging(paging.page, _TABLES_ON_A_PAGE), days),
        page=paging.page,
    )


@router.get("/failing")
def show_failing(visit: TheVisit, paging: WantedPage) -> Response:
    return visit.render("failing.html", page=list_failing(visit.site, visit.who, paging))


@router.get("/waivers")
def show_waivers(visit: TheVisit, paging: WantedPage) -> Response:
    return visit.render("waivers.html", page=list_waivers(visit.site, visit.who, paging))
