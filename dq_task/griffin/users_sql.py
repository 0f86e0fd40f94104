"""The Spark SQL in a definition, checked, with Griffin's functions turned into Spark's own."""

from collections.abc import Callable

from dq_application.sql.parsing import bare, parse_expression, parse_query
from dq_task.errors import Place
from dq_task.griffin.draft import Draft
from dq_task.griffin.parts import wrong
from dq_task.griffin.udfs import without_udfs
from dq_task.rules.user_sql import as_value_error


def users_query(draft: Draft, sql: str, place: Place) -> str:
    return _checked(draft, sql, place, parse_query)


def users_expression(draft: Draft, sql: str, place: Place) -> str:
    return _checked(draft, sql, place, parse_expression)


def _checked(draft: Draft, sql: str, place: Place, parse: Callable[[str], object]) -> str:
    try:
        with as_value_error():
            parse(sql)
            return without_udfs(bare(sql), draft.config.entries.griffin.functions)
    except ValueError as error:
        raise wrong(place, str(error)) from None
