"""A row is incomplete if a listed value is NULL, or with `error.confs` if it is one that they describe."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field
from sqlglot import exp

from dq_task.compiler.views import select
from dq_task.griffin.parts import Part, read_part, within, wrong
from dq_task.griffin.queries import all_named, count_where, grouped
from dq_task.griffin.rules.counting import MetricNames
from dq_task.griffin.rules.step import Step
from dq_task.rules.column_types import as_text
from dq_task.rules.trees import any_of, column, count, is_in, is_null, literal, matches

RECORDS = "__incompleteRecords"
_NULL = "hive_none"


class _Names(MetricNames):
    total: str = "total"
    incomplete: str = "incomplete"
    complete: str = "complete"


class _ErrorConf(Part):
    column_name: str
    type: Annotated[Literal["regex", "enumeration"], BeforeValidator(lambda word: str(word).lower())]
    values: list[str] = Field(min_length=1)

    def hit(self) -> exp.Expr:
        value = column(self.column_name)
        if self.type == "regex":
            return matches(as_text(value), self.values[0])
        listed = [literal(each) for each in self.values if each != _NULL]
        tests = [is_in(as_text(value), *listed)] if listed else []
        return any_of(*tests, *([is_null(value)] if _NULL in self.values else []))


def add(step: Step) -> None:
    draft, items, names = step.draft, step.items(), step.details(_Names)
    rows = step.values_of(items, step.source(), *step.by_time)
    is_bad = any_of(*_tests(step, [item.name for item in items]))
    incomplete = count_where(is_bad)
    values = all_named({names.total: count(), names.incomplete: incomplete, names.complete: count() - incomplete})
    result = draft.define("completeness", grouped(step.by_time, *values, source=rows))
    bad_rows = draft.define("incomplete_rows", select(exp.Star(), source=rows, where=is_bad))
    step.write_metrics(result)
    step.write_records(RECORDS, bad_rows)
    step.offer(RECORDS, bad_rows)
    step.offer(step.name, result)


def _tests(step: Step, listed: list[str]) -> list[exp.Expr]:
    if not step.part.error_confs:
        return [is_null(column(name)) for name in listed]
    place, tests = within(step.place, "error.confs"), []
    for number, values in enumerate(step.part.error_confs):
        conf = read_part(_ErrorConf, values, within(place, number))
        if conf.column_name.lower() in map(str.lower, listed):
            tests.append(conf.hit())
        else:
            step.warn(f"does not list {conf.column_name}, so that entry of its error.confs is not used")
    if not tests:
        raise wrong(place, "names none of the columns that the rule lists")
    return tests
