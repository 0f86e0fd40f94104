"""One DATA_QUALITY node as a check file, and the SHELL node that runs it."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from dq_task.check import Check
from dq_task.configuration.config import Config
from dq_task.errors import InputError
from dq_task.fail_when import Operator
from dq_task.inputs import read_checks
from dq_task.inputs.documents import parse_json
from dq_task.inputs.forms import MIGRATED_FROM
from dq_task.inputs.releases import true_means_success
from dq_task.inputs.spark_parameters import are_untouched
from dq_task.launchers.cluster import is_secret
from dq_task.rules.form_rules import FORM_RULES
from dq_task.scheduler.migration.parameters import Parameters, as_input
from dq_task.scheduler.migration.workflows import DATA_QUALITY, Json, Workflow, parameter_list, task_params
from dq_task.scheduler.nodes import ServerAccess, shell_task_params

TARGET_RELEASE = "3.3"

_OPPOSITES = [
    (Operator.EQUAL, Operator.NOT_EQUAL),
    (Operator.LESS, Operator.AT_LEAST),
    (Operator.AT_MOST, Operator.GREATER),
]
_NEGATED = {str(one.value): str(other.value) for pair in _OPPOSITES for one, other in (pair, pair[::-1])}
# What is tried for a parameter whose value only a run will know.
_STAND_INS = ("0", "x", "$[yyyy-MM-dd HH:mm:ss]", "$[yyyy-MM-dd]", "$[yyyyMMdd]", "1 = 1")


@dataclass(frozen=True)
class Node:
    workflow: Workflow
    task: Json
    release: str
    parameters: Parameters
    alert_group: str | None = None
    check: Check | None = None
    """As dq reads it, unless there is a `problem`."""
    problem: str = ""

    @classmethod
    def of(cls, task: Json, workflow: Workflow, release: str, project_parameters: Mapping[str, str]) -> Node:
        return cls(workflow, task, release, Parameters.of(task, _inputs(task), workflow, project_parameters))

    @property
    def label(self) -> str:
        return f"{self.workflow.name} / {self.task['name']}"

    @property
    def inputs(self) -> dict[str, str]:
        """Those that are set, as text."""
        texts = {key: str(value).strip() for key, value in _inputs(self.task).items() if value is not None}
        return {key: text for key, text in texts.items() if text}

    @property
    def datasource_ids(self) -> list[int]:
        """The source's, then the target's. Another rule may have left a target behind."""
        rule = str(task_params(self.task).get("ruleId"))
        has_target = any(known.has_target for id, known in FORM_RULES.items() if str(id) == rule)
        given = [self.inputs.get(f"{side}_datasource_id", "") for side in ("src", "target")[: 1 + has_target]]
        return [int(text) for text in given if re.fullmatch("[0-9]{1,9}", text)]

    @property
    def holds_secret(self) -> bool:
        """In its check file, going by the names of Spark's settings and of its own parameters."""
        spark = task_params(self.task).get("sparkParameters")
        words = str(spark.get("others")).split() if isinstance(spark, dict) else []
        settings = [word.rpartition("=")[::2] for word in words]
        return any(is_secret(name, value) for name, value in (*settings, *self.parameters.used_local.items()))

    @property
    def sets_spark_options(self) -> bool:
        return not are_untouched(parse_json(json.dumps(task_params(self.task).get("sparkParameters"))))

    def check_file(self) -> Json:
        """Every input but the operator stays as saved, since the history's `unique_code` is made of them."""
        params = task_params(self.task)
        local = [as_input(name, value) for name, value in self.parameters.used_local.items()]
        converted = params | {"localParams": local}
        if true_means_success(self.release) and self.inputs:
            operator = self.inputs.get("operator", "0")
            # One that is no plain code must be refused, not run with the opposite meaning.
            negated = _NEGATED.get(operator, f"the opposite of {operator}")
            converted["ruleInputParameter"] = _inputs(self.task) | {"operator": negated}
        return {
            "name": self.task["name"],
            "taskType": DATA_QUALITY,
            MIGRATED_FROM: self.release,
            **({"alerts": self.alert_group} if self.alert_group else {}),
            "taskParams": converted if params else self.task.get("taskParams"),
        }

    def shell_task(self, dq: str, file: str, config: str | ServerAccess) -> Json:
        params = shell_task_params(dq, file, config, self.parameters.times(), TARGET_RELEASE)
        declared = {item["prop"]: item for item in parameter_list(task_params(self.task).get("localParams"))}
        declared |= {item["prop"]: item for item in self.parameters.declarations()}
        # These two repeat the old node's parameters, and the scheduler works them out anew.
        kept = {key: value for key, value in self.task.items() if key not in ("taskParamList", "taskParamMap")}
        return kept | {"taskType": "SHELL", "taskParams": params | {"localParams": list(declared.values())}}

    def read(self, config: Config) -> Node:
        """With its `check`, or with the `problem` that `dq run` would find in its file."""
        known, complaints = self.parameters.values, []
        unknown = [name for name in self.parameters.used if name not in known]
        for stand_in in _STAND_INS if unknown else _STAND_INS[:1]:
            values = known | dict.fromkeys(unknown, stand_in)
            try:
                file = read_checks(self.check_file(), config, datetime.now(config.timezone), values)
            except InputError as error:
                complaints.append(str(error))
            else:
                return replace(self, check=file.checks[0])
        lines = (
            re.sub(r"^input: (taskParams\.(ruleInputParameter\.)?)?", "", line) for line in complaints[0].split("\n")
        )
        return replace(self, problem="; ".join(lines))


def _inputs(task: Json) -> Json:
    inputs = task_params(task).get("ruleInputParameter")
    return inputs if isinstance(inputs, dict) else {}
