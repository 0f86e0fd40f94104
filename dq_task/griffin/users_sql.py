"""The Spark SQL in a definition, checked, with Griffin's functions turned into Spark's own."""

from collections.abc import Callable

from sqlglot import exp

from dq_application.sql.parsing import SPARK, bare, parse_expression, parse_query
from dq_task.errors import Place
from dq_task.griffin.draft import Draft
from dq_task.griffin.parts import wrong
from dq_task.griffin.udfs import without_udfs
from dq_task.rules.disclosure import discloses
from dq_task.rules.measures import Aggregate
from dq_task.rules.user_sql import as_value_error


def users_query(draft: Draft, sql: str, place: Place) -> str:
    return _checked(draft, sql, place, parse_query)


def users_expression(draft: Draft, sql: str, place: Place) -> str:
    return _checked(draft, sql, place, parse_expression)


def _checked(draft: Draft, sql: str, place: Place, parse: Callable[[str], exp.Expr]) -> str:
    try:
        with as_value_error():
            _follow_sensitive(draft, parse(sql))
            return without_udfs(bare(sql), draft.config.entries.griffin.functions)
    except ValueError as error:
        raise wrong(place, str(error)) from None


def _follow_sensitive(draft: Draft, tree: exp.Expr) -> None:
    """An item that would give away a sensitive column's value is sensitive too, whatever it is named."""
    queries = tree.find_all(exp.Select) if draft.sensitive else ()
    items = [(item.alias or item.sql(SPARK), item) for query in queries for item in query.expressions]
    while found := {
        name.lower()
        for name, item in items
        if name.lower() not in draft.sensitive and discloses(Aggregate(item), draft.sensitive, SPARK)
    }:
        draft.sensitive |= found
