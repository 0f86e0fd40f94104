"""A row is accurate if some reference row equals it in each pair of columns. NULL equals nothing."""

from typing import Any

from pydantic import Field
from sqlglot import exp

from dq_task.compiler.views import select
from dq_task.griffin.measures.subject import STATUS, Measured, Subject, listed, source_named
from dq_task.griffin.parts import Part, within
from dq_task.griffin.queries import table
from dq_task.rules.measures import SOURCE, TARGET
from dq_task.rules.trees import all_of, column, count, literal


class _Pair(Part):
    source_col: str
    ref_col: str


class _Settings(Part):
    ref_source: str
    expr: list[_Pair] = Field(min_length=1)


def measure(subject: Subject) -> Measured:
    draft, settings = subject.draft, subject.settings(_Settings)
    reference = source_named(settings.ref_source, subject.sources, within(subject.place, "ref.source"))
    match = all_of(*(column(pair.source_col, SOURCE).eq(column(pair.ref_col, TARGET)) for pair in settings.expr))

    def joined(kind: str) -> str:
        rows = select(exp.Star(), source=subject.rows(SOURCE))
        rows.append("joins", exp.Join(this=table(reference, TARGET), side="LEFT", kind=kind, on=match.copy()))
        return draft.define("joined_rows", rows)

    inaccurate = joined("ANTI")
    draft.keep_sample(inaccurate)
    answers = [draft.ask(select(count().as_("size"), source=rows)) for rows in (subject.rows(), table(inaccurate))]

    def metrics() -> list[dict[str, Any]]:
        total, missed = (answer.rows[0]["size"] for answer in answers)
        return listed(total=total, accurate=total - missed, inaccurate=missed)

    def records() -> exp.Expr:
        views = {"good": joined("SEMI"), "bad": inaccurate}
        good, bad = (select(exp.Star(), literal(mark).as_(STATUS), source=view) for mark, view in views.items())
        return exp.Union(this=good, expression=bad, distinct=False)

    return Measured(metrics, records)
