"""The Spark SQL in a definition, checked, with Griffin's functions turned into Spark's own."""

from collections.abc import Callable
from functools import cache

from sqlglot import exp

from dq_application.sql.parsing import bare, parse_expression, parse_query
from dq_task.errors import Place
from dq_task.griffin.draft import Draft
from dq_task.griffin.parts import wrong
from dq_task.griffin.sensitivity import followed, refuse_blind_unions, unnamed_positions
from dq_task.griffin.udfs import without_udfs
from dq_task.rules.user_sql import as_value_error


def users_query(draft: Draft, sql: str, place: Place) -> str:
    return _checked(draft, sql, place, parse_query)


def users_view(draft: Draft, sql: str, place: Place) -> str:
    view = draft.define("own_query", users_query(draft, sql, place))
    if draft.sensitive:
        fields = cache(lambda: draft.fields_of(view))
        positions = unnamed_positions(parse_query(sql), draft.sensitive, lambda: len(fields()))
        draft.sensitive |= {fields()[position].name.lower() for position in positions}
    return view


def users_expression(draft: Draft, sql: str, place: Place) -> str:
    return _checked(draft, sql, place, parse_expression)


def _checked(draft: Draft, sql: str, place: Place, parse: Callable[[str], exp.Expr]) -> str:
    try:
        with as_value_error():
            draft.sensitive = followed(tree := parse(sql), draft.sensitive)
            refuse_blind_unions(tree, draft.sensitive)
            return without_udfs(bare(sql), draft.config.entries.griffin.functions)
    except ValueError as error:
        raise wrong(place, str(error)) from None
