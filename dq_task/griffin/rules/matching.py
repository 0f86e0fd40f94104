"""Conditions in which NULL is read as ''. An equality stays one that an engine can join by hashing."""

from collections.abc import Collection

from sqlglot import exp

from dq_task.rules.column_types import as_text, has_type, is_decimal, is_text
from dq_task.rules.predicates import compares_with_null_as_empty
from dq_task.rules.trees import COMPARISONS, all_of, any_of, call, case, cast, compare, literal

_OPERATORS: dict[type, str] = {kind: operator for operator, kind in reversed(COMPARISONS.items())}


def paths_in(condition: exp.Expr, table: str) -> list[exp.Expr]:
    """Its columns, or the fields and elements of them, that the condition reads."""
    paths: dict[exp.Expr, None] = {}
    for path in condition.find_all(exp.Column):
        if path.table.lower() == table.lower():
            whole: exp.Expr = path
            while isinstance(whole.parent, exp.Dot | exp.Bracket) and whole.arg_key == "this":
                whole = whole.parent
            paths[whole] = None
    return list(paths)


def with_null_as_empty(condition: exp.Expr, tables: Collection[str]) -> exp.Expr:
    """For the columns of `tables`, outside calls. Arithmetic needs nothing, since there '' would be NULL again."""
    whole = exp.Paren(this=condition.copy())
    paths = {path for table in tables for path in paths_in(whole, table)}
    pending: list[exp.Expr] = [whole]
    while pending:
        node = pending.pop()
        if isinstance(node, exp.And | exp.Or | exp.Not | exp.Paren):
            pending += node.iter_expressions()
        else:
            node.replace(_restated(node, paths))
    return whole


def columns_compared(left: exp.Expr, operator: str, right: exp.Expr) -> exp.Expr:
    """A FLOAT goes by the digits that it shows, as in Griffin: widened, its 0.1 would not be a DOUBLE's 0.1."""

    def is_widened(one: exp.Expr, other: exp.Expr) -> exp.Expr:
        return all_of(has_type(one, "float"), any_of(has_type(other, "double"), is_decimal(other)))

    left_shown, right_shown = (cast(as_text(side), "DOUBLE") for side in (left, right))
    return case(
        (
            any_of(is_widened(left, right), is_widened(right, left)),
            compares_with_null_as_empty(left_shown, operator, right_shown),
        ),
        otherwise=compares_with_null_as_empty(left, operator, right),
    )


def _restated(test: exp.Expr, paths: Collection[exp.Expr]) -> exp.Expr:
    if type(test) in _OPERATORS:
        return _compared(test.this, _OPERATORS[type(test)], test.expression, paths)
    if isinstance(test, exp.Between):
        ends = {">=": test.args["low"], "<=": test.args["high"]}
        return exp.Paren(this=all_of(*(_compared(test.this, sign, end, paths) for sign, end in ends.items())))
    if isinstance(test, exp.Like | exp.ILike | exp.RegexpLike):
        return type(test)(this=_filled(test.this, paths), expression=_filled(test.expression, paths))
    if isinstance(test, exp.In) and test.expressions and test.this.unnest() in paths:
        filled = exp.In(this=_filled(test.this, paths), expressions=[_filled(each, paths) for each in test.expressions])
        return case((is_text(test.expressions[0]), filled), otherwise=test.copy())
    return test


def _compared(left: exp.Expr, operator: str, right: exp.Expr, paths: Collection[exp.Expr]) -> exp.Expr:
    others = [side for side in (left, right) if side.unnest() not in paths]
    if not others:
        return columns_compared(left, operator, right)
    plain, filled = compare(left, operator, right), compare(_filled(left, paths), operator, _filled(right, paths))
    return case((is_text(others[0]), filled), otherwise=plain) if len(others) == 1 else plain


def _filled(value: exp.Expr, paths: Collection[exp.Expr]) -> exp.Expr:
    return call("coalesce", as_text(value), literal("")) if value.unnest() in paths else value.copy()
