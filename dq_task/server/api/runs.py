"""Runs. That of `/run` has an HTTP status which follows its exit status, so a scheduler's HTTP node can be the gate."""

import asyncio
from collections.abc import Coroutine, Sequence
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Depends, Header, Query, Request, Response

from dq_task.server.arguments import Caller, PathId, TheRuns, WantedPage
from dq_task.server.running.orders import Order, RunOptions
from dq_task.server.running.runs import Answer, LogLine, Run, RunState
from dq_task.server.values import Id, Name, Page

QUEUED_RUN_HEADER = "Dq-Queued-Run"
LONGEST_WAIT_SECONDS = 60

_BODY = {"requestBody": {"content": {"application/yaml": {"schema": {"type": "string"}}}}}
_VERDICTS: dict[int | str, dict[str, Any]] = {
    200: {"description": "Exit status 0"},
    403: {"description": "Exit status 2: the caller may not run this"},
    409: {"description": "Exit status 1"},
    422: {"description": "Exit status 2"},
    502: {"description": "Exit status 3"},
}

router = APIRouter(tags=["runs"])


class _Request(RunOptions):
    """`file` names a file beside dq.yaml, and `saved_id` a saved check, in place of a body."""

    file: str = ""
    saved_id: Id | None = None
    name: Name | None = None


async def _order(
    request: Request,
    asked: Annotated[_Request, Query()],
    idempotency_key: Annotated[str, Header(max_length=255)] = "",
) -> Order:
    body = await request.body()
    is_elsewhere = asked.file or asked.saved_id is not None
    if is_elsewhere and body.strip() in (b"", b"{}"):  # an HTTP node with no body of its own sends {}
        body = b""
    return Order(body, asked.name or "", asked.file, asked.saved_id, asked, idempotency_key)


TheOrder = Annotated[Order, Depends(_order)]


async def _unless_hung_up[T](request: Request, wait: Coroutine[Any, Any, T]) -> T:
    """A caller who has gone must not count as told. Once the body is read, nothing but a hang-up is received."""
    waiting, hang_up = asyncio.ensure_future(wait), asyncio.ensure_future(request.receive())
    hang_up.add_done_callback(lambda _: waiting.cancel())
    try:
        return await waiting
    finally:
        hang_up.cancel()


@router.post("/run", openapi_extra=_BODY, responses=_VERDICTS)
async def run_and_wait(request: Request, runs: TheRuns, who: Caller, order: TheOrder) -> Response:
    """Run the suite, task form or Datavines job in the body, and answer as `dq run --format json` does."""
    run = await to_thread.run_sync(runs.submit, who, order)
    try:
        answer = await _unless_hung_up(request, runs.answered(who, run.id))
    except asyncio.CancelledError:  # uvicorn would answer with a bare 500
        answer = Answer.failure(f"the server was shut down before run {run.id} ended")
    return Response(answer.json, answer.http_status, {QUEUED_RUN_HEADER: str(run.id)}, "application/json")


@router.post("/runs", status_code=202, openapi_extra=_BODY)
def start_run(runs: TheRuns, who: Caller, order: TheOrder) -> Run:
    """Like `/run`, without waiting."""
    return runs.submit(who, order)


@router.get("/runs")
def list_runs(
    runs: TheRuns,
    who: Caller,
    paging: WantedPage,
    state: RunState | None = None,
    origin: Name | None = None,
    saved_id: Id | None = None,
) -> Page[Run]:
    return runs.list(who, paging, state, origin, saved_id)


@router.get("/runs/{id}")
async def read_run(
    runs: TheRuns, who: Caller, id: PathId, wait: Annotated[float, Query(ge=0, le=LONGEST_WAIT_SECONDS)] = 0
) -> Run:
    """With `wait`, it answers when the run is over, or else after that many seconds."""
    return await (runs.finished(who, id, wait) if wait else to_thread.run_sync(runs.read, who, id))


@router.get("/runs/{id}/answer")
def read_answer(runs: TheRuns, who: Caller, id: PathId) -> Response:
    """The object that `/run` gives, with status 200 whatever its `exit_status`. 409 until the run is over."""
    return Response(runs.answer(who, id).json, media_type="application/json")


@router.get("/runs/{id}/log")
def read_log(runs: TheRuns, who: Caller, id: PathId) -> Sequence[LogLine]:
    return runs.log(who, id)


@router.post("/runs/{id}/cancel")
def cancel_run(runs: TheRuns, who: Caller, id: PathId) -> Run:
    return runs.cancel(who, id)


@router.post("/runs/{id}/retry", status_code=202)
def retry_run(runs: TheRuns, who: Caller, id: PathId) -> Run:
    """A new run, for the same user and business time."""
    return runs.retry(who, id)
