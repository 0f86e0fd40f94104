"""What a user who is no admin may have run."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from dq_application.job.database import Database
from dq_task.areas import Area
from dq_task.configuration.config import Config
from dq_task.inputs.documents import Document, parse_json
from dq_task.inputs.spark_parameters import are_untouched
from dq_task.reach.checks import reach_of
from dq_task.rules.form_rules import FORM_RULES
from dq_task.runner.preparation import Attempt
from dq_task.server.access.foreign_history import refuse_foreign_history
from dq_task.server.access.job_guard import vet_job
from dq_task.server.access.principal import Principal
from dq_task.server.refusals import ForbiddenError
from dq_task.store.store import Store


def vet(who: Principal, document: Document, config: Config) -> Config:
    """Before the document is read as checks. Raises ForbiddenError.

    Read and run it with the configuration that this gives, so that no complaint names another's datasource.
    """
    if who.is_admin:
        return config
    config, values = _as_seen_by(who, config), document.values
    if values.keys() & {"ruleId", "ruleInputParameter", "taskParams"}:
        task = _task_params(values)
        _refuse_spark_options(task.get("sparkParameters"))
        named = _datasources_in_form(task, config)
    elif "parameter" in map(str.lower, values):
        raise ForbiddenError(
            "only an admin may run a Datavines job, since its connectors give addresses and paths",
            "Datavines 任务的连接器包含地址和路径，只有管理员可以运行",
        )
    else:
        named = _datasources_in_suite(values)
    for name in named:
        # The same answer whether or not it exists. One with a placeholder is looked up when that is filled.
        if isinstance(name, str) and "$" not in name and name.strip() not in ("", *config.datasource_names):
            raise ForbiddenError(
                f"{who.name} has no grant for the datasource {name}", f"{who.name} 没有访问数据源 {name} 的授权"
            )
    return config


def admit(who: Principal, attempts: Sequence[Attempt], kept: Callable[[Database], Store] | None = None) -> None:
    """Once placeholders are filled, and before anything runs. Raises ForbiddenError.

    It connects only to the store, which `kept` may give if it is open already.
    """
    if who.is_admin:
        return
    for attempt in attempts:
        if attempt.file.datasources:
            who.require_admin()
        vet_job(attempt)
        who.require(*sorted(reach_of(attempt.file, attempt.config)))
    refuse_foreign_history(who, attempts, kept)


def _as_seen_by(who: Principal, config: Config) -> Config:
    """Files can be granted only whole, and compiling a check already looks at them."""
    seen = {
        name: entry
        for name, entry in config.entries.datasources.items()
        if (who.may_read(Area(name)) if entry.path else who.may_see(name))
    }
    return replace(config, entries=config.entries.model_copy(update={"datasources": seen}))


def _task_params(node: dict[str, Any]) -> dict[str, Any]:
    """What is malformed is left for the reader to refuse."""
    task = node.get("taskParams", node)
    with suppress(ValueError):
        task = parse_json(task) if isinstance(task, str) else task
    return task if isinstance(task, dict) else {}


def _refuse_spark_options(given: Any) -> None:
    if are_untouched(given):
        return
    raise ForbiddenError(
        "only an admin may set Spark options: leave sparkParameters out, or as the form fills it in",
        "只有管理员可以设置 Spark 参数：请省略 sparkParameters，或保持表单的默认值",
    )


def _datasources_in_form(task: dict[str, Any], config: Config) -> Iterator[Any]:
    """A target that is left over from another rule is not read."""
    inputs, ids = task.get("ruleInputParameter"), {str(entry.id) for entry in config.entries.datasources.values()}
    has_target = any(rule.has_target and str(id) == task.get("ruleId") for id, rule in FORM_RULES.items())
    if not isinstance(inputs, dict):
        return
    for side in ("src", "target") if has_target else ("src",):
        if str(name := inputs.get(f"{side}_datasource_id")).strip() not in ids:
            yield name


def _datasources_in_suite(part: Any) -> Iterator[Any]:
    if isinstance(part, list):
        for item in part:
            yield from _datasources_in_suite(item)
    elif isinstance(part, dict):
        yield part.get("datasource")
        yield from _datasources_in_suite([part.get(key) for key in ("tables", "checks", "target")])
