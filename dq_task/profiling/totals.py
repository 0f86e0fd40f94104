"""Counts, ranges and lengths of many columns in one pass."""

import sys
from collections.abc import Mapping
from datetime import datetime, tzinfo
from itertools import chain
from typing import Any

from sqlglot import exp

from dq_application.job.report import Failure, Rows
from dq_task.compiler.views import select
from dq_task.errors import UnreadableError
from dq_task.profiling.model import ColumnProfile, Kind
from dq_task.profiling.subject import Question, Subject
from dq_task.rules.trees import call, case, cast, column, compare, count, literal

Aggregates = Mapping[str, exp.Expr]

COLUMNS_IN_A_PASS = 150
"""An engine's work on one query grows with the square of its distinct counts."""
_LONGEST_VALUE = 1000


def measure_totals(subject: Subject, types: Mapping[str, str]) -> tuple[int, list[ColumnProfile], tuple[str, ...]]:
    """The number of rows, the columns, and notes on how they were read."""
    pairs = list(types.items())
    groups = [dict(pairs[start : start + COLUMNS_IN_A_PASS]) for start in range(0, len(pairs), COLUMNS_IN_A_PASS)]
    rows, columns, notes = zip(*(_measured_leniently(subject, group) for group in groups or [{}]), strict=True)
    return max(rows), list(chain(*columns)), tuple(dict.fromkeys(chain(*notes)))


def _measured_leniently(subject: Subject, types: Mapping[str, str]) -> tuple[int, list[ColumnProfile], tuple[str, ...]]:
    kinds = {name: Kind.of(type_) for name, type_ in types.items()}
    try:
        return _measured(subject, types, kinds)
    except UnreadableError:
        # One impossible date or number must not hide all the other columns.
        _measured(subject, types, dict.fromkeys(types, Kind.OTHER))  # raises if no value is at fault
    trials = [totals_query(*_aggregates(name, types[name], kinds[name]).values()) for name in types]
    answers = zip(types, subject.ask_together(trials), strict=True)
    faults = {name: answer.message for name, answer in answers if isinstance(answer, Failure)}
    rows, columns, notes = _measured(subject, types, kinds | dict.fromkeys(faults, Kind.OTHER))
    return rows, columns, (*notes, *(f"Only the NULLs of {name} are counted: {why}" for name, why in faults.items()))


def _measured(
    subject: Subject, types: Mapping[str, str], kinds: Mapping[str, Kind]
) -> tuple[int, list[ColumnProfile], tuple[str, ...]]:
    wanted = {name: _aggregates(name, types[name], kinds[name]) for name in types}
    answer = subject.ask(totals_query(count(), *(value for own in wanted.values() for value in own.values())))
    values = iter(only_row(answer, subject.config.timezone))
    rows, columns = next(values), []
    for name, own in wanted.items():
        found = {key: next(values) for key in own}
        present = found.pop("present")
        filled, finite = found.pop("filled", present), found.pop("finite", present)
        found |= {
            "values": filled,
            "nulls": rows - present,
            "empties": present - filled,
            "not_finite": present - finite,
        }
        columns.append(ColumnProfile(name, types[name], kinds[name], **found, sensitive=subject.is_sensitive(name)))
    return rows, columns, answer.notes


def totals_query(*aggregates: exp.Expr) -> Question:
    return lambda view: select(*(each.as_(f"total_{number}") for number, each in enumerate(aggregates)), source=view)


def only_row(answer: Rows, zone: tzinfo) -> list[Any]:
    """Moments become readings of the clock in `zone`, as all other timestamps are."""
    return [
        value.astimezone(zone).replace(tzinfo=None) if isinstance(value, datetime) and value.tzinfo else value
        for value in answer.values[0]
    ]


def only_if(condition: exp.Expr, value: exp.Expr) -> exp.Expr:
    return case((condition.copy(), value.copy()), otherwise=exp.Null())


def start_of(text: exp.Expr) -> exp.Expr:
    """It keeps a report small. It also sorts as plain text, where a CSV file's column might be taken for dates."""
    return call("substring", text, literal(1), literal(_LONGEST_VALUE))


def extremes(value: exp.Expr, suffix: str = "") -> Aggregates:
    return {f"min{suffix}": call("MIN", value), f"max{suffix}": call("MAX", value)}


def _aggregates(name: str, type_: str, kind: Kind) -> Aggregates:
    value: exp.Expr = column(name)
    if kind is Kind.OTHER:
        return {"present": count(value)}
    counts = {"present": count(value), "distinct": count(exp.Distinct(expressions=[value.copy()]))}
    if kind is Kind.TEXT:
        text = only_if(compare(call("length", value), ">", literal(0)), value)
        return {
            **counts,
            "filled": count(text),
            **extremes(start_of(text)),
            **extremes(call("length", text), "_length"),
        }
    if type_ in ("float", "double"):
        # NaN is greater than any number.
        value = only_if(compare(call("abs", value), "<=", exp.Literal.number(repr(sys.float_info.max))), value)
        counts["finite"] = count(value)
    mean = {"mean": call("AVG", cast(value, "DOUBLE"))} if kind.is_number else {}
    return {**counts, **extremes(value), **mean}
