"""Reads one item of a job's `metricParameterList`."""

import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from dq_application.errors import nearest
from dq_task.check import Audience, Check, Series, Table
from dq_task.fail_when import Comparison, FailWhen, Formula
from dq_task.inputs.datavines.bad_rows import with_bad_rows
from dq_task.inputs.datavines.connectors import Connector
from dq_task.inputs.datavines.judgement import FixedValue, Judgement, Passing
from dq_task.inputs.datavines.own_table import with_table_marked
from dq_task.inputs.datavines.sections import Section, unpacked
from dq_task.inputs.documents import json_value
from dq_task.inputs.series_codes import suite_code
from dq_task.inputs.suite_fields import Part
from dq_task.placeholders import Placeholders
from dq_task.rules.datavines_metrics import METRICS, Accuracy, ColumnPair, ExpectedSide, OwnSql, ValueComparison
from dq_task.rules.datavines_values import MYSQL_FAMILY
from dq_task.rules.disclosure import NO_HISTORY, discloses
from dq_task.rules.fields import Filter, Name, Scope, Text, plain_text
from dq_task.rules.measures import Query
from dq_task.rules.registry import find_rule, rule_names
from dq_task.rules.rule import Rule
from dq_task.rules.suite.comparisons import ComparingRule
from dq_task.rules.suite.histogram import Histogram
from dq_task.rules.suite.values import Spread
from dq_task.rules.user_sql import SOURCE_MARK

if TYPE_CHECKING:
    from dq_task.configuration.config import Config

TIMES = {"data_time": "'$[yyyy-MM-dd HH:mm:ss]'", "data_date": "'$[yyyy-MM-dd]'"}
"""Datavines' own placeholders, which bring their quotes."""

_DAY = re.compile(r"20\d\d[-_/]?[01]\d[-_/]?[0-3]\d")
_LISTED = re.compile(r'(?:`[^`]*`|"[^"]*"|\$\[[^]]*\]|[^,])+')
_SAMPLE_NOTE = "This is the sample's, divided by n - 1, on every database. On MySQL, Datavines gave the population's."
_UNFILTERED_NOTE = "Its query does not name its table, so the filter has no effect on it."


class _Source(Part):
    table: Name
    database: Text = ""
    schema_: Text = ""
    filter: Filter = ""


class _Target(Part):
    table2: Name
    database2: Text = ""
    schema2: Text = ""
    filter2: Filter = ""


@dataclass(frozen=True)
class _Side:
    """One of a metric's two tables. The keys of the second end in 2."""

    connector: Connector
    table: Table
    suffix: str
    timeless: list[str]
    """The table's database, schema and name, as they read on every day."""


@dataclass(frozen=True)
class MetricReader:
    """Each step gives None, or no checks, where it has noted a problem."""

    item: Section
    given: Section
    """Its `metricParameter`."""
    connectors: tuple[Connector, Connector]
    placeholders: Placeholders
    audience: Audience
    config: Config

    def checks(self) -> list[Check]:
        """One for each table of a comma list."""
        for key in ("pre_sql", "post_sql"):
            if self.given.get(key) is not None:
                self.given.refuse(key, "is refused, since a check only reads. Run it in a step of its own")
        kind, judgement = self._kind(), self.item.read(Judgement, Scope(self.placeholders))
        passing = self._passing(judgement, kind) if judgement else None
        sources = self._sides(_Source, "")
        if not (kind and judgement and passing):
            return []
        needs_target = kind.has_target or passing.comparison is Comparison.TARGET_ROWS
        targets = self._sides(_Target, "2") if needs_target else []
        if len(targets) > 1:
            self.given.refuse("table2", "must be one table")
        if needs_target and len(targets) != 1:
            return []
        checks = (self._check(kind, judgement, passing, source, next(iter(targets), None)) for source in sources)
        return list(filter(None, checks))

    @property
    def _name(self) -> str:
        return str(self.item.get("metricType") or "").strip().lower()

    def _kind(self) -> type[Rule] | None:
        if self._name in METRICS:
            return METRICS[self._name]
        names = rule_names(self.config)
        if not self._name:
            self.item.refuse("metricType", "is missing")
        elif self._name not in names:
            self.item.refuse(
                "metricType",
                f"{self._name} is neither a metric of Datavines nor a rule.{nearest(self._name, [*METRICS, *names])} "
                "To define it, give a SQL template of that name under `rules` in dq.yaml, or install a package with it",
            )
        else:
            try:
                kind = find_rule(self._name, self.config)
                if issubclass(kind, ComparingRule):
                    raise ValueError(f"{kind.name} is only for suites")
                return kind
            except ValueError as error:
                self.item.refuse("metricType", str(error))
        return None

    def _passing(self, judgement: Judgement, kind: type[Rule] | None) -> Passing | None:
        condition = FailWhen(judgement.resultFormula, judgement.operator, judgement.threshold, inverted=True)
        expected = judgement.expectedType
        if kind is ValueComparison:
            return Passing(condition, Comparison.TARGET_QUERY)
        if kind is Histogram and (condition.formula, expected) == (Formula.RATIO, Comparison.SOURCE_ROWS):
            condition = replace(condition, formula=Formula.ACTUAL)  # its value is that percentage already
        if condition.formula is Formula.ACTUAL or expected is None:
            return Passing(condition, Comparison.FIXED)
        if expected is not Comparison.FIXED:
            return Passing(condition, expected)
        found = self.item.section("expectedParameter").read(FixedValue, Scope(self.placeholders))
        return Passing(condition, expected, found.expected_value) if found else None

    def _sides(self, model: type[_Source | _Target], suffix: str) -> list[_Side]:
        connector = self.connectors[bool(suffix)]
        values = self.given.pick(model.model_fields)
        if connector.datasource.table:
            values.setdefault(f"table{suffix}", connector.datasource.table)
        placeholders = self._placeholders(connector, suffix)
        part = self.given.problems.validate(model, values, self.given.at, Scope(placeholders, connector.grammar))
        if part is None:
            return []
        _, database, schema, condition = (value for _, value in part)
        sides, written = [], placeholders.timeless(plain_text(values[f"table{suffix}"]))
        for name in filter(None, map(str.strip, _LISTED.findall(written))):
            table = connector.table(placeholders.fill(name), database, schema, condition)
            sides.append(_Side(connector, table, suffix, [table.database, schema or connector.schema, name]))
        if not sides:
            self.given.refuse(f"table{suffix}", "names no table")
        return sides

    def _placeholders(self, connector: Connector, suffix: str) -> Placeholders:
        """A metric's parameters are placeholders in each other, except where one stands for a `-p` of its own name."""
        known = {"database": connector.database, "schema": connector.schema, "table": connector.datasource.table}
        defaults = {key + suffix: value for key, value in known.items() if value}
        texts = {key: plain_text(v) for key, v in self.given.values.items() if not isinstance(v, dict | list)}
        own = {key.lower(): text for key, text in texts.items() if f"${{{key}}}" not in text}
        own |= {key: "'" + own[key].strip("'\"") + "'" for key in TIMES if key in own}
        return replace(self.placeholders, parameters={**TIMES, **defaults, **self.placeholders.parameters, **own})

    def _check(
        self, kind: type[Rule], judgement: Judgement, passing: Passing, source: _Side, target: _Side | None
    ) -> Check | None:
        measured = self._measured(kind, source, passing)
        other = self._measured(ExpectedSide, target, passing) if target and kind is ValueComparison else None
        if not measured or (kind is ValueComparison and not other):
            return None
        (check, rule), counterpart = measured, other[0] if other else None
        if check.hides_value and passing.comparison.uses_history:
            self.item.refuse("expectedType", NO_HISTORY)
        series = self._series(kind, source, target if kind.has_target else None)
        check = replace(
            check,
            identity=series.unique_code,
            series=series,
            target=counterpart.table if counterpart else target.table if target else None,
            counterpart=counterpart,
            hides_value=check.hides_value or bool(counterpart and counterpart.hides_value),
            definition=self._definition(judgement.expectedType is Comparison.FIXED),
            notes=(*check.notes, *(counterpart.notes if counterpart else ()), *self._notes(judgement, rule, source)),
        )
        if isinstance(rule, Accuracy) and target:
            measure, wording = rule.extra_rows()
            extra = replace(check, table=target.table, target=check.table, measure=measure, wording=wording)
            check = replace(check, aside=extra)
        return with_bad_rows(check, rule, passing.wish, is_default="operator" not in judgement.model_fields_set)

    def _measured(self, kind: type[Rule], side: _Side, passing: Passing) -> tuple[Check, Rule] | None:
        table, grammar, values = side.table, side.connector.grammar, self._own_values(kind)
        sensitive = self.config.sensitive_columns(table)
        placeholders = self._placeholders(side.connector, side.suffix)
        if issubclass(kind, OwnSql):  # it runs on one side, where the other's table is not
            others = ("table",) if side.suffix else ("table2",) if kind is ValueComparison else ()
            own = {key: value for key, value in placeholders.parameters.items() if key not in others}
            placeholders = replace(placeholders, parameters=own)
        marks = {"src_table": table.name, f"table{side.suffix}": "${src_table}"}
        placeholders = placeholders.including(marks | {f"filter{side.suffix}": f"({table.filter or '1 = 1'})"})
        scope = Scope(placeholders, grammar, ("src_table",), sensitive)
        rule = self.given.problems.validate(kind, values, self.given.at, scope)
        if rule is None:
            return None
        measure, notes = rule.measure(), rule.notes()
        if isinstance(rule, OwnSql) and isinstance(measure, Query) and table.filter:
            if f"${{filter{side.suffix}}}" in str(values):  # the query says where it applies
                table = replace(table, filter="")
            else:
                sql = with_table_marked(measure.sql, grammar, table.name, table.database or side.connector.database)
                measure = replace(measure, sql=sql, sees_filter=True)
                notes = notes if SOURCE_MARK in sql else (*notes, _UNFILTERED_NOTE)
        check = Check(
            name=f"{self._name}({'.'.join(filter(None, [table.name, rule.subject()]))})",
            table=table,
            measure=measure,
            wording=rule.wording(),
            fail_when=passing.condition,
            comparison=passing.comparison,
            fixed_value=f"{passing.fixed_value:f}",
            allow_empty=True,
            audience=self.audience,
            rule_name=self._name,
            rule_type=kind.rule_type,
            notes=notes,
            hides_value=discloses(measure, sensitive, grammar),
            dimension=kind.dimension,
            skips_failed_runs=True,
        )
        return check, rule

    def _own_values(self, kind: type[Rule]) -> dict[str, Any]:
        values = self.given.pick(kind.own_keys())
        if isinstance(pairs := unpacked(values.get("mappingColumns")), list):
            at = (*self.given.at, "mappingColumns")
            sections = (Section.of(pair, (*at, position), self.given.problems) for position, pair in enumerate(pairs))
            values["mappingColumns"] = [section.pick(ColumnPair.model_fields) for section in sections]
        elif self._name not in METRICS:  # a rule's list may be in a string too
            values |= {key: found for key, value in values.items() if isinstance(found := unpacked(value), list)}
        return values

    def _series(self, kind: type[Rule], source: _Side, target: _Side | None) -> Series:
        """All that is measured files it. Times take no part, nor does the day in a file's name."""
        identity = {"metricType": self._name, **kind.identity(self._own_values(kind))}
        identity |= self._own_values(ExpectedSide) if kind is ValueComparison else {}
        for side in filter(None, (source, target)):
            place = [side.connector.address, *side.timeless]
            place = [_DAY.sub("", part) for part in place] if side.connector.datasource.file else place
            identity[f"rows{side.suffix}"] = [*place, self.given.get(f"filter{side.suffix}") or ""]
        placeholders = self._placeholders(source.connector, "").including(TIMES)
        return Series(suite_code(identity, placeholders), statistics_name=self._name)

    def _definition(self, is_fixed: bool) -> dict[str, Any]:
        """Only what was read, since Datavines lets any other key stand in for one of the connector's."""
        parameters = {key: value for key, value in self.given.values.items() if key not in self.given.unread}
        keys = ("metricType", *Judgement.model_fields, *(["expectedParameter"] if is_fixed else []))
        definition: dict[str, Any] = json_value({**self.item.pick(keys), "metricParameter": parameters})
        return definition

    def _notes(self, judgement: Judgement, rule: Rule, source: _Side) -> list[str]:
        is_population = self._name in METRICS and isinstance(rule, Spread) and source.connector.grammar in MYSQL_FAMILY
        notes = [_SAMPLE_NOTE] if is_population else []
        has_expected = isinstance(rule, ValueComparison) or (
            "expectedType" in judgement.model_fields_set and judgement.expectedType is not None
        )
        if has_expected and judgement.resultFormula is Formula.ACTUAL:
            notes.append("The formula count compares the actual value with the threshold, and uses no expected value.")
        return notes
