"""Reads a column as the kind of value that a rule is meant for, since every column of a CSV file is text."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlglot import exp

from dq_task.rules.column_types import as_number, as_text, as_time, is_temporal, is_text
from dq_task.rules.rule import ColumnKind
from dq_task.rules.trees import all_of, call, cast, column, is_null, negate


class Reading(NamedTuple):
    value: exp.Expr
    unreadable: exp.Expr | None = None
    """True where the column has a value, and `value` is NULL."""
    wanted: str = ""


def read_as(name: str, kinds: Sequence[ColumnKind]) -> Reading:
    """For several kinds, or none, it is the column as stored."""
    stored = column(name)
    has_value = negate(is_null(stored.copy()))
    match kinds:
        case ["number"]:
            # A date plus 0 is a date, but abs() refuses one when the query is planned.
            unreadable = all_of(is_text(stored), has_value, is_null(call("abs", stored)))
            return Reading(exp.Paren(this=as_number(stored)), unreadable, "number")
        case ["time"]:
            return Reading(
                as_time(stored), all_of(negate(is_temporal(stored)), has_value, is_null(as_time(stored))), "time"
            )
        case ["boolean"]:
            return Reading(truth := cast(stored, "BOOLEAN"), all_of(has_value, is_null(truth)), "boolean")
        case ["text"]:
            return Reading(as_text(stored))
    return Reading(stored)
