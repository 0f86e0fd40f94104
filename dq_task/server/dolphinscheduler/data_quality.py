"""The rules, their forms, and the results."""

import json
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from pydantic.alias_generators import to_camel

from dq_task.rules.form_rules import FORM_RULES, FormRule
from dq_task.server.catalogue.datasources import visible_datasources
from dq_task.server.dolphinscheduler.calls import Call, Calls, Json, in_both_spellings, option, page
from dq_task.server.dolphinscheduler.connections import TYPE_CODES, has_type
from dq_task.server.dolphinscheduler.rule_forms import COMPARISON_NAMES, definition_of, form_of
from dq_task.server.workflows.codes import CodedError, Status
from dq_task.server.workflows.fields import TIME_FORMAT
from dq_task.server.workflows.outcomes import ResultSearch, list_results

_RULES_MADE = datetime(2020, 1, 12)
"""As DolphinScheduler dates its built-in rules."""

router = Calls()


@router.call("GET", "/data-quality/ruleList", 1200014)
def list_rules(call: Call) -> list[Json]:
    return list(map(_rule, FORM_RULES.values()))


@router.call("GET", "/data-quality/rule/page", 1200013)
def search_rules(call: Call) -> Json:
    search = call.read(ResultSearch)
    is_in_period = (search.start_date or datetime.min) < _RULES_MADE <= (search.end_date or datetime.max)
    named = (rule for rule in FORM_RULES.values() if is_in_period and search.finds(_title(rule)))
    return page(search.of([rule for rule in named if search.rule_type in (None, rule.rule_type)]), _rule)


@router.call("GET", "/data-quality/getRuleFormCreateJson", 1200012)
def read_form(call: Call) -> str:
    if (id := call.number("ruleId")) not in FORM_RULES:
        raise CodedError(Status.NO_RULE, f"there is no rule {id}", f"规则 {id} 不存在")
    return json.dumps(form_of(FORM_RULES[id]))


@router.call("GET", "/data-quality/getDatasourceOptionsById", 1200017)
def list_datasource_options(call: Call) -> list[Json]:
    """Despite its name, the parameter is a type's code."""
    name = {code: name for name, code in TYPE_CODES.items()}.get(call.number("datasourceId"))
    visible = visible_datasources(call.site, call.who)
    return [option(each.name, each.id) for each in visible if name and has_type(each, name)]


@router.call("GET", "/data-quality/result/page", 1200016)
def search_results(call: Call) -> Json:
    return page(list_results(call.site, call.who, call.read(ResultSearch)), _result)


def _title(rule: type[FormRule]) -> str:
    return f"$t({rule.name})"


def _rule(rule: type[FormRule]) -> Json:
    values = {"id": rule.id, "name": _title(rule), "type": rule.rule_type, "ruleJson": json.dumps(definition_of(rule))}
    made = _RULES_MADE.strftime(TIME_FORMAT)
    return values | {"userId": 1, "userName": "admin", "createTime": made, "updateTime": made}


def _result(row: Mapping[str, Any]) -> Json:
    times = {key: row[key].strftime(TIME_FORMAT) for key in ("create_time", "update_time")}
    values = {**row, **times, "comparison_type_name": COMPARISON_NAMES.get(row["comparison_type"])}
    return in_both_spellings({to_camel(key): value for key, value in values.items()})
