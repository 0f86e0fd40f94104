"""The rules as SQL templates, for clients that show them. What runs is compiled from the rules themselves."""

from dq_task.rules import form_rules as rules
from dq_task.server.dolphinscheduler.calls import Json

_ROWS, _STATISTIC = 0, 1
_SOURCE = "FROM ${src_table} WHERE (${src_filter})"


def _rows_where(condition: str) -> str:
    return f"SELECT * {_SOURCE} AND ({condition})"


def _seconds(text: str) -> str:
    return f"to_unix_timestamp({text}, '${{datetime_format}}')"


_COUNTED: dict[type[rules.FormRule], tuple[str, str]] = {
    rules.NullCheck: ("null_items", _rows_where("${src_field} IS NULL OR CAST(${src_field} AS STRING) = ''")),
    rules.MultiTableAccuracy: (
        "miss_items",
        f"SELECT ${{src_table}}.* FROM (SELECT * {_SOURCE}) ${{src_table}} "
        "LEFT JOIN (SELECT * FROM ${target_table} WHERE (${target_filter})) ${target_table} "
        "ON ${on_clause} WHERE ${where_clause}",
    ),
    rules.FieldLengthCheck: (
        "invalid_length_items",
        _rows_where("LENGTH(${src_field}) ${logic_operator} ${field_length}"),
    ),
    rules.UniquenessCheck: (
        "duplicate_items",
        f"SELECT ${{src_field}} {_SOURCE} GROUP BY ${{src_field}} HAVING COUNT(*) > 1",
    ),
    rules.RegexpCheck: ("regexp_items", _rows_where("NOT ${src_field} RLIKE '${regexp_pattern}'")),
    rules.TimelinessCheck: (
        "timeliness_items",
        _rows_where(
            f"{_seconds('${src_field}')} BETWEEN {_seconds("'${begin_time}'")} AND {_seconds("'${deadline}'")}"
        ),
    ),
    rules.EnumerationCheck: ("enum_items", _rows_where("${src_field} IS NULL OR ${src_field} NOT IN (${enum_list})")),
}


def statements_of(rule: type[rules.FormRule]) -> list[Json]:
    """The rows, and then their count. A rule whose SQL is the user's has none."""
    alias, _, statistic = rule.statistic.partition(".")
    count = f"SELECT COUNT(*) AS {statistic}"
    if rule not in _COUNTED:
        return [_statement(_STATISTIC, alias, f"{count} {_SOURCE}")] if statistic else []
    rows, sql = _COUNTED[rule]
    return [_statement(_ROWS, rows, sql), _statement(_STATISTIC, alias, f"{count} FROM {rows}")]


def _statement(kind: int, alias: str, sql: str) -> Json:
    is_for_errors = kind == _ROWS
    flags = {"isErrorOutputSql": is_for_errors, "errorOutputSql": is_for_errors}
    return {"index": 1, "type": kind, "tableAlias": alias, "sql": sql} | flags
