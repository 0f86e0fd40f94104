"""Pieces of query that rules, measures and connectors share."""

from collections.abc import Mapping, Sequence

from sqlglot import exp

from dq_task.compiler import selections
from dq_task.compiler.views import select
from dq_task.rules.trees import case, count, literal


def table(name: str, alias: str = "") -> exp.Table:
    return exp.table_(exp.to_identifier(name, quoted=True), alias=alias or None)


def named(value: exp.Expr, name: str) -> exp.Expr:
    return exp.Alias(this=value.copy(), alias=exp.to_identifier(name, quoted=True))


def all_named(values: Mapping[str, exp.Expr]) -> list[exp.Expr]:
    return [named(value, name) for name, value in values.items()]


def grouped(keys: Sequence[exp.Expr], *values: exp.Expr, source: str | exp.Expr) -> exp.Select:
    return selections.grouped(select(*(key.copy() for key in keys), *values, source=source), keys)


def count_where(condition: exp.Expr) -> exp.Expr:
    return count(case((condition.copy(), literal(1)), otherwise=exp.Null()))
