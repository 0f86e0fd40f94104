"""Binds UNION, INTERSECT and EXCEPT."""

from __future__ import annotations

from collections.abc import Sequence

from sqlglot import exp

from dq_application.algebra.building import select
from dq_application.algebra.expressions import Expression
from dq_application.algebra.relations import Relation, SetOperation
from dq_application.binder.coercion import Context, common_type
from dq_application.binder.nested import is_same_nesting
from dq_application.errors import QueryError

_UNION_ALL = "UNION ALL"
_SIDES = {"this", "expression"}


def operands(node: exp.SetOperation) -> list[exp.Expr]:
    """Two, or all those of a chain of UNION ALL, which may be longer than Python's stack is deep."""
    later, first = [node.expression], node.this
    while _op(node) == _op(first) == _UNION_ALL and {key for key, value in first.args.items() if value} == _SIDES:
        later.append(first.expression)
        first = first.this
    return [first, *reversed(later)]


def combined(context: Context, node: exp.SetOperation, parts: Sequence[Relation]) -> Relation:
    op, names = _op(node), [column.name for column in parts[0].outputs]
    if any(len(part.outputs) != len(names) for part in parts):
        raise QueryError(f"the two sides of {node.key.upper()} have different numbers of columns")
    columns = [_widened(context, op, values) for values in zip(*(part.outputs for part in parts))]
    return _balanced(op, [select(part, zip(names, values)) for part, values in zip(parts, zip(*columns))])


def _op(node: exp.Expr) -> str:
    return node.key.upper() + ("" if node.args.get("distinct") else " ALL")


def _widened(context: Context, op: str, values: Sequence[Expression]) -> list[Expression]:
    """From the left, as in Spark: a 1 that has met a double is 1.0 by the time it meets text."""
    done = [values[0]]
    for value in values[1:]:
        so_far = done[0].type
        target = (
            so_far if op == _UNION_ALL and is_same_nesting(so_far, value.type) else common_type([so_far, value.type])
        )
        if target != so_far:
            done = [context.cast(earlier, target) for earlier in done]
        done.append(context.cast(value, target))
    return done


def _balanced(op: str, parts: Sequence[Relation]) -> Relation:
    halves = parts[: len(parts) // 2], parts[len(parts) // 2 :]
    left, right = (half[0] if len(half) == 1 else select(_balanced(op, half)) for half in halves)
    return SetOperation(op, left, right)
