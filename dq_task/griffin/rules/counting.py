"""Counts that several types of rule give."""

from functools import reduce

from pydantic import model_validator
from sqlglot import exp

from dq_task.compiler.views import select, view_table
from dq_task.griffin.definition import Out
from dq_task.griffin.parts import Part
from dq_task.griffin.queries import grouped, named
from dq_task.griffin.rules.step import Step
from dq_task.rules.trees import call, column, count, literal

ENTRIES = Out.model_construct(type="metric", name="", flatten="entries")


class MetricNames(Part):
    """Each field is the name of a metric, which `details` may change."""

    @model_validator(mode="after")
    def _differ(self) -> MetricNames:
        names = [name.lower() for name in self.model_dump().values()]
        if repeated := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"gives two metrics the name {repeated}")
        return self


def sizes(step: Step, **tables: exp.Expr) -> str:
    """A view with the number of rows in each table, under its keyword."""
    counts: list[exp.Expr] = [
        grouped(step.by_time, *(named(count() if key == own else literal(0), key) for key in tables), source=rows)
        for own, rows in tables.items()
    ]
    stacked = step.draft.define("counts", reduce(lambda a, b: exp.Union(this=a, expression=b, distinct=False), counts))
    sums = (named(call("SUM", column(key)), key) for key in tables)
    return step.draft.define("sizes", grouped(step.by_time, *sums, source=stacked))


def write_array(step: Step, name: str, keys: list[exp.Expr], size: str, view: str, tmst: int | None = None) -> None:
    """How many rows have each value of `keys`, in their order."""
    query = grouped(keys, named(count(), size), source=view_table(view))
    query.set("order", exp.Order(expressions=[exp.Ordered(this=key.copy(), nulls_first=True) for key in keys]))
    out = Out(type="metric", name=name, flatten="array")
    step.write_metrics(step.draft.define("array", query), out, tmst=tmst, shows_values=True)


def repeated(step: Step, view: str, dup: str, *columns: exp.Expr) -> str:
    return step.draft.define("repeats", select(*columns, source=view, where=column(dup) > literal(0)))
