"""Picks one check's numbers out of the application's report."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from dq_application.job.report import MOST_ROWS, Failure, Files, Report, Rows, Statement
from dq_task.check import Check, Grouping, GroupKey
from dq_task.compiler.groups import OTHER
from dq_task.fail_when import Comparison
from dq_task.rules.measures import Aggregate, CountedRows, RowCount
from dq_task.verdict.group_keys import key_speller
from dq_task.verdict.numbers import NotANumberError, read_number, to_significant

if TYPE_CHECKING:
    from dq_task.compiler import CheckWriters

Row = dict[str, object]


@dataclass(frozen=True)
class Measurement:
    actual: Decimal | None = None
    expected: Decimal | None = None
    """As the job gave it. Averages of history are not taken from the job."""
    rows_checked: int | None = None
    error_rows: Files | None = None
    error: str | None = None
    statements: tuple[Statement, ...] = ()
    rows_compared: int | None = None
    """Those of the counterpart."""
    listing: tuple[tuple[Any, ...], ...] = ()
    """For a rule that assesses rows by itself."""
    groups: Mapping[GroupKey, Measurement] = field(default_factory=dict)
    grouping: Grouping | None = None
    """The check's, with its lists spelt as the keys of `groups` are."""
    count: Decimal | None = None
    """The rows behind `actual`, where that is their share."""
    aside: Decimal | None = None


class _UnusableError(Exception):
    pass


def read_measurement(check: Check, report: Report, writers: CheckWriters, error_row_limit: int | None) -> Measurement:
    positions = set(writers.positions)
    statements = tuple(statement for statement in report.statements if not positions.isdisjoint(statement.writers))
    try:
        for position in writers.positions:
            if isinstance(failure := report.outputs[position], Failure):
                raise _UnusableError(failure.message)
        listing = () if writers.listing is None else _rows(report.outputs[writers.listing]).values
        if check.grouping:
            tallies = [_rows(report.outputs[position]) for position in writers.groups]
            return replace(_of_groups(check, check.grouping, tallies, listing), statements=statements)
        result, facts = _only_row(report.outputs[writers.result]), _only_row(report.outputs[writers.facts])
        other = {} if writers.counterpart is None else _only_row(report.outputs[writers.counterpart])
        row = {"actual": result.get("statistics_value"), **facts, f"{OTHER}actual": result.get("comparison_value")}
        measured = _of_row(check, row | {OTHER + name: value for name, value in other.items()})
        measured = replace(measured, aside=_number(facts, "aside", "count of rows"))
    except _UnusableError as error:
        return Measurement(error=str(error), statements=statements)

    files = None if writers.error_rows is None else report.outputs[writers.error_rows]
    error_rows, actual = files if isinstance(files, Files) else None, measured.actual
    are_counted = actual is not None and check.error_rows_of == "measure"
    if error_rows and are_counted and (error_row_limit is None or error_rows.count < error_row_limit):
        # The table may have changed between the scan that counted and the scan that wrote. The rows are the evidence.
        actual = Decimal(error_rows.count)
    return replace(measured, actual=actual, error_rows=error_rows, statements=statements, listing=listing)


def _of_groups(
    check: Check, grouping: Grouping, tallies: list[Rows], listing: tuple[tuple[Any, ...], ...]
) -> Measurement:
    """A group that one of the queries lacks has no such rows."""
    width = len(grouping.columns)
    key_of = key_speller([values for tally in tallies for values in tally.values], width)
    zero = 0 if isinstance(check.measure, RowCount | CountedRows) else None
    nothing: Row = {"checked": 0, "actual": zero}
    nothing |= {OTHER + name: value for name, value in nothing.items()} if check.counterpart else {}
    rows: dict[GroupKey, Row] = {}
    for tally in tallies:
        found = {key_of(values): values[width:] for values in tally.values}
        if len(found) < len(tally.values):
            raise _UnusableError("the query gave several rows for one group, or spelt one group in two ways")
        for key, values in found.items():
            rows.setdefault(key, dict(nothing)).update(zip(tally.columns[width:], values, strict=True))
    listed: dict[GroupKey, list[tuple[Any, ...]]] = {}
    for values in listing:
        listed.setdefault(key_of(values), []).append(values[width:])
    if check.comparison is Comparison.SOURCE_ROWS:
        rows = {key: row | {f"{OTHER}actual": row["checked"]} for key, row in rows.items()}
    elif check.comparison is Comparison.FIXED:
        rows = {key: row | {f"{OTHER}actual": check.fixed_value} for key, row in rows.items()}
    groups = {key: _of_row(check, row, tuple(listed.get(key, ()))) for key, row in rows.items()}
    if check.hides_value and not all(group.rows_checked or group.rows_compared for group in groups.values()):
        raise _UnusableError("the query gave a group that the rows checked lack, and its key may be a sensitive value")
    included, excluded = (tuple(map(key_of, keys)) for keys in (grouping.included, grouping.excluded))
    return Measurement(
        rows_checked=sum(group.rows_checked or 0 for group in groups.values()),
        groups=groups,
        grouping=replace(grouping, included=included, excluded=excluded),
    )


def _of_row(check: Check, row: Row, listing: tuple[tuple[Any, ...], ...] = ()) -> Measurement:
    actual, checked = _side(check, row, "", "actual value")
    expected, compared = _side(check, row, OTHER, "expected value")
    return Measurement(actual, expected, checked, rows_compared=compared, listing=listing)


def _side(check: Check, row: Row, prefix: str, meaning: str) -> tuple[Decimal | None, int | None]:
    """A value, and the count of the rows behind it."""
    if unreadable := _number(row, f"{prefix}unreadable", "count of unreadable values"):
        wanted = check.measure.wanted if isinstance(check.measure, Aggregate) else "number"
        fault = f"1 value is not a {wanted}" if unreadable == 1 else f"{unreadable:,} values are not {wanted}s"
        raise _UnusableError(f"{fault} in the rows to compare with" if prefix else fault)
    exact, checked = _number(row, f"{prefix}exact", meaning), _number(row, f"{prefix}checked", "count of rows")
    value = _number(row, f"{prefix}actual", meaning) if exact is None else exact
    if value and isinstance(check.measure, Aggregate) and check.measure.digits:
        value = to_significant(value, check.measure.digits)
    return value, None if checked is None else int(checked)


def _rows(output: object) -> Rows:
    if not isinstance(output, Rows):
        raise _UnusableError("the engine gave no result")
    if output.truncated:
        raise _UnusableError(f"the query gave more than {MOST_ROWS:,} rows or groups, which is the limit")
    return output


def _only_row(output: object) -> Row:
    """No row reads as a row of NULLs."""
    if isinstance(output, Rows) and len(output.values) > 1:
        raise _UnusableError("the query gave several rows, and a check needs one")
    return next(iter(_rows(output).as_dicts()), {})


def _number(row: Row, column: str, meaning: str) -> Decimal | None:
    try:
        return read_number(row.get(column))
    except NotANumberError as error:
        raise _UnusableError(f"the {meaning} is not a number: it is {error}") from None
