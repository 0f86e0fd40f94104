"""All that the instances of one start go by. Later edits of the workflow do not reach them."""

from enum import StrEnum
from functools import lru_cache
from typing import Literal

from pydantic import BaseModel

from dq_task.configuration.alerts import DEFAULT_GROUP
from dq_task.configuration.config import Config
from dq_task.server.values import Id
from dq_task.server.vault import Vault
from dq_task.server.workflows.codes import CodedError, Status
from dq_task.server.workflows.fields import Fields
from dq_task.server.workflows.graph import Graph, Priority, Settings

ORIGIN = "workflow:"
"""Of a run, before its instance's id."""

_BUILT_IN_GROUP_ID = 1


class State(StrEnum):
    """Of an instance or a task, as DolphinScheduler names it."""

    WAITING_ITS_TURN = "SERIAL_WAIT"
    DELAYED = "DELAY_EXECUTION"
    SUBMITTED = "SUBMITTED_SUCCESS"
    RUNNING = "RUNNING_EXECUTION"
    STOPPING = "READY_STOP"
    STOPPED = "STOP"
    KILLED = "KILL"
    FAILED = "FAILURE"
    SUCCEEDED = "SUCCESS"


class Manner(Fields):
    """What a start and a schedule both say."""

    failure_strategy: Literal["CONTINUE", "END"] = "CONTINUE"
    warning_type: Literal["NONE", "SUCCESS", "FAILURE", "ALL"] = "NONE"
    warning_group_id: Id = 0
    # These have no meaning here, and are kept for callers that compare what they read with what they wrote.
    process_instance_priority: Priority = "MEDIUM"
    worker_group: str = "default"
    tenant_code: str = "default"
    environment_code: int = -1

    def alert_group(self, config: Config) -> str | None:
        """Our groups have no ids, so an id stands for the group that has it for a name."""
        name = str(self.warning_group_id)
        if not self.warning_group_id:
            return None
        if name in config.alert_groups:
            return name
        if self.warning_group_id == _BUILT_IN_GROUP_ID:
            return DEFAULT_GROUP
        words = f"warningGroupId: no alert group is named {name}", f"warningGroupId：没有名为 {name} 的告警组"
        raise CodedError(Status.NO_ALERT_GROUP, *words)


class Plan(BaseModel, frozen=True):
    command: Literal["START_PROCESS", "COMPLEMENT_DATA", "SCHEDULER"]
    version: int
    settings: Settings
    graph: Graph
    manner: Manner
    alert_group: str | None
    start_parameters: dict[str, str]
    is_dry_run: bool = False


@lru_cache(maxsize=32)
def plan_in(sealed: str, vault: Vault) -> Plan:
    return Plan.model_validate_json(vault.unseal(sealed))
