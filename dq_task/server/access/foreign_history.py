"""Keeps a user out of the history of data that is not granted to them.

A series' code does not tell which data it is of: placeholders may stay unfilled in it, and a task form's is the hash
of its values joined with nothing between them. So the store is asked what was read under each code.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

from sqlalchemy import Column, Connection, func, select

from dq_application.job.database import Database
from dq_task.areas import Area, areas_in
from dq_task.check import Check
from dq_task.form_place import FormPlace, form_place, recorded_form_place
from dq_task.inputs.form_fields import Expectation, FixedValue, Judgement, Source, Target
from dq_task.reach.checks import reach_of_check
from dq_task.rules.form_rules import FORM_RULES
from dq_task.runner.preparation import Attempt
from dq_task.server.access.principal import Principal
from dq_task.server.refusals import ForbiddenError, OutOfReachError
from dq_task.store.rows import in_batches
from dq_task.store.store import Store
from dq_task.store.tables import results, upstream_history
from dq_task.store.timed_store import TimedStore

type _Source = tuple[FormPlace, frozenset[Area]]

_IN_EVERY_FORM = {key for part in (Source, Judgement, Expectation, FixedValue) for key in part.model_fields}


def refuse_foreign_history(
    who: Principal, attempts: Sequence[Attempt], kept: Callable[[Database], Store] | None
) -> None:
    def first_foreign(connection: Connection) -> Check | None:
        return next((check for attempt in attempts for check in _foreign(connection, who, attempt)), None)

    if not attempts:
        return
    attempts[0].make_home()
    with TimedStore(attempts[0].config.store, kept=kept) as store:
        check = store.transact(first_foreign)
    if store.error:
        raise OutOfReachError("the store did not say whose history this is", "无法从存储中确认历史记录的归属")
    if check:
        raise ForbiddenError(
            f"{check.name} would share its history with a check of data that may not be granted to {who.name}; "
            "write out its datasource, database and table, and drop the fields that its rule does not use",
            f"{check.name} 会与另一项检查共用历史记录，而 {who.name} 可能无权访问其数据；"
            "请直接写出数据源、数据库和表名，并删除规则用不到的字段",
        )


def _foreign(connection: Connection, who: Principal, attempt: Attempt) -> Iterator[Check]:
    checks, name = attempt.file.checks, attempt.file.name
    by_key = _recorded(connection, results.c.check_key, {check.key(name) for check in checks})
    by_code = _recorded(connection, results.c.unique_code, {each.series.unique_code for each in checks if each.series})
    for check in checks:
        code = check.series.unique_code if check.series else ""
        known, own = by_code.get(code, []), form_place(check.definition)
        same = [areas for place, areas in known if place == own]
        others = [areas for areas in same if not who.may_read(*areas)]
        if others and not check.rule_id:
            # A suite's series is the same with `expected: target_rows`, and holds nothing of that target.
            others = [areas for areas in others if not reach_of_check(check, attempt.config) <= areas]
        is_of_unknown_data = (
            code and not same and (known or _may_pose(check)) and _has_unexplained_history(connection, code)
        )
        is_key_foreign = not all(who.may_read(*areas) for _, areas in by_key.get(check.key(name), ()))
        if others or is_of_unknown_data or is_key_foreign:
            yield check


def _recorded(connection: Connection, column: Column[Any], keys: Collection[str]) -> dict[str, list[_Source]]:
    found: dict[str, list[_Source]] = {}
    query = select(column, results.c.definition, results.c.areas).distinct()
    for some in in_batches(keys):
        for key, definition, areas in connection.execute(query.where(column.in_(some))):
            found.setdefault(key, []).append((recorded_form_place(definition), areas_in(areas)))
    return found


def _may_pose(check: Check) -> bool:
    """Whether it is a form whose code could be that of a form on other data."""
    if not check.rule_id:
        return False
    rule = FORM_RULES[check.rule_id]
    own = {*_IN_EVERY_FORM, *rule.own_keys(), *(Target.model_fields if rule.has_target else ())}
    for key, value in check.definition["ruleInputParameter"].items():
        text = "" if value is None else str(value)
        if key.endswith("_connector_type"):
            is_plain = len(text) <= 2
        elif key.endswith(("_datasource_id", "_database")):
            is_plain = "$" not in text and (key in own or not text)
        else:
            is_plain = key in own or not text
        if not is_plain:
            return True
    return False


def _has_unexplained_history(connection: Connection, code: str) -> bool:
    """The scheduler's own runs left no word of what they read."""
    values = connection.scalar(select(func.count()).where(upstream_history.c.unique_code == code))
    ours = connection.scalar(select(func.count(results.c.history_id)).where(results.c.unique_code == code))
    return (values or 0) > (ours or 0)
