"""Trying a server again, where a fault may pass."""

import time
from collections.abc import Callable

from dq_task.griffin.findings import RunError

_MOST_RETRIES = 100
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 2.0


class PassingError(RunError):
    """Such as a lost connection, or a server that is busy."""


def with_retries[T](attempt: Callable[[], T], retries: int) -> T:
    """As in Griffin, a negative number means the most."""
    retries = retries if 0 <= retries <= _MOST_RETRIES else _MOST_RETRIES
    for number in range(retries):
        try:
            return attempt()
        except PassingError:
            time.sleep(min(_FIRST_PAUSE * 2**number, _LONGEST_PAUSE))
    try:
        return attempt()
    except PassingError as error:
        raise RunError(f"{error} (tried {retries + 1} times)" if retries else str(error)) from None
