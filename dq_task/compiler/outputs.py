"""The SQL of a check's writers."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from sqlglot import exp

from dq_task.check import Check, Series
from dq_task.compiler.statistics import Statistic, Value
from dq_task.compiler.views import select, spark_sql, view_table
from dq_task.fail_when import Comparison, Formula
from dq_task.rules.fields import is_number
from dq_task.rules.trees import cast, literal, verbatim

NAME_LENGTH = 255


def values_sql(check: Check, statistic: Statistic) -> str:
    """Of the result table's row, only what has to be measured."""
    return _result_sql(check, statistic, {})


def result_sql(check: Check, statistic: Statistic, error_path: str, now: datetime) -> str:
    fail_when = check.fail_when.as_check_type()
    if _is_of_checked_rows(check):
        fail_when = replace(fail_when, formula=Formula.RATIO)
    columns = {
        "rule_type": literal(check.rule_type),
        "rule_name": literal(check.rule_name),
        "process_definition_id": _null("INT"),
        "process_instance_id": _null("INT"),
        "task_instance_id": _null("INT"),
        "comparison_type": literal(Comparison.SOURCE_ROWS if _is_of_checked_rows(check) else check.comparison),
        "check_type": literal(fail_when.formula),
        "threshold": literal(fail_when.threshold),
        "operator": literal(fail_when.operator),
        "failure_strategy": literal(check.blocks),
        "error_output_path": literal(error_path) if error_path else _null("STRING"),
        "create_time": _time(now),
        "update_time": _time(now),
    }
    return _result_sql(check, statistic, columns)


def history_sql(rule_id: int, series: Series, actual: Value, time: datetime, now: datetime) -> str:
    columns = {
        "process_definition_id": literal(0),  # PostgreSQL's table refuses NULL here
        "task_instance_id": _null("INT"),
        "rule_id": literal(rule_id),
        "unique_code": literal(series.unique_code),
        "statistics_name": literal(series.statistics_name[:NAME_LENGTH]),
        "statistics_value": actual.node(),
        "data_time": _time(time),
        "create_time": _time(now),
        "update_time": _time(now),
    }
    return _sql(columns, actual)


def facts_sql(statistic: Statistic) -> str:
    unreadable = statistic.unreadable.node() if statistic.unreadable else literal(0)
    checked = statistic.checked.node() if statistic.checked else _null("BIGINT")
    exact = {"exact": statistic.exact.node()} if statistic.exact else {}
    aside = {"aside": statistic.aside.node()} if statistic.aside else {}
    columns = {"checked": checked, "unreadable": unreadable, **exact, **aside}
    return _sql(columns, statistic.checked, statistic.unreadable, statistic.exact, statistic.aside)


def _result_sql(check: Check, statistic: Statistic, others: Mapping[str, exp.Expr]) -> str:
    """At least one row, so that a query that finds nothing is recorded with a NULL value."""
    if _is_of_checked_rows(check):
        statistic = replace(statistic, expected=statistic.checked)
    values = {
        "statistics_value": statistic.actual.node() if statistic.actual else _null("DOUBLE"),
        "comparison_value": _comparison_value(check, statistic),
    }
    return _sql({**values, **others}, statistic.actual, statistic.expected, at_least_one_row=True)


def _is_of_checked_rows(check: Check) -> bool:
    """A check that limits only a share has them as its expected value."""
    if check.comparison is not Comparison.FIXED:
        return False
    formulas = [condition.formula for condition in check.conditions.values()]
    return (check.as_share or formulas[0] is Formula.SHARE) and not any(each.uses_expected for each in formulas)


def _comparison_value(check: Check, statistic: Statistic) -> exp.Expr:
    if check.comparison is Comparison.FIXED and not _is_of_checked_rows(check):
        constant = verbatim(check.fixed_value)
        return constant if is_number(check.fixed_value) else exp.Paren(this=constant)
    return statistic.expected.node() if statistic.expected else _null("DOUBLE")


def _sql(columns: Mapping[str, exp.Expr], *values: Value | None, at_least_one_row: bool = False) -> str:
    present = [value for value in values if value]
    views = list(dict.fromkeys(value.view for value in present))
    needs_a_row = not present or (at_least_one_row and not present[0].has_one_row)
    first, others = (_one_row(), views) if needs_a_row else (views[0], views[1:])
    query = select(*(exp.Alias(this=value, alias=verbatim(name)) for name, value in columns.items()), source=first)
    query.set("joins", [exp.Join(this=view_table(view), side="LEFT") for view in others])
    return spark_sql(query)


def _one_row() -> exp.Expr:
    return exp.select(literal(1).as_("one")).subquery("one_row")


def _null(spark_type: str) -> exp.Expr:
    """JDBC cannot write a NULL that has no type."""
    return cast(exp.Null(), spark_type)


def _time(time: datetime) -> exp.Expr:
    return literal(time.replace(tzinfo=None).isoformat(" ", "seconds"))
