"""What a measure's run leaves beside its answer: its batch on Livy, and some of the rows that accuracy missed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from sqlalchemy import Connection, select

from dq_task.areas import areas_in
from dq_task.launchers.watching import LIVY_ENDINGS, LivyBatch
from dq_task.server.access.audit import audit
from dq_task.server.access.principal import Principal
from dq_task.server.rows import no_such
from dq_task.server.running.states import OPEN_STATES, RUN, RunState
from dq_task.server.site import Site
from dq_task.store.server_tables.griffin_running import run_traces
from dq_task.store.server_tables.running import queued_runs

_c, _run = run_traces.c, queued_runs.c


@dataclass(frozen=True)
class Sample:
    lines: str
    """A JSON object on each."""


def keep(site: Site, run_id: int, trace: LivyBatch | Sample) -> None:
    values: Mapping[str, object]
    if isinstance(trace, Sample):
        values = {"sealed_sample": site.vault.seal(trace.lines)}
    else:
        values = {"session_id": trace.id, "app_id": trace.app_id and trace.app_id[:255], "livy_state": trace.state[:32]}

    def put(connection: Connection) -> None:
        if not connection.execute(run_traces.update().where(_c.id == run_id), values).rowcount:
            connection.execute(run_traces.insert(), {"id": run_id, **values})

    site.transact(put)


def livy_batches(connection: Connection, run_ids: Iterable[int]) -> dict[int, LivyBatch]:
    """The latest of each run that went to Livy, whoever's it is. States are Livy's, or `unknown`."""
    query = select(_run.id, _run.state, _c.session_id, _c.app_id, _c.livy_state).where(
        _c.id == _run.id, _c.id.in_(list(run_ids)), _c.session_id.is_not(None)
    )
    return {
        row.id: LivyBatch(row.session_id, row.app_id, _state(row.livy_state, row.state))
        for row in connection.execute(query)
    }


def miss_sample(site: Site, who: Principal, run_id: int) -> str | None:
    """JSON lines, with sensitive columns masked. None if the run kept none. The caller must be granted all it read."""

    def read(connection: Connection) -> str | None:
        run = connection.execute(select(_run.user_id, _run.name, _run.areas).where(_run.id == run_id)).first()
        if run is None:
            return None
        areas = areas_in(run.areas or "[]")
        if not (who.may_read(*areas) and (areas or who.is_admin)):
            raise no_such(RUN, run_id)
        sealed: str | None = connection.scalar(select(_c.sealed_sample).where(_c.id == run_id))
        if sealed:
            audit(connection, who, "error_rows.view", f"run {run_id}: {run.name}")
        return sealed

    sealed = site.transact(read)
    return sealed and site.vault.unseal(sealed)


def _state(last_seen: str, run_state: str) -> str:
    if last_seen in LIVY_ENDINGS or run_state in OPEN_STATES:
        return last_seen
    return "killed" if run_state == RunState.CANCELLED else "unknown"
