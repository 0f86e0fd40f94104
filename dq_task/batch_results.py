"""What a command hands back that made several runs: one for each file, or for each file and day."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, Self

from dq_task.results import Delivery, ExitStatus, RunResult


@dataclass(frozen=True)
class BatchResult(RunResult):
    """It has the checks of all its runs, and no id: only they are on record."""

    runs: tuple[RunResult, ...] = ()

    @classmethod
    def of(cls, name: str, time: datetime, runs: Sequence[RunResult], **more: Any) -> Self:
        engines = {run.engine: run.engine_reason for run in runs}
        return cls(
            "",
            name,
            time,
            min(run.started_at for run in runs),
            ", ".join(engines),
            "; ".join(engines.values()),
            tuple(check for run in runs for check in run.checks),
            runs[0].store,
            next(filter(None, (run.store_error for run in runs)), None),
            sum((run.alerts for run in runs), Delivery()),
            runs[0].ids,
            seconds=sum(run.seconds for run in runs),
            runs=tuple(runs),
            **more,
        )

    def to_dict(self) -> dict[str, Any]:
        runs, checks = [], []
        for run in self.runs:
            runs.append({"file": run.file or None, **run.to_dict()})
            origin = {"file": run.file or None, "run_name": run.name, "run_id": run.id, "time": run.time.isoformat()}
            checks += [check | origin for check in runs[-1].pop("checks")]
        return super().to_dict() | {"id": None, "checks": checks, "runs": runs}


@dataclass(frozen=True)
class BackfillResult(BatchResult):
    """Its runs are in the order of their days."""

    times: tuple[datetime, ...] = ()
    """A business time for each day."""
    days: Mapping[date, Sequence[RunResult]] = field(default_factory=dict)
    not_run: Mapping[date, str] = field(default_factory=dict)
    """The days that have no run, each with the reason."""
    undated: tuple[str, ...] = ()
    """The names of the checks that measure the same rows on each day."""
    runs_undated: bool = False

    @property
    def exit_status(self) -> int:
        return ExitStatus.COULD_NOT_RUN.value if self.not_run else super().exit_status

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "from": str(self.times[0].date()),
            "to": str(self.times[-1].date()),
            "not_run": {str(day): reason for day, reason in self.not_run.items()},
            "undated": list(self.undated),
        }
