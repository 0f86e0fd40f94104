"""griffin-dsl, the language of a rule's text, read into SQLGlot trees of Spark SQL."""

from collections.abc import Callable, Collection

from sqlglot import exp

from dq_task.errors import Place
from dq_task.griffin.dsl.clauses import ClauseParser, Item
from dq_task.griffin.dsl.tokens import DslError
from dq_task.griffin.parts import wrong

__all__ = ["Item", "read_condition", "read_items", "read_query"]


def read_condition(text: str, tables: Collection[str], place: Place) -> exp.Expr:
    """A path that starts with one of `tables` is a column of it. Any other starts with a column."""
    return _read(ClauseParser.expression, text, tables, place)


def read_items(text: str, tables: Collection[str], place: Place) -> list[Item]:
    return _read(ClauseParser.items, text, tables, place)


def read_query(text: str, tables: Collection[str], place: Place) -> exp.Select:
    """It has no FROM unless the text has."""
    return _read(ClauseParser.query, text, tables, place)


def _read[T](part: Callable[[ClauseParser], T], text: str, tables: Collection[str], place: Place) -> T:
    try:
        parser = ClauseParser(text, tables)
        tree = part(parser)
        parser.expect_end()
    except DslError as error:
        raise wrong(place, str(error)) from None
    return tree
