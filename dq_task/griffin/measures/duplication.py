"""Counts keys by how often they occur. A row whose key is NULL throughout counts only in the total."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator
from sqlglot import exp

from dq_task.compiler.selections import grouped
from dq_task.compiler.views import select
from dq_task.griffin.definition import TMST
from dq_task.griffin.measures.subject import Measured, Subject, column_names, listed, status
from dq_task.griffin.parts import Part
from dq_task.griffin.queries import count_where
from dq_task.rules.trees import all_of, call, column, count, is_null, literal, negate

_PLACE, _SIZE = "__place", "__size"


class _Settings(Part):
    expr: str = ""
    bad_record_definition: Annotated[
        Literal["unique", "non_unique", "duplicate", "distinct"], BeforeValidator(lambda word: str(word).lower())
    ]


def measure(subject: Subject) -> Measured:
    draft, settings = subject.draft, subject.settings(_Settings)
    key = column_names(settings.expr) or [field.name for field in subject.fields()]
    has_key = negate(all_of(*(is_null(column(name)) for name in key)))
    groups = grouped(select(count().as_(_SIZE), source=subject.rows(), where=has_key.copy()), list(map(column, key)))
    size = column(_SIZE)
    values = count().as_("keys"), count_where(size.eq(1)).as_("once"), call("SUM", size).as_("keyed_rows")
    answer = draft.ask(select(*values, source=draft.define("groups", groups)))
    whole = draft.ask(select(count().as_("total"), source=subject.rows()))

    def metrics() -> list[dict[str, Any]]:
        keys, once, keyed_rows = answer.rows[0].values()
        later_rows = (keyed_rows or 0) - keys
        return listed(**whole.rows[0], duplicate=later_rows, unique=once, non_unique=keys - once, distinct=keys)

    return Measured(metrics, lambda: _marked(subject, key, has_key, settings.bad_record_definition))


def _marked(subject: Subject, key: list[str], has_key: exp.Expr, bad_kind: str) -> exp.Expr:
    order = exp.Order(expressions=[exp.Ordered(this=column(key[0]), nulls_first=True)])
    place = exp.Window(this=call("ROW_NUMBER"), partition_by=list(map(column, key)), order=order).as_(_PLACE)
    size = exp.Window(this=count(), partition_by=list(map(column, key))).as_(_SIZE)
    ranked = subject.draft.define("ranked_rows", select(exp.Star(), place, size, source=subject.rows()))
    is_bad = {
        "unique": column(_SIZE).eq(1),
        "non_unique": all_of(column(_SIZE) > literal(1), column(_PLACE).eq(1)),
        "duplicate": column(_PLACE) > literal(1),
        "distinct": column(_PLACE).eq(1),
    }[bad_kind]
    own = [*(field.name for field in subject.fields()), TMST]
    return select(*map(column, own), status(all_of(has_key, is_bad), "bad", "good"), source=ranked)
