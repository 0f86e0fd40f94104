"""What one trial found, whether it returned, raised or never came back."""

from collections.abc import Callable, Iterable
from concurrent.futures import wait
from dataclasses import dataclass
from enum import Enum

from dq_application.errors import ApplicationError, UnavailableError, UnsupportedError
from dq_task.alerts.refusals import UndeliveredError
from dq_task.background import in_background
from dq_task.crashes import describe_crash
from dq_task.errors import InputError
from dq_task.results import ExitStatus
from dq_task.store.errors import StoreError


class _AbandonedError(UnavailableError):
    """Its thread is still waiting."""


class State(Enum):
    OK = "OK"
    WARN = "WARN"
    SKIP = "SKIP"
    FAIL = "FAIL"


@dataclass(frozen=True)
class Finding:
    state: State
    words: str
    is_wrong_input: bool = False
    needs_spark: bool = False
    is_abandoned: bool = False

    @classmethod
    def of_fault(cls, error: Exception) -> Finding:
        """Only our own errors are known to hold no secret."""
        if isinstance(error, UnsupportedError):
            return cls(State.SKIP, f"not tried, since only Spark can use {error}", needs_spark=True)
        if isinstance(error, _AbandonedError):
            return cls(State.FAIL, str(error), is_abandoned=True)
        if isinstance(error, InputError | ApplicationError | StoreError | UndeliveredError):
            return cls(State.FAIL, str(error), is_wrong_input=isinstance(error, InputError))
        return cls(State.FAIL, describe_crash(error))


def exit_status(findings: Iterable[Finding]) -> int:
    failures = (finding for finding in findings if finding.state is State.FAIL)
    statuses = (ExitStatus.WRONG_INPUT if each.is_wrong_input else ExitStatus.COULD_NOT_RUN for each in failures)
    return max(statuses, default=ExitStatus.OK)


def tried(trial: Callable[[], Finding], seconds: float) -> Finding:
    try:
        return in_time(trial, seconds)
    except Exception as error:
        return Finding.of_fault(error)


def in_time[T](work: Callable[[], T], seconds: float) -> T:
    future = in_background(work)
    if not wait([future], timeout=seconds).done:
        raise _AbandonedError(f"no answer in {seconds:g} seconds")
    return future.result()
