"""The few shapes that a measurement takes. The compiler knows these, and no rule."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from sqlglot import exp

from dq_application.job.model import Diff
from dq_application.job.report import Rows
from dq_task.check import LAST_RUN, PastValue
from dq_task.text import Phrase

SOURCE = "src"
TARGET = "tgt"

SLICES = 25


@dataclass(frozen=True)
class RowCount:
    """How many rows pass the filter."""


@dataclass(frozen=True)
class MatchingRows:
    """How many rows satisfy a predicate."""

    predicate: exp.Expr
    are_bad: bool = True


@dataclass(frozen=True)
class BrokenCondition:
    """How many rows make the user's condition false. Like a filter, on a database it is that database's own SQL."""

    sql: str


@dataclass(frozen=True)
class Aggregate:
    value: exp.Expr
    unreadable: exp.Expr | None = None
    """Counts the values that `value` had to skip."""
    exact: exp.Expr | None = None
    """Where `value` reads text as doubles: the same in decimals, if they can hold it all. Else NULL."""
    wanted: str = "number"
    """What an unreadable value should have been."""
    digits: int | None = None
    """How many significant digits of a fraction to keep. Engines differ in a double's last ones."""


@dataclass(frozen=True)
class RepeatedValues:
    """How many groups of `keys` have a `size` above one."""

    keys: tuple[exp.Expr, ...]
    size: exp.Expr
    are_bad: bool = True
    """If not, it counts the groups whose size is exactly one."""


@dataclass(frozen=True)
class UnmatchedRows:
    """How many rows that satisfy `counts` have no target row that satisfies `match`.

    In `match`, columns are qualified by SOURCE and TARGET.
    """

    match: exp.Expr
    counts: exp.Expr


@dataclass(frozen=True)
class DifferingRows:
    """How many rows are missing from the target, extra in it or changed. The compiler completes `diff`."""

    diff: Diff


@dataclass(frozen=True)
class Query:
    """A value from the user's own SQL."""

    sql: str
    column: str = ""
    """By default, its only column."""
    sees_filter: bool = False
    """In it, `${src_table}` holds only the rows that pass the filter."""


@dataclass(frozen=True)
class QueryPair:
    """The actual value from the source, and the expected one from the target."""

    actual: Query
    expected: Query


@dataclass(frozen=True)
class Assessment:
    """What a rule makes of the rows of a Survey or a ColumnList."""

    actual: Decimal | None
    clauses: tuple[Phrase, ...] = ()
    """They follow the actual value in the verdict, which reaches logs, and so hold no value of a row."""
    findings: Rows | None = None
    """Its error rows."""
    memory: Any = None
    """JSON values that later runs get as `PastValue.memory`."""
    lacks_history: bool = False
    """There was nothing to compare with, as `clauses` say."""
    explains_failure: bool = False
    """The findings are written only if the check fails."""


Listing = Sequence[tuple[Any, ...]]
Assess = Callable[[Listing, int, Sequence[PastValue]], Assessment]
"""Given the listed rows, how many rows were checked, and the earlier runs, oldest first.

Raises ValueError if the check cannot be run on them.
"""


@dataclass(frozen=True)
class Survey:
    """A few rows that the rule itself assesses: each has the `keys`, its count of rows, and the `values`."""

    keys: tuple[exp.Expr, ...]
    values: tuple[exp.Expr, ...]
    assess: Assess
    commonest: int | None = None
    """Only so many rows are wanted. Those with the greatest counts come first."""
    recall: int | None = None
    """For how many days back `assess` wants the earlier runs, or LAST_RUN."""
    scale: exp.Expr | None = None
    """A number, in place of `values`. The rows that have one are cut into slices, in its order, and each listed row
    ends with its least and greatest. A slice has one number, or less than 1/SLICES of those rows. `commonest` takes
    the slices first."""


@dataclass(frozen=True)
class ColumnList:
    """The table's columns, which the rule itself assesses: each row has a name, a Spark type, a length and the
    type as its catalogue declares it, if one does."""

    assess: Assess
    recall: int | None = LAST_RUN


CountedRows = MatchingRows | BrokenCondition | RepeatedValues | UnmatchedRows | DifferingRows
Measure = RowCount | CountedRows | Aggregate | Query | QueryPair | Survey | ColumnList


def counts_bad_rows(measure: Measure) -> bool:
    return measure.are_bad if isinstance(measure, MatchingRows | RepeatedValues) else isinstance(measure, CountedRows)
