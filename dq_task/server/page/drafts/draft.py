"""What the task form holds, and which fields its rule asks for."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from dq_task.fail_when import Formula
from dq_task.inputs.fail_when import FORMULAS
from dq_task.rules.suite.comparisons import Compare, Fluctuation
from dq_task.server.catalogue.rules import RuleDescription, RuleField

KEY = "key."
"""Goes before the names of a rule's own fields, which could be any."""
UNUSUAL, FIXED = "unusual", "fixed"
METHODS = FORMULAS | {UNUSUAL: Formula.UNUSUAL}
THRESHOLDS = {"fail_when": "threshold", "alert_when": "alert_threshold"}
"""The field for each of a suite's conditions. They share the method and the operator."""
DEFAULTS = {
    "rule": "not_empty",
    "key.of": "row_count",
    "method": "actual",
    "operator": ">",
    "expected": FIXED,
    "on_failure": "block",
}

_COMPARING = (Compare.name, Fluctuation.name)


@dataclass(frozen=True)
class Draft:
    typed: Mapping[str, str]
    """It may hold what is left over from another rule, which is passed over."""
    rules: Mapping[str, RuleDescription]

    def __getitem__(self, field: str) -> str:
        """Spaces count in a pattern."""
        text = self.typed.get(field, "")
        is_pattern = field.startswith(KEY) and field in self._patterns
        return (text if is_pattern else text.strip()) or DEFAULTS.get(field, "")

    @cached_property
    def _patterns(self) -> set[str]:
        own = (field for rule in self.rules.values() for field in rule.fields if field.kind == "pattern")
        return {KEY + prefix + field.name for field in own for prefix in ("", "target.")}

    @property
    def rule(self) -> RuleDescription | None:
        return self.rules.get(self["rule"])

    @property
    def compares(self) -> bool:
        """Its rule takes another's measure twice, and so has an expected value."""
        return self["rule"] in _COMPARING

    @property
    def measures(self) -> list[RuleDescription]:
        return [rule for rule in self.rules.values() if rule.name not in _COMPARING]

    @cached_property
    def _declared(self) -> list[RuleField]:
        measure = self.rules.get(self["key.of"]) if self.compares and self["key.of"] not in _COMPARING else None
        measured = measure.fields if measure else ()
        # The target may measure a column, or a query, of its own.
        again = [
            replace(field, name=f"target.{field.name}", required=False, description="")
            for field in measured
            if self["rule"] == Compare.name and field.required and field.kind != "target"
        ]
        return [*(self.rule.fields if self.rule else ()), *measured, *again]

    @property
    def fields(self) -> list[RuleField]:
        return list({field.name: field for field in self._declared if field.kind != "target"}.values())

    @property
    def formula(self) -> Formula:
        return METHODS.get(self["method"], Formula.ACTUAL)

    @property
    def needs_expected(self) -> bool:
        return self.formula.uses_expected and self.formula is not Formula.UNUSUAL and not self.compares

    @property
    def has_target(self) -> bool:
        wants_rows = self.needs_expected and self["expected"] == "target_rows"
        return wants_rows or any(field.kind == "target" for field in self._declared)
