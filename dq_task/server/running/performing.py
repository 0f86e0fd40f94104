"""What a worker does with an order."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from dq_application.capacity import memory_for_each
from dq_application.errors import ApplicationError
from dq_application.job.database import Database
from dq_application.job.limits import MEGABYTE
from dq_application.job.locations import Location
from dq_application.sources.files.stores import store_for
from dq_task.caller import acting_for
from dq_task.configuration.config import Config
from dq_task.crashes import describe_crash
from dq_task.error_rows import first_rows
from dq_task.errors import InputError, UnreadableError
from dq_task.griffin.findings import RunError
from dq_task.inputs.documents import Document, load_document
from dq_task.inputs.folders import Sources
from dq_task.results import ExitStatus, RunResult
from dq_task.runner.execution import run
from dq_task.runner.preparation import Attempt
from dq_task.server.access import guard
from dq_task.server.access.principal import Principal
from dq_task.server.refusals import RefusalError
from dq_task.server.running.measuring import Measuring
from dq_task.server.running.orders import Order
from dq_task.server.running.printouts import rendering_of
from dq_task.server.running.room import NoRoomError, room_in
from dq_task.server.running.states import HTTP_STATUSES, Answer
from dq_task.server.running.worker_process import line
from dq_task.store.errors import StoreError
from dq_task.store.store import Store

ROWS_IN_A_TRIAL = 20

_kept_store = cache(Store)


@dataclass(frozen=True)
class Assignment:
    order: Order
    """Its document is filled in, if it is a saved one."""
    answerable: tuple[Principal, ...]
    """The runner, and the author if that is someone else. Each must have the right to all of it."""
    config: Config
    workers: int
    saved_id: int | None = None


@dataclass
class _Host:
    answerable: Sequence[Principal]
    is_trial: bool
    attempts: list[Attempt] = field(default_factory=list)

    def vet(self, document: Document, config: Config) -> Config:
        for who in self.answerable:
            config = guard.vet(who, document, config)
        return config

    def admit(self, attempts: Sequence[Attempt]) -> None:
        for who in self.answerable:
            guard.admit(who, attempts, self.store)
        self.attempts += attempts
        if not self.is_trial and not line.ask((attempts[0].file.name, _needs(attempts))):
            raise NoRoomError

    def store(self, database: Database) -> Store:
        return _kept_store(database)


def perform(assignment: Assignment) -> Answer | None:
    """None if a datasource has no room for it, so that nothing ran."""
    try:
        if assignment.order.griffin:
            return _measuring(assignment).batch()
        result = _run(assignment, _Host(assignment.answerable, is_trial=False))
    except NoRoomError:
        return None
    except Exception as error:
        return answer_to(error)
    return Answer(
        result.exit_status,
        HTTP_STATUSES[ExitStatus(result.exit_status)],
        result=result.to_json(),
        rendering=rendering_of(result, assignment.order.call) if assignment.order.call else None,
        run_id=None if result.store_error else result.id or None,
        areas=frozenset(area for check in result.checks for area in check.areas),
    )


def perform_stream(assignment: Assignment, accepts_lost_state: bool) -> str:
    """Says why it ended."""
    try:
        _measuring(assignment).stream(accepts_lost_state)
    except Exception as error:
        return answer_to(error).error or ""
    return "the stream ended by itself"


def answer_to(error: Exception) -> Answer:
    match error:
        case RefusalError(status=403):
            return Answer.failure(str(error), ExitStatus.WRONG_INPUT, error.status)
        case InputError() | RefusalError(status=404 | 409):
            return Answer.failure(str(error), ExitStatus.WRONG_INPUT)
        case RefusalError() | UnreadableError() | RunError():
            return Answer.failure(str(error))
        case StoreError():
            return Answer.failure(f"the store failed: {error}")
    return Answer.failure(describe_crash(error))


def perform_trial(assignment: Assignment) -> dict[str, Any]:
    """Its error rows go where a run's would, since a cluster may be able to write nowhere else, and are removed."""
    host, options = _Host(assignment.answerable, is_trial=True), assignment.order.options
    most_rows = ROWS_IN_A_TRIAL if options.error_rows is None else min(options.error_rows, ROWS_IN_A_TRIAL)
    try:
        result = _run(assignment, host, error_rows=most_rows)
        shown: dict[str, Any] = result.to_dict() | {"id": None}
        for check, entry in zip(result.checks, shown["checks"], strict=True):
            rows = first_rows(check.error_rows, most_rows, result.storage) if check.error_rows else []
            entry |= {"chinese": check.chinese or check.message, "label": check.label, "error_rows": None}
            entry |= {"columns": rows[0] if rows else [], "rows": rows[1:]}
        return shown
    finally:
        for attempt in host.attempts:
            with suppress(OSError, ApplicationError, InputError):
                store_for(attempt.folder, attempt.route().storage()).remove(Location.of(attempt.folder).url)


def _run(assignment: Assignment, host: _Host, **overrides: Any) -> RunResult:
    order, config = assignment.order, _with_memory_shared(assignment.config, assignment.workers)
    who = assignment.answerable[0]
    source = config.file.parent / order.file if order.file else _sent(order, who, assignment.saved_id)
    with acting_for(who.name):
        return run(source, config=config, progress=line.say, host=host, **order.options.for_runner() | overrides)


def _measuring(assignment: Assignment) -> Measuring:
    assert assignment.order.griffin
    config = _with_memory_shared(assignment.config, assignment.workers)
    return Measuring(assignment.order.griffin, assignment.answerable, config)


def _sent(order: Order, who: Principal, saved_id: int | None) -> Sources:
    if order.call:
        return order.call.source(who.id)
    document = load_document(order.document)
    if saved_id is not None:
        document = replace(document, label=order.name, sent_from=f"saved check {saved_id}")
    return replace(document, name=order.name or document.name)


def _needs(attempts: Sequence[Attempt]) -> dict[str, int]:
    return {
        table.datasource: room_in(attempt.config, table.datasource)
        for attempt in attempts
        for check in attempt.file.checks
        for table in filter(None, (check.table, check.target))
    }


def _with_memory_shared(config: Config, workers: int) -> Config:
    limits = config.entries.limits
    limits = limits.model_copy(update={"memory": limits.memory or _memory_share(workers)})
    return replace(config, entries=config.entries.model_copy(update={"limits": limits}))


@cache
def _memory_share(workers: int) -> str:
    return f"{memory_for_each(workers) // MEGABYTE}MB"
