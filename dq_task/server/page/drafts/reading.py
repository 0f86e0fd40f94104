"""Reads what the form wrote as a run would, and leads each mistake back to its field."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from dq_task.check import Check
from dq_task.errors import InputError, Mistake, mistakes_of
from dq_task.inputs import read_checks
from dq_task.inputs.documents import load_document
from dq_task.runner.business_time import business_time
from dq_task.server.access.guard import vet
from dq_task.server.access.principal import Principal
from dq_task.server.catalogue.configuration import current_config
from dq_task.server.page.complaints import WHOLE_FORM
from dq_task.server.page.drafts.draft import FIXED, KEY, THRESHOLDS, Draft
from dq_task.server.page.drafts.terms import FILL_IN, LABELS
from dq_task.server.page.drafts.writing import written
from dq_task.server.refusals import RefusalError
from dq_task.server.site import Site
from dq_task.text import Phrase

_NEEDS_A_LIMIT = Phrase("This rule has no limit of its own, so give one", "这条规则没有默认阈值，请填写")
_IN_CHINESE = {
    "(?:the threshold )?must be a number, not (.*)": r"应为数字，而不是 \1",
    "must be a whole number, not (.*)": r"应为整数，而不是 \1",
    "(.*) is not a number or a known expected value.*": r"应为数字，而不是 \1",
    "must be a condition, not a query": "应为条件，而不是查询语句",
    "would never apply.*": "永远不会生效，因为会先达到失败阈值；请填写更早触发的值",
    "must compare the two values.*": "请选择比较两个值的校验方式，例如偏差",
}


@dataclass(frozen=True)
class Reading:
    text: str
    check: Check | None
    complaints: dict[str, Phrase]


def checks_in(site: Site, who: Principal, text: str, parameters: Mapping[str, str]) -> tuple[Check, ...]:
    """No data is read."""
    document = load_document(text.encode(errors="replace"))
    config = vet(who, document, current_config(site))
    return read_checks(document, config, business_time(None, config.timezone), parameters).checks


def read_draft(site: Site, who: Principal, draft: Draft, parameters: Mapping[str, str]) -> Reading:
    suite, check, complaints = written(draft), None, {}
    try:
        (check,) = checks_in(site, who, suite.text, parameters)
    except RefusalError as error:
        complaints[WHOLE_FORM] = error.words
    except InputError as error:
        complaints = {_field_of(mistake, draft): _worded(mistake) for mistake in mistakes_of(error)}
    complaints |= suite.complaints
    return Reading(suite.text, None if complaints else check, complaints)


def _field_of(mistake: Mistake, draft: Draft) -> str:
    key = re.sub(r"\[\d+\]", "", mistake.place.field).removeprefix("checks").removeprefix(".")
    if key == "expected":
        return "method" if not draft.needs_expected else "expected_value" if draft["expected"] == FIXED else key
    if own := [field.name for field in draft.fields if f"{key}.".startswith(f"{field.name}.")]:
        return KEY + own[0]
    field = {**THRESHOLDS, "target": "target_table", "": "rule"}.get(key) or key.replace(".", "_")
    return field if field in LABELS else WHOLE_FORM


def _worded(mistake: Mistake) -> Phrase:
    if mistake.complaint.startswith("is missing"):
        return _NEEDS_A_LIMIT if mistake.place.field.endswith("fail_when") else FILL_IN
    known = ((re.fullmatch(english, mistake.complaint), chinese) for english, chinese in _IN_CHINESE.items())
    return Phrase(mistake.complaint, next((match.expand(words) for match, words in known if match), mistake.complaint))
