"""SQL that users write. It is checked to only read, and then passed on as typed, less its comments."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import lru_cache

from sqlglot import TokenType, exp

from dq_application.errors import InvalidJobError
from dq_application.sql.parsing import bare, parse_expression, parse_query, tokenize
from dq_task.placeholders import Placeholders

# What `${src_table}` and `${target_table}` read until the compiler knows what to put there.
SOURCE_MARK = "__src_table__"
TARGET_MARK = "__target_table__"
MARKS = {"src_table": SOURCE_MARK, "target_table": TARGET_MARK}

_NAME_PART = re.compile(r'\s*(?:`((?:[^`]|``)+)`|"((?:[^"]|"")+)"|([^.]+?))\s*(?:\.|$)')

# Callers must not change the trees. A suite's checks mostly share one filter.
query_tree = lru_cache(maxsize=64)(parse_query)
expression_tree = lru_cache(maxsize=64)(parse_expression)


@contextmanager
def as_value_error() -> Iterator[None]:
    """Validation collects ValueErrors, and notes the field of each."""
    try:
        yield
    except InvalidJobError as error:
        raise ValueError(str(error)) from None


def fill_sql(sql: str, placeholders: Placeholders, grammar: str, tables: Collection[str]) -> str:
    """Fill the placeholders and drop the comments. Those in `tables` become marks where they name a table."""

    def without_comments(text: str) -> str:
        with as_value_error():
            return bare(text, grammar)

    marks = {name: MARKS[name] for name in tables if name in placeholders.parameters}
    sql = placeholders.including(marks).fill(sql, without_comments)
    for name, mark in marks.items():
        if mark in sql:
            sql = _unmark_inside_words(sql, mark, placeholders.parameters[name], grammar)
    return sql


def split_name(name: str) -> list[exp.Identifier]:
    """The parts of `orders`, `sales.orders` or `"Sales"."Orders"`."""
    parts = []
    for in_backticks, in_quotes, plain in _NAME_PART.findall(name):
        text = in_backticks.replace("``", "`") or in_quotes.replace('""', '"') or plain
        parts.append(exp.Identifier(this=text, quoted=not plain))
    return parts or [exp.Identifier(this=name, quoted=False)]


def _unmark_inside_words(sql: str, mark: str, table: str, grammar: str) -> str:
    """In `'${src_table}'` and `${src_table}_old` the placeholder is just the table's name."""
    for token in reversed(tokenize(sql, grammar)):
        names_the_table = token.text == mark and token.token_type in (TokenType.VAR, TokenType.IDENTIFIER)
        if mark in token.text and not names_the_table:
            sql = sql[: token.start] + sql[token.start : token.end + 1].replace(mark, table) + sql[token.end + 1 :]
    return sql
