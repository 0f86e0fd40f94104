"""Griffin's codes for why a call is refused. Each starts with its HTTP status."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

from dq_task.errors import InputError
from dq_task.server.refusals import RefusalError
from dq_task.server.rows import no_such
from dq_task.text import Phrase


class Code(IntEnum):
    OTHER_MEASURE_TYPE = 40001
    BAD_CONNECTOR_NAME = 40002
    NO_METRIC_NAME = 40003
    BAD_JOB_NAME = 40004
    NO_BASELINE = 40005
    BAD_OFFSET = 40006
    BAD_SIZE = 40007
    BAD_METRIC_VALUE = 40008
    BAD_MEASURE_ID = 40009
    BAD_CRON = 40010
    UNKNOWN_TYPE = 40011
    STREAM_IS_SO_ALREADY = 40012
    NOT_SCHEDULED = 40013
    NOT_PAUSED = 40014
    BAD_PREDICATE = 40016
    NO_MEASURE = 40401
    NO_JOB = 40402
    NO_JOB_NAME = 40403
    NO_ACTION = 40404
    NO_ORGANIZATION = 40406
    NO_FILE = 40407
    NO_INSTANCE = 40409
    MEASURE_NAME_TAKEN = 40901


class GriffinError(RefusalError):
    def __init__(self, code: Code, english: str, chinese: str = "") -> None:
        super().__init__(english, chinese)
        self.code, self.status = code, code // 100

    def __reduce__(self) -> tuple[object, ...]:
        return GriffinError, (self.code, *self.words)  # it may come from a worker


def missing(code: Code, what: Phrase, key: object) -> GriffinError:
    return GriffinError(code, *no_such(what, key).words)


@contextmanager
def coded(code: Code) -> Iterator[None]:
    """Gives wrong input that code."""
    try:
        yield
    except InputError as error:
        raise GriffinError(code, str(error)) from None
