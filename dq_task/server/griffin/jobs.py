"""Jobs and their instances."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from dq_task.server.arguments import Caller, PathId, TheSite
from dq_task.server.griffin.answers import answer
from dq_task.server.griffin.arguments import JsonObject, TheDispatcher
from dq_task.server.measures import instances, job_states, steering
from dq_task.server.values import LARGEST_ID, Paging

LARGEST_PAGE = 500

JobId = Annotated[int, Query(alias="jobId", ge=0, le=LARGEST_ID)]
JobName = Annotated[str, Query(alias="jobName")]

router = APIRouter(prefix="/jobs")


@router.get("")
def list_jobs(site: TheSite, who: Caller, type: str = "") -> Response:
    return answer(job_states.show_jobs(site, who, type))


@router.post("")
def create_job(site: TheSite, dispatcher: TheDispatcher, who: Caller, job: JsonObject) -> Response:
    return answer(steering.create_job(site, dispatcher, who, job), 201)


@router.delete("", status_code=204)
def delete_named_job(site: TheSite, dispatcher: TheDispatcher, who: Caller, name: JobName) -> None:
    steering.delete_named_job(site, dispatcher, who, name)


@router.get("/config")
def read_job(site: TheSite, who: Caller, id: JobId) -> Response:
    return answer(job_states.show_job(site, who, id))


@router.get("/health")
def count_health(site: TheSite, who: Caller) -> dict[str, int]:
    return job_states.count_health(site, who)


@router.get("/download")
def download_missed_rows(
    site: TheSite, who: Caller, name: JobName, ts: Annotated[int, Query(ge=0, lt=2**63)]
) -> Response:
    headers = {"content-disposition": "attachment; filename=sampleMissingData.json"}
    return Response(instances.missed_rows(site, who, name, ts), headers=headers, media_type="application/octet-stream")


@router.get("/instances")
def list_instances(
    site: TheSite,
    who: Caller,
    id: JobId,
    page: Annotated[int, Query(ge=0, le=1_000_000)] = 0,
    size: Annotated[int, Query(ge=1, le=LARGEST_ID)] = 10,
) -> Response:
    """A page that is too large is cut to the limit."""
    paging = Paging(page + 1, min(size, LARGEST_PAGE))
    return answer([instance.shown for instance in instances.list_instances(site, who, id, paging)])


@router.get("/instances/{id}")
def read_instance(site: TheSite, who: Caller, id: PathId) -> Response:
    return answer(instances.read_instance(site, who, id).shown)


@router.post("/trigger/{id}")
def trigger_job(site: TheSite, dispatcher: TheDispatcher, who: Caller, id: PathId) -> dict[str, str]:
    return {"triggerKey": steering.trigger_job(site, dispatcher, who, id)}


@router.get("/triggerKeys/{key}")
def list_triggered_instances(site: TheSite, who: Caller, key: str) -> Response:
    return answer([instances.triggered_instance(site, who, key).shown])


@router.put("/{id}")
def switch_job(site: TheSite, dispatcher: TheDispatcher, who: Caller, id: PathId, action: str) -> Response:
    return answer(steering.switch_job(site, dispatcher, who, id, action))


@router.delete("/{id}", status_code=204)
def delete_job(site: TheSite, dispatcher: TheDispatcher, who: Caller, id: PathId) -> None:
    steering.delete_job(site, dispatcher, who, id)
