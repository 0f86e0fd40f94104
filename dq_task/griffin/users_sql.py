"""The Spark SQL in a definition, checked, with Griffin's functions turned into Spark's own."""

from dq_application.sql.parsing import bare, parse_expression, parse_query
from dq_task.errors import Place
from dq_task.griffin.draft import Draft
from dq_task.griffin.parts import wrong
from dq_task.rules.user_sql import as_value_error


def users_query(draft: Draft, sql: str, place: Place) -> str:
    try:
        with as_value_error():
            parse_query(sql)
            return bare(sql)
    except ValueError as error:
        raise wrong(place, str(error)) from None


def users_expression(draft: Draft, sql: str, place: Place) -> str:
    try:
        with as_value_error():
            parse_expression(sql)
            return bare(sql)
    except ValueError as error:
        raise wrong(place, str(error)) from None
