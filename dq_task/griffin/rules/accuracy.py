"""A source row is missed if no target row meets the condition."""

from functools import partial

from pydantic import Field
from sqlglot import exp

from dq_task.compiler.views import select, view_table
from dq_task.griffin.dsl import read_condition
from dq_task.griffin.parts import within, wrong
from dq_task.griffin.queries import all_named, table
from dq_task.griffin.rules.counting import MetricNames, sizes
from dq_task.griffin.rules.flattening import Row
from dq_task.griffin.rules.matching import paths_in, with_null_as_empty
from dq_task.griffin.rules.step import Step
from dq_task.rules.trees import all_of, call, cast, column, is_null, literal, negate

RECORDS = "__missRecords"


class AccuracyNames(MetricNames):
    total: str = "total"
    miss: str = "miss"
    matched: str = "matched"
    fraction: str = Field(default="matchedFraction", alias="matchedFraction")

    def columns(self, total: exp.Expr, miss: exp.Expr) -> list[exp.Expr]:
        matched = exp.Paren(this=total - miss)
        fraction = call("coalesce", exp.Div(this=matched, expression=total, safe=True), cast(literal(1), "DOUBLE"))
        return all_named({self.total: total, self.miss: miss, self.matched: matched.this, self.fraction: fraction})

    def row(self, total: int, miss: int) -> Row:
        fraction = (total - miss) / total if total else 1.0
        return {self.total: total, self.miss: miss, self.matched: total - miss, self.fraction: fraction}


def add(step: Step) -> None:
    draft, source, names = step.draft, step.source(), step.details(AccuracyNames)
    missed = step.define("missed_rows", _missed_rows(step, source, step.target()))
    counts = sizes(step, total=table(source), miss=view_table(missed))
    result = draft.define(
        "accuracy", select(*step.by_time, *names.columns(column("total"), column("miss")), source=counts)
    )
    step.write_metrics(result, adjust=partial(_news, step, names))
    step.write_records(RECORDS, missed)
    step.update_source(out.name if (out := step.out("dsc-update")) and out.name else source, missed)
    step.offer(RECORDS, missed)
    step.offer(step.name, result)


def _missed_rows(step: Step, source: str, target: str) -> exp.Expr:
    if source.lower() == target.lower():
        raise wrong(within(step.place, "details", "target"), f"must not be {source}, which is the rule's source")
    condition = read_condition(step.part.rule, step.names.tables, step.rule_place)
    compared = paths_in(condition, source)
    has_a_value = negate(all_of(*map(is_null, compared))) if compared else None
    rows = select(exp.Star(), source=table(source), where=has_a_value)
    match = with_null_as_empty(condition, (source, target))
    rows.append("joins", exp.Join(this=table(target), side="LEFT", kind="ANTI", on=match))
    return rows


def _news(step: Step, names: AccuracyNames, tmst: int, rows: list[Row]) -> list[Row]:
    total, miss = rows[0][names.total], rows[0][names.miss]
    if step.draft.window:
        revised = step.draft.window.revised(step.name, tmst, total, miss)
        return [names.row(*revised)] if revised else []
    if not total:
        step.warn(f"found no source rows, so its {names.fraction} of 1.0 says nothing")
    return rows
