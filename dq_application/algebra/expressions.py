"""Typed expressions. They are values: two that are written alike are equal, which is how work gets shared."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import timezone
from functools import cached_property
from typing import TYPE_CHECKING, Any, Union

from dq_application.algebra.evaluation import COMPARISONS, evaluator
from dq_application.algebra.types import BIGINT, BOOLEAN, DOUBLE, FLOAT, TEXT, Type

if TYPE_CHECKING:
    from dq_application.algebra.relations import Relation


@dataclass(frozen=True)
class Column:
    name: str
    type: Type
    side: str = ""
    """Over a join: `left` or `right`."""

    def __hash__(self) -> int:
        return hash(self.name)  # much quicker than with its type, and nearly as telling


@dataclass(frozen=True)
class Literal:
    value: Any
    type: Type


@dataclass(frozen=True)
class Call:
    """`op` is Spark's name for a function or operator, or one of the planner's own:

    encode, decode: to and from the wire type. display: as error rows show it. stored: a column untouched.
    packed, unpacked: several columns as one text, and the wire value at a place in that.
    own_function: one of the job's Python functions, whose name comes first.
    member, item, entry: of a struct, an array and a map. read: such a part as stored, and its Member's `read`.
    as_printed: the double that has a float's digits.
    respelled: a cast of a file's text, given the style in which it is written and the name of its column.
    converted_or_error: a conversion, given also its input and the complaint if that alone is not NULL.
    """

    op: str
    args: tuple[Expression, ...]
    type: Type

    @cached_property
    def operations(self) -> int:
        return 1 + sum(map(operations_in, self.args))


@dataclass(frozen=True)
class Aggregate:
    """Also the functions that only make sense over a window."""

    op: str
    args: tuple[Expression, ...]
    type: Type
    distinct: bool = False


@dataclass(frozen=True)
class Order:
    descending: bool
    nulls_first: bool


@dataclass(frozen=True)
class Window:
    """`args` are the function's arguments, then the partition keys, then one sort key for each of `orders`.

    The planner's own `copies` repeats its row as many times as its argument says, and numbers them.
    `explode` repeats it for each element of an array.
    """

    op: str
    args: tuple[Expression, ...]
    type: Type
    partition_keys: int
    orders: tuple[Order, ...]
    frame: str


@dataclass(frozen=True)
class Subquery:
    """The one column of a query that does not refer to the rows around it."""

    relation: Relation
    type: Type


Expression = Union[Column, Literal, Call, Aggregate, Window, Subquery]

TRUE = Literal(True, BOOLEAN)
FALSE = Literal(False, BOOLEAN)
COUNT_ROWS = Aggregate("count", (), BIGINT)


def walk(*expressions: Expression) -> Iterator[Expression]:
    for expression in expressions:
        yield expression
        if isinstance(expression, (Call, Aggregate, Window)):
            yield from walk(*expression.args)


def operations_in(node: Expression) -> int:
    """As written out. It is quick even where many nodes share one argument."""
    if isinstance(node, (Aggregate, Window)):
        return 1 + sum(map(operations_in, node.args))
    return node.operations if isinstance(node, Call) else 0


def columns_in(*expressions: Expression) -> list[Column]:
    return list(dict.fromkeys(node for node in walk(*expressions) if isinstance(node, Column)))


def has(kinds: type | tuple[type, ...], *expressions: Expression) -> bool:
    # A wide table makes this the planner's busiest loop.
    for node in expressions:
        if isinstance(node, kinds) or (type(node) is not Column and has(kinds, *getattr(node, "args", ()))):
            return True
    return False


def key_equality(term: Expression) -> Call | None:
    """If `term` equates something of each side of a join: the same, with the left side first."""
    if isinstance(term, Call) and term.op in ("=", "<=>"):
        for args in (term.args, term.args[::-1]):
            if [{column.side for column in columns_in(arg)} for arg in args] == [{"left"}, {"right"}]:
                return replace(term, args=args)
    return None


def rewrite(expression: Expression, rule: Callable[[Expression], Expression | None]) -> Expression:
    """Replace the outermost nodes for which `rule` has a replacement."""
    replacement = rule(expression)
    if replacement is not None:
        return replacement
    if not isinstance(expression, (Call, Aggregate, Window)):
        return expression
    args = tuple(rewrite(arg, rule) for arg in expression.args)
    return (
        call(expression.op, args, expression.type) if isinstance(expression, Call) else replace(expression, args=args)
    )


def conjuncts(*conditions: Expression) -> tuple[Expression, ...]:
    return tuple(dict.fromkeys(term for term in _flattened("and", conditions) if term != TRUE))


def all_of(conditions: Iterable[Expression]) -> Expression:
    return call("and", conditions, BOOLEAN)


def any_of(conditions: Iterable[Expression]) -> Expression:
    return call("or", conditions, BOOLEAN)


def negated(condition: Expression) -> Expression:
    return call("not", [condition], BOOLEAN)


def is_null(expression: Expression) -> Expression:
    return call("is_null", [expression], BOOLEAN)


def only_when(condition: Expression, value: Expression) -> Expression:
    return value if condition == TRUE else Call("case", (condition, value, Literal(None, value.type)), value.type)


def call(op: str, arguments: Iterable[Expression], type_: Type) -> Expression:
    """A call, or something simpler that means the same."""
    args = tuple(arguments)
    if op in ("and", "or"):
        return _connected(op, args)
    first = args[0]
    if isinstance(first, Call) and first.op == "decode":
        # Text that arrived is shown as it arrived, so a zero date or a NaN is never converted for nothing.
        if op == "is_null":
            return is_null(first.args[0])
        if op == "display" and first.args[0].type == TEXT:
            return first.args[0]
    if isinstance(first, Call) and _spark_skips(first, op, type_):
        return Call(op, first.args, type_)
    if op == "not" and isinstance(first, Call) and first.op == "not":
        return first.args[0]
    if op in COMPARISONS and any(isinstance(arg, Literal) and arg.value is None for arg in args):
        return Literal(None, BOOLEAN)
    literals = [arg for arg in args if isinstance(arg, Literal)]
    return (len(literals) == len(args) and _folded(op, literals, type_)) or Call(op, args, type_)


def _spark_skips(inner: Call, op: str, type_: Type) -> bool:
    """Its optimizer drops these inner calls, though a FLOAT would round, and the upper case of ß is SS."""
    if op == inner.op == "cast":
        return (inner.type, type_) == (FLOAT, DOUBLE) and inner.args[0].type.is_integer
    return op in ("lower", "upper") and inner.op in ("lower", "upper")


def _folded(op: str, args: list[Literal], type_: Type) -> Literal | None:
    values, types = [arg.value for arg in args], [arg.type for arg in args]
    if op == "is_null":
        return Literal(values[0] is None, BOOLEAN)
    if op == "not":
        return Literal(None if values[0] is None else not values[0], BOOLEAN)
    if op == "in" and types[0] == TEXT and None not in values:
        return Literal(values[0] in values[1:], BOOLEAN)
    if op in ("cast", "respelled") and (type_.is_time or types[0].is_time):
        return None  # depends on the job's zone
    function = evaluator(op, types, type_, timezone.utc)
    return function and Literal(None if None in values else function(*values), type_)


def _connected(op: str, args: tuple[Expression, ...]) -> Expression:
    neutral, decisive = (TRUE, FALSE) if op == "and" else (FALSE, TRUE)
    terms = tuple(dict.fromkeys(term for term in _flattened(op, args) if term != neutral))
    if decisive in terms:
        return decisive
    return Call(op, terms, BOOLEAN) if len(terms) > 1 else terms[0] if terms else neutral


def _flattened(op: str, terms: Iterable[Expression]) -> Iterator[Expression]:
    for term in terms:
        yield from term.args if isinstance(term, Call) and term.op == op else (term,)
