"""How a saved check's last run ended, whoever started it."""

from dataclasses import dataclass

from dq_task.results import ExitStatus, Outcome
from dq_task.server.access.principal import Principal
from dq_task.server.catalogue.saved import SavedCheck
from dq_task.server.results.listing import ResultFilter, list_results
from dq_task.server.running.states import ALL_RUNS, Run
from dq_task.server.site import Site
from dq_task.server.values import Paging, stamp
from dq_task.store.server_tables.running import queued_runs

_GRAVEST_FIRST = (Outcome.ERROR, Outcome.FAILED, Outcome.NO_BASELINE, Outcome.PASSED)


@dataclass(frozen=True)
class Standing:
    run: Run
    label: str | None
    """The gravest among its results. None if it has none that the caller may see."""


def standing_of(site: Site, who: Principal, check: SavedCheck) -> Standing | None:
    ended = ALL_RUNS.where(queued_runs.c.saved_id == check.id, queued_runs.c.finished_at >= stamp(check.created_at))
    row = site.transact(lambda connection: connection.execute(ended.order_by(queued_runs.c.id.desc()).limit(1)).first())
    if row is None:
        return None
    run = Run.of(row)
    for outcome in _GRAVEST_FIRST if run.run_id else ():
        for result in list_results(site, who, Paging(size=1), ResultFilter(run_id=run.run_id, outcome=outcome)).items:
            return Standing(run, "BLOCK" if run.exit_status == ExitStatus.BLOCKED else result.label)
    return Standing(run, None)
