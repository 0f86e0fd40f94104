"""Metric values, from our store."""

from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Query, Request, Response

from dq_task.server.arguments import Caller, TheSite
from dq_task.server.griffin.answers import answer
from dq_task.server.measures import metrics

MetricName = Annotated[str, Query(alias="metricName")]

router = APIRouter(prefix="/metrics")


@router.get("")
def list_metrics(site: TheSite, who: Caller) -> Response:
    return answer(metrics.metrics_by_measure(site, who))


@router.get("/values")
def read_values(
    site: TheSite,
    who: Caller,
    name: MetricName = "",
    size: int = metrics.VALUES_IN_A_SUMMARY,
    offset: int = 0,
    tmst: int = 0,
) -> Response:
    return answer(metrics.read_values(site, who, name, size, offset, since=tmst))


@router.post("/values")
async def add_values(site: TheSite, who: Caller, request: Request) -> Response:
    """Griffin passes on Elasticsearch's answers to this and to a deletion, and its callers read them."""
    count = await to_thread.run_sync(metrics.add_values, site, who, await request.body())
    return answer({"errors": False, "items": [{"index": {"result": "created", "status": 201}}] * count})


@router.delete("/values")
def delete_values(site: TheSite, who: Caller, name: MetricName = "") -> Response:
    count = metrics.delete_values(site, who, name)
    return answer({"timed_out": False, "total": count, "deleted": count, "failures": []})
