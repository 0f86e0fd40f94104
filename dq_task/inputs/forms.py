"""Reads a DolphinScheduler DATA_QUALITY node, or just its `taskParams`."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from dq_application.job.shards import is_sharded
from dq_application.sql.parsing import SPARK
from dq_task.check import Audience, Check, CheckFile, Series, Table
from dq_task.fail_when import Comparison, FailWhen
from dq_task.form_place import form_place
from dq_task.inputs.audience import read_audience
from dq_task.inputs.documents import Document, Location, json_value, parse_json
from dq_task.inputs.form_fields import Expectation, FixedValue, Judgement, Source, Target, TaskParams
from dq_task.inputs.problems import Problems
from dq_task.inputs.releases import had_data_quality, is_before_3_2, true_means_success
from dq_task.inputs.series_codes import form_code
from dq_task.inputs.spark_parameters import read_spark_parameters
from dq_task.placeholders import Placeholders
from dq_task.rules.disclosure import NO_HISTORY, discloses
from dq_task.rules.fields import Scope
from dq_task.rules.form_rules import FORM_RULES, FormRule
from dq_task.rules.rule import ACCURACY, VALUE_COMPARISON
from dq_task.text import digest

if TYPE_CHECKING:
    from dq_task.configuration.config import Config

MIGRATED_FROM = "migrated_from"
"""Beside `taskParams`: the release whose history this form carries on. Its true formula already means failure."""

_READING_NOTE = (
    "A true formula is read as failure, as DolphinScheduler documents. This form has the keys of 3.2, which reads "
    'it as success: set forms_from in dq.yaml to "3.2.2" for that reading, or to "3.1.9" for this one.'
)
_KNOWN_KEYS = {
    *("src_connector_type", "target_connector_type"),
    *(*Source.model_fields, *Target.model_fields, *Judgement.model_fields, *Expectation.model_fields),
    *(key for rule in FORM_RULES.values() for key in rule.own_keys()),
}


def read_form(document: Document, config: Config, time: datetime, parameters: Mapping[str, str]) -> CheckFile:
    problems = Problems(document)
    values, location = _task_params(document.values, problems)
    task = problems.validate(TaskParams, values, location, Scope(Placeholders(time, parameters)))
    if task is None:
        raise problems.error()
    # An output that has no value yet is not an input.
    local = {item.prop: item.value for item in task.localParams if item.value or item.direct != "OUT"}
    placeholders = Placeholders(time, {**local, **parameters})
    migrated_from = _migrated_from(document.values, problems)
    reader = _FormReader(task, (*location, "ruleInputParameter"), placeholders, config, problems, migrated_from)
    # With placeholders of its own, since the audience has no part in the series.
    audience = read_audience(document.values, (), replace(placeholders, used=set()), config, problems)
    file = reader.read(str(document.values.get("name") or "").strip(), _recorded(json_value(values)), audience)
    if (spark := values.get("sparkParameters")) is None:
        return file
    return replace(file, spark_options=partial(read_spark_parameters, spark, placeholders, document.label))


def _migrated_from(node: dict[str, Any], problems: Problems) -> str | None:
    release = node.get(MIGRATED_FROM)
    if release is not None and not had_data_quality(str(release)):
        problems.add((MIGRATED_FROM,), "must be a release of DolphinScheduler from 3.0.0 to 3.2.2")
    return None if release is None else str(release)


def _recorded(task_params: dict[str, Any]) -> dict[str, Any]:
    """Without `sparkParameters` and `localParams`, which may hold secrets."""
    return {key: task_params[key] for key in ("ruleId", "ruleInputParameter")}


def _task_params(node: dict[str, Any], problems: Problems) -> tuple[dict[str, Any], Location]:
    if "taskParams" not in node:
        return node, ()
    values = node["taskParams"]
    if node.get("taskType") not in (None, "DATA_QUALITY"):
        problems.add(("taskType",), f"is {node['taskType']}, and only a DATA_QUALITY node holds a check")
        raise problems.error()
    try:
        values = parse_json(values) if isinstance(values, str) else values
    except ValueError:
        values = None
    if not isinstance(values, dict):
        problems.add(("taskParams",), "must be a JSON object")
        raise problems.error()
    return values, ("taskParams",)


class _FormReader:
    def __init__(
        self,
        task: TaskParams,
        location: Location,
        placeholders: Placeholders,
        config: Config,
        problems: Problems,
        migrated_from: str | None,
    ) -> None:
        self.release = migrated_from or config.forms_from
        self.inverted = not migrated_from and true_means_success(self.release or "")
        self.rule = FORM_RULES[task.ruleId]
        self.location, self.placeholders, self.config, self.problems = location, placeholders, config, problems
        self.sent = task.ruleInputParameter
        self.given = {key: value for key, value in self.sent.items() if value}
        if self.rule.rule_type == VALUE_COMPARISON:  # it has no filters, so these are left over
            self.given = {key: value for key, value in self.given.items() if not key.endswith("_filter")}
        self.sides = ("src", "target") if self.rule.has_target else ("src",)
        # A rule's inputs are placeholders in each other, except where one stands for a parameter of its own name.
        inputs = {key: value for key, value in self.given.items() if f"${{{key}}}" not in value}
        if not self.rule.has_target:
            inputs = {key: value for key, value in inputs.items() if key not in Target.model_fields}
        self.inputs = placeholders.including(inputs)

    def read(self, node_name: str, definition: dict[str, Any], audience: Audience) -> CheckFile:
        table = self._table("src", Source)
        target = self._table("target", Target) if self.rule.has_target else None
        rule = self._rule(table, target)
        # Only what was looked up so far has a part in the measured value.
        parameters = {} if self.problems else self.placeholders.used_values()
        judgement = self._validate(Judgement)
        comparison, fixed_value = self._expectation()
        if self.problems or not (table and rule and judgement):
            raise self.problems.error()

        series, measure = self._series(parameters), rule.measure()
        sensitive = {name for each in (table, target) if each for name in self.config.sensitive_columns(each)}
        hides_value = discloses(measure, sensitive, SPARK)
        if hides_value and comparison.uses_history:
            self.problems.add((*self.location, "comparison_type"), NO_HISTORY)
            raise self.problems.error()
        check = Check(
            name=node_name or f"{rule.name}({'.'.join(filter(None, [table.name, rule.subject()]))})",
            table=table,
            measure=measure,
            wording=rule.wording(),
            fail_when=FailWhen(judgement.check_type, judgement.operator, judgement.threshold, self.inverted),
            comparison=comparison,
            fixed_value=fixed_value,
            blocks=judgement.failure_strategy,
            allow_empty=True,
            audience=audience,
            identity=digest(series.unique_code, parameters, form_place(definition)),
            series=None if rule.rule_type == VALUE_COMPARISON else series,
            rule_name=f"({rule.name})",
            rule_id=rule.id,
            rule_type=rule.rule_type,
            definition=definition,
            target=target,
            hides_value=hides_value,
            dimension=rule.dimension,
            written_at=self.problems.place(self.location),
            notes=(*self._reading_notes(), *self._spelling_notes(), *rule.notes()),
        )
        time = self.placeholders.time
        data_time = judgement.data_time.replace(tzinfo=time.tzinfo) if judgement.data_time else time
        return CheckFile(check.name, (check,), data_time)

    def _validate[Model: BaseModel](self, model: type[Model], placeholders: Placeholders | None = None) -> Model | None:
        scope = Scope(placeholders or self.inputs, tables=tuple(f"{side}_table" for side in self.sides))
        return self.problems.validate(model, self.given, self.location, scope)

    def _table(self, side: str, model: type[Source | Target]) -> Table | None:
        part = self._validate(model)
        if part is None:
            return None
        reference, database, name, condition = (value for _, value in part)
        if is_sharded(database):  # no session can open in several
            name, database = f"{database}.{name}", ""
        return Table(self._datasource(reference, f"{side}_datasource_id"), name, database, condition)

    def _datasource(self, reference: str, key: str) -> str:
        name = self.config.datasource_name(int(reference)) if re.fullmatch("[0-9]{1,18}", reference) else None
        if name is None and reference not in self.config.datasource_names:
            names = ", ".join(self.config.datasource_names)
            advice = f"add `id: {reference}` to one of {names}" if names else "it lists no datasources"
            self.problems.add((*self.location, key), f"no datasource in dq.yaml has the id {reference}: {advice}")
        return name or reference

    def _rule(self, table: Table | None, target: Table | None) -> FormRule | None:
        inputs = {}
        for side, found in (("src", table), ("target", target)):
            inputs[f"{side}_filter"] = f"({found.filter if found and found.filter else '1 = 1'})"
            if side in self.sides:
                inputs[f"{side}_table"] = found.name if found else side
        return self._validate(self.rule, self.inputs.including(inputs))

    def _expectation(self) -> tuple[Comparison, str]:
        expectation = None if self.rule.rule_type == VALUE_COMPARISON else self._validate(Expectation)
        if expectation is None:
            return Comparison.TARGET_QUERY, ""
        comparison = expectation.comparison_type
        if comparison is Comparison.TARGET_ROWS and self.rule.rule_type != ACCURACY:
            self.problems.add((*self.location, "comparison_type"), f"{self.rule.name} has no target table to count")
        fixed = self._validate(FixedValue) if comparison is Comparison.FIXED else None
        return comparison, fixed.comparison_name if fixed else ""

    def _series(self, parameters: dict[str, str]) -> Series:
        has_databases = "src_database" in self.sent or (self.release and not is_before_3_2(self.release))
        suffixes = ["connector_type", "datasource_id", "table", "filter", *(["database"] if has_databases else [])]
        defaults: dict[str, str | None] = {f"{side}_{suffix}": None for side in self.sides for suffix in suffixes}
        defaults |= {
            key: None if field.is_required() else field.default for key, field in self.rule.model_fields.items()
        }
        defaults["statistics_name"] = statistic = self.rule.statistic or self.given["statistics_name"]
        return Series(form_code(self.rule.id, defaults, self.sent), statistic, parameters)

    def _reading_notes(self) -> list[str]:
        return [_READING_NOTE] if "src_database" in self.sent and not self.release else []

    def _spelling_notes(self) -> list[str]:
        """Upstream accepts any key, yet a misspelt filter should not vanish in silence."""
        from difflib import get_close_matches

        return [
            f"{key} is not a field of task forms, and is ignored. Did you mean {match}?"
            for key in sorted(self.given.keys() - _KNOWN_KEYS)
            for match in get_close_matches(key.lower(), _KNOWN_KEYS - self.given.keys(), n=1, cutoff=0.8)
        ]
