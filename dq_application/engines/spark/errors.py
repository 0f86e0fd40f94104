"""What went wrong inside the JVM."""

from __future__ import annotations

import re


def raise_if_interrupted(error: BaseException) -> None:
    """Py4J may fail while it handles a KeyboardInterrupt, and raise its own error in its place."""
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, KeyboardInterrupt):
            raise cause from None
        cause = cause.__context__


def is_from_spark(error: Exception) -> bool:
    return type(error).__module__.startswith(("py4j", "pyspark"))


def root_message(error: Exception) -> str:
    """It may quote rows."""
    cause = getattr(error, "java_exception", None) or getattr(error, "_origin", None)
    if cause is None:
        return str(error)
    while cause.getCause() is not None:
        cause = cause.getCause()
    # An analysis error goes on to print the whole plan.
    return re.sub(r";(?: line \d+ pos \d+;?)?\n.*", "", str(cause.getMessage() or cause.toString()), flags=re.DOTALL)
