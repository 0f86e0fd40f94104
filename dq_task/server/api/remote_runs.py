"""What `dq run --server` calls, beside the routes that wait for a run and cancel it."""

from typing import Annotated

from fastapi import APIRouter, Header

from dq_task.server.arguments import Caller, PathId, TheRuns, TheSite
from dq_task.server.running.orders import Order, RunOptions
from dq_task.server.running.printouts import Printed, printed
from dq_task.server.running.remote_calls import RemoteCall
from dq_task.server.running.runs import Run
from dq_task.server.values import Form

router = APIRouter(tags=["runs"])


class CommandLine(Form):
    call: RemoteCall
    options: RunOptions = RunOptions()


@router.post("/remote-runs", status_code=202)
def start_remote_run(
    runs: TheRuns, who: Caller, line: CommandLine, idempotency_key: Annotated[str, Header(max_length=255)] = ""
) -> Run:
    """Like `/runs`, for one or more files whose result is to be printed."""
    name = line.call.batch_name or line.call.files[0].name
    return runs.submit(who, Order(name=name, call=line.call, options=line.options, idempotency_key=idempotency_key))


@router.get("/runs/{id}/printout")
def read_printout(site: TheSite, runs: TheRuns, who: Caller, id: PathId) -> Printed:
    """409 until the run is over. One that shows bad rows is audited."""
    return printed(site, who, id, runs.answer(who, id))
