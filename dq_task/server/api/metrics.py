"""For Prometheus."""

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from dq_task.server.arguments import Caller, TheRuns

router = APIRouter(tags=["operations"])


@router.get("/metrics", response_class=PlainTextResponse)
def read_metrics(runs: TheRuns, who: Caller) -> PlainTextResponse:
    return PlainTextResponse(runs.meters.read(who), media_type=CONTENT_TYPE_PLAIN_0_0_4)
