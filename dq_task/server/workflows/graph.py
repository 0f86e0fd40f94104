"""What a workflow is made of: its settings, its nodes, and which come before which."""

import json
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from dq_task.rules.fields import plain_text
from dq_task.server.values import Name
from dq_task.server.workflows.codes import CodedError, Status
from dq_task.server.workflows.fields import AS_JSON, Code, Fields, Minutes, Note, ParameterName, only

MOST_NODES = 200
MOST_BYTES_IN_A_NODE = 64_000
NODE_TYPE = "DATA_QUALITY"

Priority = Literal["HIGHEST", "HIGH", "MEDIUM", "LOW", "LOWEST"]


class Parameter(Fields):
    prop: ParameterName
    direct: Literal["IN", "OUT"] = "IN"
    type: str = "VARCHAR"
    value: str | bool = ""


class Settings(Fields):
    name: Name
    description: Note = ""
    global_params: Annotated[list[Parameter], AS_JSON] = []
    locations: str | None = None
    timeout: Minutes = 0
    execution_type: Annotated[str, only("PARALLEL", "SERIAL_WAIT", "SERIAL_DISCARD")] = "PARALLEL"

    @property
    def parameters(self) -> dict[str, str]:
        return {each.prop: plain_text(each.value) for each in self.global_params}


class Node(Fields):
    code: Code = 0
    name: Name
    description: Note = ""
    task_type: str
    task_params: Annotated[dict[str, Any], AS_JSON] = {}
    flag: Literal["YES", "NO"] = "YES"
    fail_retry_times: int = Field(0, ge=0, le=100)
    fail_retry_interval: Minutes = 0
    delay_time: Minutes = 0
    timeout_flag: Literal["OPEN", "CLOSE"] = "CLOSE"
    timeout_notify_strategy: Literal["WARN", "FAILED", "WARNFAILED"] = "WARN"
    timeout: Minutes = 0
    is_cache: Annotated[str, only("NO")] = "NO"
    task_execute_type: Annotated[str, only("BATCH")] = "BATCH"
    task_group_id: Annotated[int, only(0)] = 0
    cpu_quota: Annotated[int, only(-1, 0)] = -1
    memory_max: Annotated[int, only(-1, 0)] = -1
    # These have no meaning here, and are kept for callers that compare what they read with what they wrote.
    task_priority: Priority = "MEDIUM"
    worker_group: str = "default"
    environment_code: int = -1

    @model_validator(mode="after")
    def _is_a_check(self) -> Self:
        if self.task_type != NODE_TYPE:
            raise CodedError(
                Status.BAD_NODE,
                f"node {self.name} is a {self.task_type} node, and dq runs only {NODE_TYPE} nodes",
                f"节点 {self.name} 的类型是 {self.task_type}，dq 只运行 {NODE_TYPE} 节点",
            )
        if len(self.model_dump_json().encode()) > MOST_BYTES_IN_A_NODE:
            raise ValueError(f"{self.name} is larger than the limit of {MOST_BYTES_IN_A_NODE:,} bytes")
        return self

    def document(self, alert_group: str | None = None) -> bytes:
        """As a task form."""
        audience = {"alerts": alert_group} if alert_group else {}
        return json.dumps({"name": self.name, "taskParams": self.task_params} | audience).encode()

    def unshadowed[T](self, parameters: Mapping[str, T]) -> dict[str, T]:
        """Those that no local parameter overrides."""
        local = self.task_params.get("localParams")
        own = [each for each in local if isinstance(each, dict)] if isinstance(local, list) else []
        names = {str(each.get("prop")) for each in own if each.get("value") or each.get("direct") != "OUT"}
        return {name: value for name, value in parameters.items() if name not in names}


class Relation(Fields):
    pre_task_code: Code = 0
    post_task_code: Code
    condition_type: Annotated[str, only("NONE", "0")] = "NONE"


Nodes = Annotated[list[Node], Field(min_length=1, max_length=MOST_NODES), AS_JSON]


@dataclass(frozen=True)
class Graph:
    nodes: list[Node]
    upstream: dict[int, list[int]]
    """For each node's code, the codes of those just before it."""
    versions: dict[int, int] = field(default_factory=dict)
    """Of nodes that were read from the store."""

    @classmethod
    def of(cls, nodes: list[Node], relations: Collection[Relation]) -> Graph:
        upstream: dict[int, set[int]] = {}
        for each in relations:
            upstream.setdefault(each.post_task_code, set()).update(filter(None, [each.pre_task_code]))
        return cls(nodes, {node.code: [] for node in nodes} | {code: sorted(pre) for code, pre in upstream.items()})

    def check(self) -> None:
        if len(self.nodes) > MOST_NODES:
            raise CodedError(Status.BAD_DATA, f"a workflow has at most {MOST_NODES} nodes", f"节点最多 {MOST_NODES} 个")
        names = {node.code: node.name for node in self.nodes}
        if 0 in names:
            raise CodedError(Status.BAD_NODE, f"node {names[0]} has no code", f"节点 {names[0]} 没有 code")
        for key, count in Counter(key for node in self.nodes for key in (node.code, node.name)).items():
            if count > 1:
                raise CodedError(Status.BAD_NODE, f"two nodes have the code or name {key}", f"节点 {key} 重复")
        for code in set(self.upstream).union(*self.upstream.values()) - names.keys():
            raise CodedError(Status.BAD_RELATION, f"the workflow has no node {code}", f"工作流中没有节点 {code}")
        try:
            self.in_order()
        except CycleError as error:
            cycle = " -> ".join(names[code] for code in error.args[1])
            raise CodedError(Status.CYCLE, f"the nodes form a cycle: {cycle}", f"节点循环依赖：{cycle}") from None

    def in_order(self) -> list[Node]:
        by_code = {node.code: node for node in self.nodes}
        return [by_code[code] for code in TopologicalSorter(self.upstream).static_order()]

    def with_node(self, node: Node, upstream: list[int]) -> Graph:
        """In place of one with the same code."""
        others = [each for each in self.nodes if each.code != node.code]
        return Graph([*others, node], self.upstream | {node.code: sorted(set(upstream) - {0})})

    def part(self, codes: Collection[int], reach: str) -> Graph:
        """These nodes, with all those after them (TASK_POST) or before them (TASK_PRE). The rest are disabled."""
        for code in set(codes) - self.upstream.keys():
            raise CodedError(Status.NO_NODE, f"the workflow has no node {code}", f"工作流中没有节点 {code}")
        chosen, ordered = set(codes), self.in_order()
        for node in reversed(ordered) if reach == "TASK_PRE" else ordered:
            if reach == "TASK_PRE" and node.code in chosen:
                chosen.update(self.upstream[node.code])
            elif reach == "TASK_POST" and chosen.intersection(self.upstream[node.code]):
                chosen.add(node.code)
        nodes = [node if node.code in chosen else node.model_copy(update={"flag": "NO"}) for node in self.nodes]
        return replace(self, nodes=nodes)
