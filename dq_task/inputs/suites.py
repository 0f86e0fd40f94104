"""Reads a suite: many checks in one file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from itertools import count
from typing import TYPE_CHECKING

from dq_task.check import Check, CheckFile
from dq_task.inputs.documents import Document
from dq_task.inputs.problems import Problems
from dq_task.inputs.suite_check import DEFAULT_KEYS, CheckEntry, read_check
from dq_task.inputs.suite_fields import Contents, Parameters
from dq_task.placeholders import Placeholders
from dq_task.rules.fields import Scope

if TYPE_CHECKING:
    from dq_task.config import Config


FILE_KEYS = (*Contents.model_fields, *Parameters.model_fields, *DEFAULT_KEYS)


def read_suite(document: Document, config: Config, time: datetime, parameters: Mapping[str, str]) -> CheckFile:
    problems = Problems(document)
    problems.refuse_unknown_keys(document.values, FILE_KEYS, ())
    own = problems.validate(Parameters, document.values, (), Scope(Placeholders(time, parameters)))
    placeholders = Placeholders(time, {**(own.parameters if own else {}), **parameters})
    contents = problems.validate(Contents, document.values, (), Scope(placeholders))
    if contents and not contents.checks:
        problems.add(("checks",), "is an empty list, and a suite with no checks would always pass")
    if not own or not contents:
        raise problems.error()

    defaults = CheckEntry({key: value for key, value in document.values.items() if key in DEFAULT_KEYS}, ())
    checks = []
    for position, entry in enumerate(contents.checks):
        if isinstance(entry, dict):
            checks.append(read_check(defaults.within(entry, ("checks", position)), placeholders, config, problems))
        else:
            problems.add(("checks", position), "must be a mapping, such as {rule: not_null, column: id}")
    if problems:
        raise problems.error()
    return CheckFile(contents.name or document.name, _named_apart(list(filter(None, checks)), problems), time)


def _named_apart(checks: list[Check], problems: Problems) -> tuple[Check, ...]:
    """Default names that clash get a number. The user's own must differ."""
    taken: set[str] = set()
    for position, check in sorted(enumerate(checks), key=lambda pair: not pair[1].definition.get("name")):
        if check.name in taken and check.definition.get("name"):
            problems.add(("checks", position, "name"), f"an earlier check is named {check.name} too")
        elif check.name in taken:
            numbered = (f"{check.name} #{number}" for number in count(2))
            checks[position] = replace(check, name=next(name for name in numbered if name not in taken))
        taken.add(checks[position].name)
    if problems:
        raise problems.error()
    return tuple(checks)
