"""The fields of each rule's form, as DolphinScheduler describes them to its page."""

from collections.abc import Mapping

from dq_task.inputs.form_fields import Judgement, Source, Target
from dq_task.rules.form_rules import FormRule, MultiTableAccuracy
from dq_task.rules.rule import VALUE_COMPARISON
from dq_task.server.dolphinscheduler.calls import Json, option
from dq_task.server.dolphinscheduler.connections import TYPE_CODES
from dq_task.server.dolphinscheduler.rule_sql import statements_of

COMPARISON_NAMES = dict(
    enumerate(
        (
            *("FixValue", "DailyAvg", "WeeklyAvg", "MonthlyAvg", "Last7DayAvg", "Last30DayAvg"),
            *("SrcTableTotalRows", "TargetTableTotalRows"),
        ),
        start=1,
    )
)

_SIGNS = ("=", "<", "<=", ">", ">=")
_FORMULAS = ("Expected - Actual", "Actual - Expected", "Actual / Expected", "(Expected - Actual) / Expected")


def _coded(*labels: str) -> list[Json]:
    return [option(label, str(code)) for code, label in enumerate(labels)]


_OPTIONS: Mapping[str, list[Json]] = {
    "connector_type": [option(name, code) for name, code in TYPE_CODES.items()],
    "check_type": _coded(*_FORMULAS),
    "operator": _coded(*_SIGNS, "!="),
    "failure_strategy": _coded("Alert", "Block"),
    "logic_operator": [option(sign, sign) for sign in (*_SIGNS, "<>")],
    "comparison_type": [option(name, code) for code, name in COMPARISON_NAMES.items()],
    # The page asks for these once the field before them is chosen.
    **{name: [] for name in ("datasource_id", "database", "table", "field")},
}
_DEFAULTS = {"check_type": "0", "operator": "0", "failure_strategy": "0", "logic_operator": "="}
_WITH_FOLLOWERS = ("connector_type", "datasource_id", "database", "table", "comparison_type")
_OPTIONAL = ("database", "filter", "comparison_name")


def form_of(rule: type[FormRule]) -> list[Json]:
    form = list(map(_form_field, _fields_of(rule)))
    if rule is not MultiTableAccuracy:  # only it has a target table to count
        for field in (field for field in form if field["field"] == "comparison_type"):
            field["options"] = field["options"][:-1]
    return form


def definition_of(rule: type[FormRule]) -> Json:
    entries = [_form_field(name) | {"isShow": True} for name in _fields_of(rule)]
    if rule.statistic:
        fixed = f'{{"statistics_name":"{rule.statistic}"}}'
        entries.append(_form_field("statistics_name") | {"isShow": False, "valuesMap": fixed})
    return {"ruleInputEntryList": entries, "executeSqlList": statements_of(rule)}


def _fields_of(rule: type[FormRule]) -> list[str]:
    tables = ["src_connector_type", *Source.model_fields]
    tables += ["target_connector_type", *Target.model_fields] if rule.has_target else []
    judgement = [name for name in Judgement.model_fields if name != "data_time"]
    if rule.rule_type == VALUE_COMPARISON:
        return [*(name for name in tables if not name.endswith("_filter")), *rule.own_keys(), *judgement]
    return [*tables, *rule.own_keys(), *judgement, "comparison_type", "comparison_name"]


def _form_field(name: str) -> Json:
    kind, title = name.removeprefix("src_").removeprefix("target_"), f"$t({name})"
    field: Json = {
        "field": name,
        "name": title,
        "title": title,
        "type": "select" if kind in _OPTIONS else "input",
        "value": _DEFAULTS.get(name),
        "props": {"type": "textarea"} if name.endswith("_sql") else {},
        "options": _OPTIONS.get(kind),
        "validate": [{"required": kind not in _OPTIONAL, "type": "string", "trigger": "blur"}],
        "emit": ["change"] if kind in _WITH_FOLLOWERS else None,
    }
    if name != "mapping_columns":
        return field
    pair = [
        _form_field(each) | {"type": "input", "options": None} for each in ("src_field", "operator", "target_field")
    ]
    return field | {"type": "group", "props": {"rules": [each | {"value": None} for each in pair]}}
