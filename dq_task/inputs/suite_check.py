"""Reads one check of a suite."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from pydantic import BaseModel

from dq_application.errors import nearest
from dq_application.job.database import Database
from dq_application.sql.parsing import SPARK
from dq_task.check import Check, Series, Table
from dq_task.fail_when import Comparison
from dq_task.inputs.audience import read_audience
from dq_task.inputs.check_entry import CHECK_KEYS, TABLE_KEYS, CheckEntry
from dq_task.inputs.documents import json_value
from dq_task.inputs.judgement import Judgement, JudgementError
from dq_task.inputs.problems import Problems
from dq_task.inputs.series_codes import suite_code
from dq_task.inputs.suite_fields import Datasource, Groups, Labels, Rows
from dq_task.placeholders import Placeholders
from dq_task.rules.disclosure import discloses
from dq_task.rules.fields import Scope
from dq_task.rules.measures import ColumnList, Survey, counts_bad_rows
from dq_task.rules.registry import find_rule
from dq_task.rules.rule import Rule
from dq_task.rules.suite.comparisons import Compare, ComparingRule, Fluctuation

if TYPE_CHECKING:
    from dq_task.configuration.config import Config


def read_check(entry: CheckEntry, placeholders: Placeholders, config: Config, problems: Problems) -> Check | None:
    """None, like each step below, where it has noted a problem."""
    return _Reader(entry, placeholders, config, problems).check()


@dataclass(frozen=True)
class _Reader:
    entry: CheckEntry
    placeholders: Placeholders
    config: Config
    problems: Problems

    def check(self) -> Check | None:
        entry = self.entry
        labels, judgement = self._read(Labels), self._read(Judgement)
        audience = read_audience(entry.values, entry.at, self.placeholders, self.config, self.problems, entry.inherited)
        kind = self._find("rule", labels.rule) if labels else None
        comparer = self._read(kind) if kind and issubclass(kind, ComparingRule) else None
        measuring = None if _compares(kind) else kind
        if comparer:
            measuring = self._find("of", comparer.of)
        if not (labels and kind and measuring):
            self._table()
            return None
        self.problems.refuse_unknown_keys(entry.own, [*kind.own_keys(), *measuring.own_keys(), *CHECK_KEYS], entry.at)
        if comparer and (_compares(measuring) or (isinstance(comparer, Compare) and measuring.has_target)):
            self._refuse("of", f"{kind.name} cannot compare what {measuring.name} measures")
            return None
        wants_rows = bool(judgement and judgement.expected is Comparison.TARGET_ROWS)
        if not (kind.has_target or measuring.has_target or wants_rows) and entry.values.get("target") is not None:
            self._refuse("target", f"{kind.name} uses it only with expected: target_rows")
        measured = self._measured(measuring, wants_rows)
        if not measured or not judgement:
            return None
        check, rule = measured
        counterpart = self._counterpart(comparer, check, measuring) if comparer else None
        if comparer and not counterpart:
            return None

        series = self._series(kind, measuring, judgement.as_share)
        check = replace(
            check,
            name=labels.name or self._default_name(comparer, rule, check),
            comparison=comparer.comparison if comparer else Comparison.FIXED,
            counterpart=counterpart,
            earlier_time=comparer.earlier(self.placeholders.time) if isinstance(comparer, Fluctuation) else None,
            target=counterpart.table if counterpart and isinstance(comparer, Compare) else check.target,
            hides_value=check.hides_value or bool(counterpart and counterpart.hides_value),
            audience=audience,
            identity=series.unique_code,
            series=series,
            rule_name=kind.name,
            rule_type=kind.rule_type,
            definition=json_value(entry.values),
            error_columns=self._error_columns(labels, check),
            tags=tuple(dict.fromkeys(labels.tags)),
            dimension=kind.dimension,
        )
        try:
            return judgement.applied_to(check, (comparer or rule).fails_when(check.measure), entry.values)
        except JudgementError as error:
            self._refuse(error.key, str(error))
            return None

    def _measured(self, kind: type[Rule], wants_rows: bool = False) -> tuple[Check, Rule] | None:
        """A check that says only what is measured."""
        (table, grammar), groups = self._table(), self._read(Groups)
        sensitive = self.config.sensitive_columns(table) if table else frozenset()
        placeholders = self.placeholders.including({"src_table": table.name if table else "table"})
        group_by = tuple(groups.group_by if groups else ())
        scope = Scope(placeholders, grammar, ("src_table",), sensitive, group_by)
        rule = self.problems.validate(kind, self.entry.values, self.entry.at, scope, self.entry.inherited)
        needs_target = kind.has_target or wants_rows
        other = self._target([*TABLE_KEYS, *kind.target_keys()], ("datasource",)) if needs_target else None
        target = other._table()[0] if other else None
        if not (table and groups and rule) or (needs_target and not target):
            return None
        measure = rule.measure()
        if group_by and isinstance(measure, ColumnList):
            self._refuse("group_by", f"{kind.name} is about the whole table, which has no groups")
            return None
        if group_by and wants_rows:
            self._refuse("expected", "to compare each group with the target's, use the rule compare")
            return None
        if secret := next((name for name in group_by if name.lower() in sensitive), None):
            self._refuse("group_by", f"{secret} is sensitive, and groups are recorded under their values")
            return None
        check = Check(
            name=kind.name,
            table=table,
            measure=measure,
            wording=rule.wording(),
            rule_name=kind.name,
            rule_type=kind.rule_type,
            target=target,
            notes=rule.notes(),
            grouping=groups.grouping(),
            hides_value=discloses(measure, sensitive, grammar),
        )
        return check, rule

    def _counterpart(self, comparer: ComparingRule, check: Check, kind: type[Rule]) -> Check | None:
        if isinstance(check.measure, Survey | ColumnList):
            self._refuse("of", f"{comparer.name} cannot compare what {kind.name} measures")
            return None
        if isinstance(comparer, Fluctuation):
            other: _Reader | None = replace(self, placeholders=self.placeholders.shifted(comparer.earlier))
        else:
            shared = (*kind.own_keys(), "group_by")
            other = self._target([*TABLE_KEYS, *shared], ("datasource", "sensitive", *shared))
        counterpart, _ = (other and other._measured(kind)) or (None, None)
        if counterpart is None:
            return None
        is_the_same = counterpart.table == check.table and counterpart.measure == check.measure
        if is_the_same and isinstance(comparer, Fluctuation):
            complaint = "must pick the rows by the business time, as dt = '$[yyyyMMdd-1]' does"
            self._refuse("filter", f"{complaint}, or fluctuation would compare them with themselves")
            return None
        if len(_group_by(counterpart)) != len(_group_by(check)):
            self._refuse("target", "its group_by must name as many columns as the check's")
            return None
        return counterpart

    def _table(self) -> tuple[Table | None, str]:
        """The table, and the grammar of the SQL that is written for it."""
        source, names = self._read(Datasource), self.config.datasource_names
        if source and source.datasource not in names:
            hint = nearest(source.datasource, names) or " It lists none."
            self._refuse("datasource", f"{source.datasource} is not a datasource in dq.yaml.{hint}")
            source = None
        place = self.config.datasource(source.datasource) if source else None
        grammar = place.kind if isinstance(place, Database) else SPARK
        rows = self._read(Rows, grammar)
        if source is None or rows is None:
            return None, grammar
        return Table(source.datasource, rows.table, "", rows.filter, grammar != SPARK, tuple(rows.sensitive)), grammar

    def _target(self, known: list[str], shared: tuple[str, ...]) -> _Reader | None:
        """A reader of `target`, which has the check's `shared` keys unless it gives its own."""
        own, at = self.entry.values.get("target"), self.entry.place_of("target")
        if not isinstance(own, dict):
            fault = "is missing" if own is None else "must be a mapping"
            self._refuse("target", f"{fault}; write it as {{datasource: dw, table: orders}}")
            return None
        self.problems.refuse_unknown_keys(own, known, at)
        defaults = {key: value for key, value in self.entry.values.items() if key in shared}
        return replace(self, entry=replace(self.entry, values=defaults).within(own, at))

    def _error_columns(self, labels: Labels, check: Check) -> tuple[str, ...]:
        if self.entry.own.get("error_columns") and (check.grouping or not counts_bad_rows(check.measure)):
            self._refuse("error_columns", "would be ignored, since this check's error rows are not rows of the table")
        return tuple(labels.error_columns)

    def _series(self, kind: type[Rule], measuring: type[Rule], as_share: bool) -> Series:
        values = self.entry.values
        keys = ("datasource", "table", "filter", "rule", "series", "group_by")
        identity = {key: values.get(key) for key in keys} | kind.identity(values) | measuring.identity(values)
        identity["as_share"] = as_share or None
        if kind.has_target or measuring.has_target:
            identity["target"] = {"datasource": values["datasource"], **values["target"], "sensitive": None}
        return Series(suite_code(identity, self.placeholders), statistics_name=kind.name)

    def _default_name(self, comparer: Rule | None, rule: Rule, check: Check) -> str:
        own_table = check.table.name if self.entry.inherited.get("table") != () else ""
        subject = ".".join(filter(None, [own_table, rule.subject()]))
        name = f"{rule.name}({subject})" if subject else rule.name
        name = f"{comparer.name}({', '.join(filter(None, [name, comparer.subject()]))})" if comparer else name
        return f"{name} by {', '.join(_group_by(check))}" if check.grouping else name

    def _find(self, key: str, name: str) -> type[Rule] | None:
        try:
            return find_rule(name, self.config)
        except ValueError as error:
            self._refuse(key, str(error))
            return None

    def _read[Model: BaseModel](self, model: type[Model], grammar: str = SPARK) -> Model | None:
        entry = self.entry
        return self.problems.validate(model, entry.values, entry.at, Scope(self.placeholders, grammar), entry.inherited)

    def _refuse(self, key: str, complaint: str) -> None:
        self.problems.add(self.entry.place_of(key), complaint)


def _compares(kind: type[Rule] | None) -> bool:
    return kind is not None and issubclass(kind, ComparingRule)


def _group_by(check: Check) -> tuple[str, ...]:
    return check.grouping.columns if check.grouping else ()
