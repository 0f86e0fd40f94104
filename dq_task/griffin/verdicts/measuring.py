"""Picks a check's number, and the records behind it, out of what a run found."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from dq_task.griffin.definition import Definition
from dq_task.griffin.documents import Document
from dq_task.griffin.findings import Findings, NullText, RecordSet
from dq_task.griffin.verdicts.thresholds import Threshold
from dq_task.griffin.verdicts.values import NoSuchMetricError, first_key, value_at, values_of
from dq_task.verdict.measurement import Measurement
from dq_task.verdict.numbers import NotANumberError, read_number


@dataclass(frozen=True)
class Moment:
    """The metrics of one time."""

    definition: Definition
    tmst: int
    documents: list[Document]
    findings: Findings

    def has(self, threshold: Threshold) -> bool:
        return first_key(self._values(threshold), threshold.metric) is not None

    def renews(self, threshold: Threshold) -> bool:
        """A stream's revision also repeats metrics that were judged before."""
        return bool(self._rule(threshold)[1]) if self.definition.is_streaming else self.has(threshold)

    def measurement(self, threshold: Threshold) -> Measurement:
        values, metric = self._values(threshold), threshold.metric
        try:
            found = value_at(values, metric)
            actual = None if isinstance(found, NullText) else read_number(found)
        except NoSuchMetricError as error:
            hint = error if values else " There are none: see `out`, and whether the query gave a row."
            return Measurement(error=f"the run gave no metric {metric}.{hint}".removesuffix("."))
        except NotANumberError as error:
            return Measurement(error=f"the metric {metric} is not a number: it is {error}")
        fixed = threshold.check.fixed_value
        return Measurement(actual, Decimal(fixed) if fixed else None, self._rows_checked(threshold))

    def records(self, threshold: Threshold) -> RecordSet | None:
        owner = f"the measure {threshold.measure}" if threshold.measure else f"the rule {self._rule(threshold)[0]}"
        return next((records for records in self.findings.records if records.owner == owner), None)

    def _values(self, threshold: Threshold) -> dict[str, Any]:
        """A document may have left its NULLs out."""
        own = (each for each in self.documents if each.get("measure_name", "") == threshold.measure)
        values = values_of(next(own, {}))
        return values if threshold.measure else values | self._rule(threshold)[1]

    def _rule(self, threshold: Threshold) -> tuple[str, dict[str, Any]]:
        """The name and the values of the one that gave the metric."""
        given = {
            key: (metrics.owner, metrics.values)
            for metrics in self.findings.metrics
            if metrics.tmst == self.tmst and isinstance(metrics.values, dict)
            for key in metrics.values
        }
        return given.get(first_key(given, threshold.metric) or "", ("", {}))

    def _rows_checked(self, threshold: Threshold) -> int | None:
        """The `total` beside the metric. In a query of the user's own, that word may mean anything."""
        name, values = self._rule(threshold)
        totals = ["total"] if threshold.measure else []
        for number, rule in enumerate(self.definition.evaluate_rule.rules, 1):
            is_counting = rule.dsl_type.replace("-", "") == "griffindsl" and rule.dq_type != "profiling"
            if is_counting and name == (rule.out_dataframe_name or f"step{number}"):
                totals = [str(rule.details.get("total", "total"))]
        values = self._values(threshold) if threshold.measure else values
        for total in totals:
            try:
                beside = threshold.metric[: threshold.metric.rfind(".") + 1]
                return int(read_number(value_at(values, beside + total)) or 0)
            except NoSuchMetricError, NotANumberError:
                pass
        return None
