"""What `dq run --server` prints. The worker makes it, and it is kept with the run, encrypted."""

import json
from dataclasses import dataclass, replace

from dq_task.batch_results import BatchResult
from dq_task.printing.printout import printout_of
from dq_task.results import RunResult
from dq_task.server.access.audit import audit
from dq_task.server.access.principal import Principal
from dq_task.server.running.remote_calls import RemoteCall
from dq_task.server.running.states import Answer
from dq_task.server.site import Site


@dataclass(frozen=True)
class Printed:
    exit_status: int
    output: str | None
    """With a terminal's colours."""
    aside: str = ""
    """For standard error."""
    error: str | None = None
    """Why there is no output."""


def rendering_of(result: RunResult, call: RemoteCall) -> str:
    if isinstance(result, BatchResult):
        result = replace(result, name=call.batch_name or result.name)
    is_showing = call.form == "text" and call.show_rows > 0
    shown = [check.check.table for check in result.checks if is_showing and check.error_rows and check.needs_attention]
    tables = sorted({f"{table.name} in {table.datasource}" for table in shown})
    return json.dumps([*printout_of(result, call.view), tables])


def printed(site: Site, who: Principal, id: int, answer: Answer) -> Printed:
    """`answer` is what the caller was allowed to read of run `id`."""
    if answer.rendering is None:
        return Printed(answer.exit_status, answer.result, error=answer.error)
    output, aside, tables = json.loads(site.vault.unseal(answer.rendering))
    if tables:
        site.transact(lambda connection: audit(connection, who, "error_rows.view", f"run {id}: {', '.join(tables)}"))
    return Printed(answer.exit_status, output, aside)
