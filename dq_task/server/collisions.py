"""Repeats a transaction that the store has undone in favour of another, as MySQL and PostgreSQL ask of a client."""

import random
import time
from collections.abc import Callable

from sqlalchemy.exc import DBAPIError

from dq_task.store.errors import StoreError

_LONGEST_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 0.5, 1, 1, 1)
# A deadlock, which in MySQL can be between rows that only lie side by side; and a row that has changed since the
# transaction's first read, which MariaDB refuses to write since 11.6.
_MYSQL_CODES = (1213, 1020)
_POSTGRESQL_STATES = ("40P01", "40001")


def despite_collisions[T](transaction: Callable[[], T]) -> T:
    for seconds in _LONGEST_PAUSES:
        try:
            return transaction()
        except StoreError as error:
            if not _is_collision(error.__context__):
                raise
        time.sleep(random.uniform(0, seconds))
    return transaction()


def _is_collision(error: BaseException | None) -> bool:
    if not isinstance(error, DBAPIError) or error.orig is None:
        return False
    code = next(iter(error.orig.args), None)
    return code in _MYSQL_CODES or getattr(error.orig, "sqlstate", None) in _POSTGRESQL_STATES
