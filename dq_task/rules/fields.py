"""The kinds of value that rules take. Validating one fills its placeholders."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, PlainValidator, ValidationInfo
from sqlglot import exp

from dq_application.algebra.spellings import UNKNOWN_ORDER, respelled
from dq_application.errors import QueryError, nearest
from dq_application.sql.parsing import SPARK
from dq_task.durations import read_seconds
from dq_task.placeholders import Placeholders
from dq_task.rules.user_sql import as_value_error, expression_tree, fill_sql, query_tree

MAX_DIGITS = 37
"""Spark's decimals hold 38, and a rule may add one."""

_NUMBER = re.compile(r"[+-]?(\d+(?:\.\d*)?|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)
_TIME = re.compile(r"(\d{4}-\d\d-\d\d)([ T]\d\d:\d\d(:\d\d(\.\d{3}|\.\d{6})?)?)?", re.ASCII)
_TRUTH = {"true": True, "false": False, "yes": True, "no": False}


class Numeral(str):
    """A number that was written without quotes, with its digits as typed."""


@dataclass(frozen=True)
class Scope:
    """The context of a validation."""

    placeholders: Placeholders
    grammar: str = SPARK
    tables: tuple[str, ...] = ()
    """The placeholders that stand for the check's own tables. A parameter of such a name is otherwise plain text."""
    sensitive: frozenset[str] = frozenset()
    """The columns whose values must not be shown, in lower case."""
    group_by: tuple[str, ...] = ()


def plain_text(value: Any) -> str:
    if isinstance(value, dict | list):
        raise ValueError(f"must be one value, not a {'list' if isinstance(value, list) else 'mapping'}")
    if value is None:
        raise ValueError("is empty; if you mean the word null, put it in quotes")
    return str(value).lower() if isinstance(value, bool) else str(value)


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text.strip()))


def exact_number(text: str) -> Decimal:
    if not is_number(text):
        raise ValueError(f"must be a number, not {text or 'empty'}")
    digits = format(Decimal(text), "f")
    if sum(map(str.isdigit, digits)) > MAX_DIGITS:
        raise ValueError(f"has more than {MAX_DIGITS} digits")
    return Decimal(digits)


def choose(word: str, choices: Collection[str], what: str) -> str:
    """The choice that `word` is, in any letter case."""
    found = word if word in choices else next((choice for choice in choices if choice.lower() == word.lower()), None)
    if found is None:
        raise ValueError(f"{word} is not {what}.{nearest(word, choices)}")
    return found


def scope_of(info: ValidationInfo) -> Scope:
    assert isinstance(info.context, Scope)
    return info.context


def filled(value: Any, info: ValidationInfo) -> str:
    return scope_of(info).placeholders.fill(plain_text(value))


def read_with(read: Callable[[str], Any]) -> PlainValidator:
    """A field that `read` makes of the filled and trimmed text."""
    return PlainValidator(lambda value, info: read(filled(value, info).strip()))


def filled_sql(value: Any, info: ValidationInfo) -> str:
    scope = scope_of(info)
    return fill_sql(plain_text(value), scope.placeholders, scope.grammar, scope.tables)


def _name(text: str) -> str:
    if not text or "\0" in text:
        raise ValueError("must not hold a NUL character" if text else "is empty")
    return text


def column_name(text: str) -> str:
    quoted = re.fullmatch("`((?:[^`]|``)+)`", text)
    return _name(quoted[1].replace("``", "`") if quoted else text)


def _whole_number(text: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", text):
        raise ValueError(f"must be a whole number, not {text or 'empty'}")
    return int(text)


def read_bound(text: str) -> Decimal | date:
    if is_number(text):
        return exact_number(text)
    try:
        time = _TIME.fullmatch(respelled(text, UNKNOWN_ORDER, ""))
    except QueryError:
        raise ValueError(f"{text} could be more than one day; write it as 2024-03-14") from None
    if not time:
        raise ValueError(f"must be a number, a date (2024-03-14) or a time (2024-03-14 09:30:00), not {text}")
    return datetime.fromisoformat(time[0]) if time[2] else date.fromisoformat(time[0])


def _choice(value: Any, info: ValidationInfo) -> str | Decimal:
    return exact_number(value) if isinstance(value, Numeral) else filled(value, info)


def _regex(value: Any, info: ValidationInfo) -> str:
    from dq_application.sql.java_regex import check_pattern

    pattern = _name(filled(value, info))
    with as_value_error():
        check_pattern(pattern)
    return pattern


def _filter(value: Any, info: ValidationInfo) -> str:
    if value is None or not plain_text(value).strip():
        return ""
    sql = filled_sql(value, info)
    if not sql and "$" in value:
        raise ValueError("is empty once its placeholders are filled; to check every row, give 1 = 1")
    with as_value_error():
        if sql and isinstance(expression_tree(sql, scope_of(info).grammar), exp.Select):
            raise ValueError("must be a condition, not a query")
    return sql


def _condition(value: Any, info: ValidationInfo) -> str:
    return _name(_filter(value, info))


def _query(value: Any, info: ValidationInfo) -> str:
    sql = filled_sql(value, info)
    with as_value_error():
        query_tree(sql, scope_of(info).grammar)
    return sql


def _not_empty(values: list[Any]) -> list[Any]:
    if not values:
        raise ValueError("is an empty list")
    return values


ONE_OR_MORE = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
NOT_EMPTY = AfterValidator(_not_empty)

Text = Annotated[str, read_with(str)]
Name = Annotated[str, read_with(_name)]
Column = Annotated[str, read_with(column_name)]
Columns = Annotated[list[Column], ONE_OR_MORE, NOT_EMPTY]
WholeNumber = Annotated[int, read_with(_whole_number)]
Number = Annotated[Decimal, read_with(exact_number)]
Bound = Annotated[Decimal | date, read_with(read_bound)]
Truth = Annotated[bool, read_with(lambda text: _TRUTH[choose(text.lower(), _TRUTH, "true or false")])]
Seconds = Annotated[int, read_with(lambda text: int(read_seconds(text)))]
Choice = Annotated[str | Decimal, PlainValidator(_choice)]
Regex = Annotated[str, PlainValidator(_regex)]
Filter = Annotated[str, PlainValidator(_filter)]
Condition = Annotated[str, PlainValidator(_condition)]
Sql = Annotated[str, PlainValidator(_query)]
