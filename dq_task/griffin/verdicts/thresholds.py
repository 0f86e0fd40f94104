"""Reads a definition's `checks`, with the keys and the meanings of a suite's."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated, Any

from dq_application.errors import nearest
from dq_task.check import Check, Table, Wording
from dq_task.configuration.config import Config
from dq_task.fail_when import Comparison
from dq_task.griffin.definition import Definition
from dq_task.inputs.audience import AUDIENCE_KEYS, read_audience
from dq_task.inputs.documents import Location, json_value, load_document
from dq_task.inputs.judgement import Judgement, JudgementError
from dq_task.inputs.problems import Problems
from dq_task.inputs.suite_fields import Part, Verbatim
from dq_task.placeholders import Placeholders
from dq_task.rules.fields import ONE_OR_MORE, Name, Scope
from dq_task.rules.measures import Query
from dq_task.text import digest

MOST_CHECKS = 500

_DIMENSIONS = {
    **{kind: kind for kind in ("accuracy", "completeness", "timeliness", "uniqueness")},
    **dict.fromkeys(("distinct", "duplicate", "duplication"), "uniqueness"),
    "schemaconformance": "validity",
}


class _Subject(Part):
    metric: Verbatim
    measure: Verbatim = ""
    name: Name | None = None
    tags: Annotated[list[Name], ONE_OR_MORE] = []


_KEYS = (*_Subject.model_fields, *(key for key in Judgement.model_fields if key != "as_share"), *AUDIENCE_KEYS)


@dataclass(frozen=True)
class Threshold:
    check: Check
    metric: str
    measure: str
    """Empty for the metrics of rules."""


def read_thresholds(definition: Definition, config: Config) -> list[Threshold]:
    """Raises InputError, with all the mistakes."""
    document = load_document({"checks": definition.checks}, definition.label)
    problems, placeholders = Problems(document), Placeholders(datetime.now(config.timezone), {})
    if len(definition.checks) > MOST_CHECKS:
        raise problems.fatal(("checks",), f"may be at most {MOST_CHECKS}")
    reader, found = _Reader(definition, config, placeholders, problems), dict[str, Threshold]()
    for number, values in enumerate(document.values["checks"]):
        threshold = reader.threshold(values, ("checks", number))
        if threshold and found.setdefault(name := threshold.check.name, threshold) is not threshold:
            problems.add(("checks", number), f"an earlier check is named {name} too; give this one a `name`")
    if problems:
        raise problems.error()
    return list(found.values())


@dataclass(frozen=True)
class _Reader:
    definition: Definition
    config: Config
    placeholders: Placeholders
    problems: Problems

    def threshold(self, values: dict[str, Any], at: Location) -> Threshold | None:
        problems, scope = self.problems, Scope(self.placeholders)
        problems.refuse_unknown_keys(values, _KEYS, at)
        subject = problems.validate(_Subject, values, at, scope)
        judgement = problems.validate(Judgement, values, at, scope)
        audience = read_audience(values, at, self.placeholders, self.config, problems)
        measure = self._measure(subject, at) if subject else None
        if subject is None or judgement is None or measure is None:
            return None
        check = replace(self._check(subject, measure), audience=audience, definition=json_value(values))
        try:
            if not subject.metric.strip():
                raise JudgementError("metric", "is empty")
            if judgement.expected in (Comparison.SOURCE_ROWS, Comparison.TARGET_ROWS):
                raise JudgementError("expected", "must be a number, or come from history, as last_7_days_avg does")
            return Threshold(judgement.applied_to(check, None, values), subject.metric, measure)
        except JudgementError as error:
            problems.add((*at, error.key), str(error))
            return None

    def _measure(self, subject: _Subject, at: Location) -> str | None:
        names = [part.name for part in self.definition.measures]
        name = subject.measure or (names[0] if len(names) == 1 else "")
        if name in (names or [""]):
            return name
        fault = f"no measure is named {name}." if name else "is missing."
        self.problems.add((*at, "measure"), fault + (nearest(name, names) or " The metrics of rules need none."))
        return None

    def _check(self, subject: _Subject, measure: str) -> Check:
        definition = self.definition
        metric = f"{measure}.{subject.metric}" if measure else subject.metric
        kinds = {part.type for part in definition.measures if part.name == measure}
        kinds = kinds or {rule.dq_type for rule in definition.evaluate_rule.rules}
        said = metric.replace("{}", "{ }")
        return Check(
            name=subject.name or metric,
            table=Table("griffin", definition.name),
            measure=Query(""),
            wording=Wording(f"{said} is {{}}", f"{said} is {{}}", f"{said} 为 {{}}"),
            rule_name="a metric",
            identity=digest(definition.name, measure, subject.metric),
            tags=tuple(dict.fromkeys(subject.tags)),
            dimension=_DIMENSIONS.get(kinds.pop(), "") if len(kinds) == 1 else "",
        )
