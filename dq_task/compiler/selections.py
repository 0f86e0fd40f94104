"""The queries on one check's tables that its statistic and its groups are both made of."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from dq_application.job.model import Diff
from dq_task.check import Check, Table
from dq_task.compiler.sources import Sources
from dq_task.compiler.views import Views, select, view_table
from dq_task.rules import measures
from dq_task.rules.measures import SOURCE, TARGET
from dq_task.rules.trees import all_of, column, literal


@dataclass(frozen=True)
class Selections:
    check: Check
    sources: Sources
    views: Views

    @property
    def target(self) -> Table:
        assert self.check.target is not None
        return self.check.target

    @property
    def group_columns(self) -> list[exp.Expr]:
        return list(map(column, self.check.grouping.columns if self.check.grouping else ()))

    def select(self, table: Table, *columns: exp.Expr, where: exp.Expr | None = None) -> exp.Select:
        """From the rows of `table` that pass its filter."""
        conditions = [self.sources.condition(table, self.check), where and exp.Paren(this=where.copy())]
        present = [condition for condition in conditions if condition is not None]
        return select(*columns, source=self.sources.rows(table), where=all_of(*present) if present else None)

    def predicate(self, measure: measures.MatchingRows | measures.BrokenCondition, table: Table) -> exp.Expr:
        if isinstance(measure, measures.MatchingRows):
            return measure.predicate
        return self.sources.breach(measure.sql, table, self.check)

    def counted_rows(self, measure: measures.CountedRows) -> exp.Select:
        """They hold the columns of `group_by`."""
        table = self.check.table
        match measure:
            case measures.MatchingRows() | measures.BrokenCondition():
                return self.select(table, exp.Star(), where=self.predicate(measure, table))
            case measures.RepeatedValues(own_keys, size, are_bad):
                keys = list(dict.fromkeys([*self.group_columns, *own_keys]))
                groups = grouped(self.select(table, *(key.copy() for key in keys)), keys)
                groups.set("having", exp.Having(this=size > literal(1) if are_bad else size.eq(literal(1))))
                return groups
            case measures.UnmatchedRows(match, counts):
                candidates = self.views.define("keyed_rows", self.select(table, exp.Star(), where=counts))
                target = view_table(self.sources.filtered_view(self.target, self.check), TARGET)
                rows = select(exp.Star(), source=view_table(candidates, SOURCE))
                rows.append("joins", exp.Join(this=target, side="LEFT", kind="ANTI", on=match.copy()))
                return rows
            case measures.DifferingRows(diff):
                return select(exp.Star(), source=self._differences(diff))

    def _differences(self, diff: Diff) -> str:
        check, tables = self.check, (self.check.table, self.target)
        groups = check.grouping.columns if check.grouping else ()
        masked = {name for table in tables for name in self.sources.sensitive_columns(table)}
        theirs = {ours.lower(): other.lower() for ours, other in diff.renamed}
        if secret := next((name for name in groups if masked & {name.lower(), theirs.get(name.lower())}), None):
            raise ValueError(f"{secret} is sensitive in the target, and groups are recorded under their values")
        diff = replace(
            diff,
            target=self.sources.filtered_view(self.target, check),
            shown=check.error_columns,
            merged=groups,
            masked=tuple(sorted(masked)),
            must_mask=tuple(name for table in tables for name in table.sensitive),
        )
        return self.views.define_diff(self.select(check.table, exp.Star()), diff)


def grouped(query: exp.Select, keys: Sequence[exp.Expr]) -> exp.Select:
    query.set("group", exp.Group(expressions=[key.copy() for key in keys]) if keys else None)
    return query


def aggregate_columns(measure: measures.Aggregate) -> dict[str, exp.Expr]:
    columns = {"actual": measure.value, "unreadable": measure.unreadable, "exact": measure.exact}
    return {name: value for name, value in columns.items() if value is not None}
