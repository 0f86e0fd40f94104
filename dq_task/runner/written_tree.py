"""SQL as a tree that has lost nothing.

SQLGlot rebuilds the calls that it knows, and drops what it does not expect in them, be it a whole subquery.
"""

from functools import cache, lru_cache
from typing import Any

from sqlglot import exp
from sqlglot.dialects.dialect import Dialect
from sqlglot.errors import ParseError

from dq_application.errors import InvalidJobError
from dq_application.sql.parsing import SPARK, parse_expression, parse_query, sqlglot_name, tokenize


@lru_cache(maxsize=64)
def written_tree(sql: str, grammar: str, is_query: bool) -> exp.Expr:
    """Plain calls are `Anonymous` nodes. Callers must not change it. Raises InvalidJobError."""
    if grammar == SPARK:
        return (parse_query if is_query else parse_expression)(sql)
    dialect, tokens = Dialect.get_or_raise(sqlglot_name(grammar)), tokenize(sql, grammar)
    parser = _keeping_calls(grammar)(dialect=dialect)
    try:
        tree: exp.Expr = (parser.parse(tokens, sql) if is_query else parser.parse_into(exp.Condition, tokens, sql))[0]
    except ParseError, RecursionError:
        raise InvalidJobError("the SQL cannot be read as it is written") from None
    return tree


@cache
def _keeping_calls(grammar: str) -> Any:
    return type("CallKeepingParser", (Dialect.get_or_raise(sqlglot_name(grammar)).parser_class,), {"FUNCTIONS": {}})
