"""Which of the scheduler's parameters a check uses, and where each gets its value."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from dq_task.placeholders.filling import SYSTEM_DATES
from dq_task.scheduler.migration.workflows import Json, Workflow, parameter_values, task_params
from dq_task.scheduler.nodes import holds_time

_NAME = re.compile(r"\$\{([^\s${}=](?:[^\r\n${}=]*[^\s${}=])?)\}")
_ALWAYS_FILLED = {"src_table", "src_filter", "target_table", "target_filter", *SYSTEM_DATES}


@dataclass(frozen=True)
class Parameters:
    used: list[str]
    """By the check, or by the value of another that it uses."""
    local: dict[str, str]
    shared: dict[str, str]
    """The workflow's and the project's."""
    outputs: set[str]
    """Of the workflow's other nodes."""

    @classmethod
    def of(cls, task: Json, inputs: Json, workflow: Workflow, of_project: Mapping[str, str]) -> Parameters:
        params = task_params(task)
        # A local parameter may stand for the global one of its name.
        given = parameter_values(params.get("localParams"), "IN")
        local = {name: value for name, value in given.items() if name not in _names([value])}
        shared = {**of_project, **workflow.global_parameters}
        filled = _ALWAYS_FILLED | {key for key, value in inputs.items() if value and key not in _names([value])}
        spark = params.get("sparkParameters")
        used = _reached([*inputs.values(), *(spark.values() if isinstance(spark, dict) else ())], shared | local)
        others = (task_params(other).get("localParams") for other in workflow.tasks if other is not task)
        outputs = {name for items in others for name in parameter_values(items, "OUT")}
        return cls(sorted(used - filled), local, shared, outputs)

    @property
    def values(self) -> dict[str, str]:
        """As far as they are known before a run."""
        known = self.shared | self.local
        return {name: known[name] for name in self.used if name in known}

    @property
    def used_local(self) -> dict[str, str]:
        return {name: value for name, value in self.local.items() if name in self.used}

    @property
    def undefined(self) -> list[str]:
        """Only a start parameter, or a parent workflow, can give these."""
        known = {*self.values, *self.outputs}
        return [name for name in self.used if name not in known and not name.startswith("system.")]

    def times(self) -> dict[str, str]:
        """For each name, its value if that changes with the business time."""
        values = self.values

        def changes(name: str) -> bool:
            return any(holds_time(values.get(other, "")) for other in _reached([f"${{{name}}}"], values))

        return {name: values[name] if changes(name) else "" for name in self.used}

    def declarations(self) -> list[Json]:
        """From 3.3 on, an output reaches only a node that declares it. Left unset, it is an error and not empty."""
        return [
            as_input(name, self.shared.get(name, f"${{{name} from an earlier node}}"))
            for name in self.used
            if name in self.outputs and name not in self.local
        ]


def as_input(name: str, value: str) -> Json:
    return {"prop": name, "direct": "IN", "type": "VARCHAR", "value": value}


def _names(texts: Iterable[Any]) -> set[str]:
    return {name for text in texts if isinstance(text, str) for name in _NAME.findall(text)}


def _reached(texts: Iterable[Any], values: Mapping[str, str]) -> set[str]:
    names = _names(texts)
    while more := _names(values.get(name) for name in names) - names:
        names |= more
    return names
