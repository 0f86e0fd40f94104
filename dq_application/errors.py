"""What can go wrong. Messages are written for users, and hold neither secrets nor row values."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

_MOST_LISTED = 20
_LIKE_A_VALUE = re.compile(r"^\W*\d[\W\d]*$|\d{9}|\w@\w")
# Servers do not escape the quotes inside a value.
_VALUE = r"""(?x)
    (?<=:\ )".*                                            # PostgreSQL ends its line with the value
  | (?<!\w)(['"]).*?(?:\1(?!\w)(?!(?:(?!\1).)*\w\1(?!\w))|$)  # up to a quote that no other closing one follows
  | (?<!\w)[0-9][\w.:+-]*
"""


class ApplicationError(Exception):
    """A fault with a known cause."""

    spark_may_succeed = False
    """The fault may lie with this engine or this machine, and not with the job."""


class InvalidJobError(ApplicationError):
    """The job, or a piece of SQL in it, is wrong as written."""


class UnreadableUrlError(InvalidJobError):
    """A JDBC driver may still know the URL."""

    spark_may_succeed = True


class UnsupportedError(ApplicationError):
    """Names what has no equal translation in some place. Spark may still run it."""

    spark_may_succeed = True


class QueryError(ApplicationError):
    """One query failed: a missing table or column, or data that it cannot handle."""


class UnknownViewError(QueryError):
    """The job defines no such table, though a metastore may."""

    spark_may_succeed = True


class UnavailableError(ApplicationError):
    """A database, driver or engine is out of reach, so that other queries would fail too."""

    spark_may_succeed = True


class TimedOutError(ApplicationError):
    """A query took longer than it may. Asking again, in parts or on Spark, would only burden the database more."""


def nearest(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to a complaint about `word`: the closest choice, or else the choices."""
    from difflib import get_close_matches

    by_lower = {choice.lower(): choice for choice in choices}
    for match in get_close_matches(word.lower(), by_lower, n=1):
        return f" Did you mean {by_lower[match]}?"
    names = list(by_lower.values())
    more = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    return f" Choose from: {', '.join(names[:_MOST_LISTED])}{more}." if names else ""


def nearest_column(name: str, columns: Collection[str]) -> str:
    """In a file with no header, the columns are named by a row's values, which no message may repeat."""
    hint = nearest(name, columns)
    if hint.startswith(" Choose") and any(map(_LIKE_A_VALUE.search, columns)):
        return " Its columns' names look like a row's values, so they are not listed. Is the header missing?"
    return hint


def without_values(message: str, sql: str) -> str:
    """The first line of a server's complaint about `sql`, less any quoted text or number that came from the rows."""

    def unless_sent(found: re.Match[str]) -> str:
        words = re.findall(r"\w+", found[0])
        return found[0] if all(word in sent for word in words) else "…"

    sent = set(re.findall(r"\w+", sql)) | {"where", "clause", "field", "list", "WHERE"}
    first_line = message.strip().partition("\n")[0][:500]
    return re.sub(_VALUE, unless_sent, first_line)
