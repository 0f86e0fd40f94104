"""What is failing now, and how the scores have moved."""

from fastapi import APIRouter, Response

from dq_task.server.page.visit import TheVisit

router = APIRouter()


@router.get("/")
def show_overview(visit: TheVisit) -> Response:
    return visit.render("overview.html")
