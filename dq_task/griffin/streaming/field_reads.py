"""Which fields of a table some SQL reads, also through `SELECT *`. Where that takes a schema to tell, it says none."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.scope import Scope, traverse_scope

from dq_application.errors import ApplicationError
from dq_application.job.model import Transformer
from dq_task.griffin.streaming.keys import KeyPath
from dq_task.rules.user_sql import query_tree


class _Origin(NamedTuple):
    """Of rows that have all the columns of `table`."""

    table: str
    added: frozenset[str] = frozenset()


def fields_read(transformers: Iterable[Transformer], tables: Collection[str]) -> set[tuple[str, KeyPath]]:
    origins: dict[str, _Origin | None] = {table.lower(): _Origin(table) for table in tables}
    found: set[tuple[str, KeyPath]] = set()
    for transformer in transformers:
        inner: dict[Scope, _Origin | None] = {}
        result = None
        with suppress(ApplicationError, SqlglotError):  # the engine will say what is wrong with it
            for scope in traverse_scope(query_tree(transformer.sql)):
                sources = {
                    alias.lower(): inner.get(rows) if isinstance(rows, Scope) else origins.get(_full_name(rows))
                    for alias, rows in scope.sources.items()
                }
                selected = [sources[alias.lower()] for alias in scope.selected_sources]
                sole = selected[0] if len(selected) == 1 else None
                found.update(_reads(scope, sources, sole))
                inner[scope] = result = _passed_on(scope.expression, sole)
        origins[transformer.output_table.lower()] = result
    return found


def _full_name(table: exp.Table) -> str:
    return ".".join(part.name.lower() for part in table.parts)


def _passed_on(query: exp.Expr, sole: _Origin | None) -> _Origin | None:
    if not (sole and isinstance(query, exp.Select) and query.is_star):
        return None
    return sole._replace(added=sole.added | {item.alias.lower() for item in query.expressions})


def _reads(scope: Scope, sources: Mapping[str, _Origin | None], sole: _Origin | None) -> Iterator[tuple[str, KeyPath]]:
    # In a subquery, a bare name may be the outer query's.
    usual = None if scope.can_be_correlated or scope.expression.args.get("joins") else sole
    for column in scope.find_all(exp.Column):
        first, *rest = path = _path(column)
        if rest and first.lower() in sources:
            origin, path = sources[first.lower()], tuple(rest)
        else:
            origin = None if _means_an_alias(column, first, scope.expression) else usual
        if origin and "*" not in path and path[0].lower() not in origin.added:
            yield origin.table, path


def _path(column: exp.Column) -> KeyPath:
    names = [part.name for part in column.parts]
    whole: exp.Expr = column
    while isinstance(outer := whole.parent, exp.Dot | exp.Bracket) and whole.arg_key == "this":
        key = outer.expression if isinstance(outer, exp.Dot) else outer.expressions[0]
        if not (isinstance(key, exp.Identifier) or key.is_string):
            break
        names.append(key.name)
        whole = outer
    return tuple(names)


def _means_an_alias(column: exp.Column, name: str, query: exp.Expr) -> bool:
    """Neither in WHERE, nor in the item that has it."""
    place = column.find_ancestor(exp.Alias, exp.Where, exp.Select)
    items = (item for item in query.expressions if item is not place)
    return not isinstance(place, exp.Where) and any(item.alias.lower() == name.lower() for item in items)
