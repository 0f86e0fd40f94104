"""Datavines pastes a metric's parameters into SQL, so jobs hold SQL constants. Here they become values."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any

from pydantic import PlainValidator, ValidationInfo
from sqlglot import exp

from dq_application.errors import InvalidJobError
from dq_application.sql.parsing import SPARK
from dq_task.placeholders.date_formatting import format_time
from dq_task.rules.fields import Numeral, exact_number, filled, filled_sql, is_number, read_with, scope_of
from dq_task.rules.user_sql import as_value_error, expression_tree

MYSQL_FAMILY = ("mysql", "doris", "starrocks")

_UNESCAPING = (*MYSQL_FAMILY, "hive", "clickhouse")
"""Their strings lose one backslash of two."""
_TIME = re.compile(r"(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[ T](\d\d?):(\d\d)(?::(\d\d)(?:\.(\d{1,6}))?)?)?", re.ASCII)
_POSIX_CLASS = re.compile(r"\[:(alnum|alpha|blank|cntrl|digit|graph|lower|print|punct|space|upper|xdigit):\]")
_MYSQL_FIELDS = {"Y": "yyyy", "y": "yy", "m": "MM", "c": "M", "b": "MMM", "M": "MMMM", "d": "dd", "e": "d", "%": "%"}
_MYSQL_FIELDS |= {"H": "HH", "k": "H", "h": "hh", "I": "hh", "i": "mm", "s": "ss", "S": "ss", "p": "a"}
_MYSQL_FIELDS |= {"f": "SSSSSS", "T": "HH:mm:ss"}


@dataclass(frozen=True)
class Computed:
    """SQL that only the source can work out, such as `now()`."""

    sql: str

    def __str__(self) -> str:
        return self.sql


def as_moment(text: str) -> datetime | None:
    if not (found := _TIME.fullmatch(text)):
        return None
    *numbers, fraction = found.groups("0")
    year, month, day, hour, minute, second = map(int, numbers)
    return datetime(year, month, day, hour, minute, second, int(fraction.ljust(6, "0")))


def java_pattern(pattern: str) -> str:
    """Jobs for the local engine have MySQL's `%Y-%m-%d`, and jobs for Spark have Java's `yyyy-MM-dd`."""

    def translated(piece: re.Match[str]) -> str:
        if piece[1] is None:
            return "'" + piece[0].replace("'", "''") + "'"
        if piece[1] not in _MYSQL_FIELDS:
            raise ValueError(f"{piece[0]} is not supported in a format")
        return _MYSQL_FIELDS[piece[1]]

    java = re.sub(r"%(.)|[A-Za-z'\[\]#{}]+", translated, pattern) if "%" in pattern else pattern
    format_time(java, datetime(2000, 1, 1))
    return java


def _constant(node: exp.Expr, grammar: str) -> str | Decimal | None:
    if node.is_number:
        return exact_number(node.sql())
    if isinstance(node, exp.Boolean):
        return Decimal(node.this) if grammar in MYSQL_FAMILY else str(node.this).lower()
    is_text = node.is_string or isinstance(node, exp.National)
    in_double_quotes = isinstance(node, exp.Column) and not node.table and node.this.args.get("quoted")
    return node.name if is_text or in_double_quotes else None


def _choices(value: Any, info: ValidationInfo) -> tuple[str | Decimal, ...]:
    if isinstance(value, list):
        return tuple(exact_number(item) if isinstance(item, Numeral) else filled(item, info) for item in value)
    # Datavines loads a file into H2, whose strings are standard SQL's.
    grammar = "postgresql" if scope_of(info).grammar == SPARK else scope_of(info).grammar
    with suppress(InvalidJobError):
        tree = expression_tree(f"x IN ({filled(value, info)})", grammar)
        items = tree.expressions if isinstance(tree, exp.In) and isinstance(tree.this, exp.Column) else []
        constants = [_constant(item, grammar) for item in items if not isinstance(item, exp.Null)]
        if constants and None not in constants:
            return tuple(constant for constant in constants if constant is not None)
    raise ValueError("must be SQL values with commas between them, such as 'paid','new' or 1,2")


def _limit(value: Any, info: ValidationInfo) -> Decimal | datetime | str | Computed:
    text, grammar = filled(value, info).strip(), scope_of(info).grammar
    if not (is_number(text) or _TIME.fullmatch(text)):
        sql = filled_sql(value, info)
        with as_value_error():
            constant = _constant(expression_tree(sql, grammar), grammar)
        if constant is None:
            return Computed(sql)
        text = str(constant)
    return exact_number(text) if is_number(text) else as_moment(text) or text


def _regex(value: Any, info: ValidationInfo) -> str:
    from dq_application.sql.java_regex import check_pattern

    pattern = filled(value, info)
    if scope_of(info).grammar in _UNESCAPING and "\\" not in pattern.replace("\\\\", ""):
        pattern = pattern.replace("\\\\", "\\")
    if "'" not in pattern.replace("''", ""):
        pattern = pattern.replace("''", "'")
    # Java would take [[:digit:]] for a set of six characters.
    pattern = _POSIX_CLASS.sub(lambda name: rf"\p{{{name[1].title().replace('Xd', 'XD')}}}", pattern)
    with as_value_error():
        check_pattern(pattern)
    return pattern


def _format(pattern: str) -> str:
    java_pattern(pattern)
    return pattern


EnumList = Annotated[tuple[str | Decimal, ...], PlainValidator(_choices)]
Limit = Annotated[Decimal | datetime | str | Computed, PlainValidator(_limit)]
PastedRegex = Annotated[str, PlainValidator(_regex)]
TimeFormat = Annotated[str, read_with(_format)]
