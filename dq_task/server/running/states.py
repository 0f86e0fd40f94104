"""What there is to know of a queued run."""

from dataclasses import dataclass, fields
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import Row, select

from dq_task.areas import Area, areas_in
from dq_task.results import ExitStatus, exact_json
from dq_task.server.values import moment
from dq_task.store.server_tables.running import queued_runs
from dq_task.text import Phrase

RUN = Phrase("run", "运行")
HTTP_STATUSES = {
    ExitStatus.OK: 200,
    ExitStatus.BLOCKED: 409,
    ExitStatus.WRONG_INPUT: 422,
    ExitStatus.COULD_NOT_RUN: 502,
}


class RunState(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"
    CANCELLED = "cancelled"
    LOST = "lost"


OPEN_STATES = (RunState.QUEUED.value, RunState.RUNNING.value)


@dataclass(frozen=True)
class Run:
    id: int
    state: RunState
    name: str
    user_id: int
    origin: str
    saved_id: int | None
    exit_status: int | None
    """3 for one that is cancelled or lost."""
    error: str | None
    """Why it has no result."""
    run_id: str | None
    """That of its result."""
    queued_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    can_retry: bool
    retried_as: int | None

    @property
    def is_over(self) -> bool:
        return self.state not in OPEN_STATES

    @classmethod
    def of(cls, row: Row[*tuple[Any, ...]]) -> Run:
        values: dict[str, Any] = {field.name: getattr(row, field.name) for field in fields(cls)}
        values |= {name: value and moment(value) for name, value in values.items() if name.endswith("_at")}
        values |= {"state": RunState(row.state), "can_retry": bool(row.can_retry)}
        return cls(**values)


@dataclass(frozen=True)
class Answer:
    """How a run ended."""

    exit_status: int
    http_status: int
    error: str | None = None
    result: str | None = None
    """The JSON of `dq run --format json`."""
    rendering: str | None = None
    """The result in another form, if the order asks for one."""
    run_id: str | None = None
    areas: frozenset[Area] = frozenset()

    @property
    def json(self) -> str:
        return self.result or exact_json({"exit_status": self.exit_status, "error": self.error})

    @classmethod
    def failure(cls, error: str, status: ExitStatus = ExitStatus.COULD_NOT_RUN, http_status: int = 0) -> Answer:
        return cls(status.value, http_status or HTTP_STATUSES[status], error)

    @classmethod
    def of(cls, row: Row[*tuple[Any, ...]]) -> Answer:
        areas = areas_in(row.areas or "[]")
        return cls(row.exit_status, row.http_status, row.error, row.answer, row.rendering, row.run_id, areas)


@dataclass(frozen=True)
class LogLine:
    time: datetime
    text: str


_c = queued_runs.c
ALL_RUNS = select(
    *(_c[field.name] for field in fields(Run) if field.name in _c),
    (_c.finished_at.is_not(None) & _c.sealed_order.is_not(None)).label("can_retry"),
)
WITH_ANSWERS = ALL_RUNS.add_columns(_c.http_status, _c.answer, _c.rendering, _c.areas)
