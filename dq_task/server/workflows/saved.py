"""Workflows and nodes as the store holds them."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, select

from dq_task.server.schedules.definitions import Schedule, schedules_of
from dq_task.server.values import moment
from dq_task.server.vault import vault_of
from dq_task.server.workflows.codes import CodedError, Status
from dq_task.server.workflows.graph import Graph, Node, Settings
from dq_task.server.workflows.projects import Project, has_code
from dq_task.store.rows import insert_one, microseconds
from dq_task.store.server_tables.workflows import nodes, workflows


@dataclass(frozen=True)
class Workflow:
    code: int
    project: Project
    version: int
    is_online: bool
    settings: Settings
    schedule: Schedule | None
    created_at: datetime
    updated_at: datetime

    @property
    def name(self) -> str:
        return self.settings.name

    def refuse_if_online(self, code: Status) -> None:
        if self.is_online:
            raise CodedError(code, f"take the workflow {self.name} offline first", f"请先下线工作流 {self.name}")

    def refuse_if_offline(self) -> None:
        if not self.is_online:
            words = f"the workflow {self.name} is not online", f"工作流 {self.name} 未上线"
            raise CodedError(Status.WORKFLOW_IS_OFFLINE, *words)


@dataclass(frozen=True)
class SavedNode:
    id: int
    project: Project
    workflow_code: int | None
    version: int
    node: Node
    upstream: list[int]
    created_at: datetime
    updated_at: datetime


def workflow_in(connection: Connection, project: Project, code: int) -> Workflow:
    query = select(workflows).where(workflows.c.project_id == project.code, has_code(workflows.c.id, code))
    if row := connection.execute(query).first():
        return workflow_of(connection, project, row)
    raise CodedError(Status.NO_WORKFLOW, f"there is no workflow {code}", f"工作流 {code} 不存在")


def workflow_of(connection: Connection, project: Project, row: Row[Any]) -> Workflow:
    schedule = next(iter(schedules_of(connection, "workflow", row.id)), None)
    settings = Settings.model_validate_json(vault_of(connection).unseal(row.settings))
    times = moment(row.created_at), moment(row.updated_at)
    return Workflow(row.id, project, row.version, row.is_online, settings, schedule, *times)


def nodes_in(connection: Connection, project: Project, which: ColumnElement[bool]) -> list[SavedNode]:
    query = select(nodes).where(nodes.c.project_id == project.code, which).order_by(nodes.c.id)
    return [saved_node(connection, project, row) for row in connection.execute(query)]


def saved_node(connection: Connection, project: Project, row: Row[Any]) -> SavedNode:
    node = Node.model_validate_json(vault_of(connection).unseal(row.definition))
    times = moment(row.created_at), moment(row.updated_at)
    return SavedNode(row.id, project, row.workflow_id, row.version, node, json.loads(row.upstream_codes), *times)


def nodes_of(connection: Connection, workflow: Workflow) -> list[SavedNode]:
    return nodes_in(connection, workflow.project, nodes.c.workflow_id == workflow.code)


def graph_of(connection: Connection, workflow: Workflow) -> Graph:
    saved = nodes_of(connection, workflow)
    upstream = {each.node.code: each.upstream for each in saved}
    return Graph([each.node for each in saved], upstream, {each.node.code: each.version for each in saved})


def save_graph(connection: Connection, workflow: Workflow, graph: Graph) -> None:
    """As the workflow's next version. It takes in nodes that were in no workflow, and drops those that it has lost."""
    graph.check()
    is_kept = nodes.c.code.in_(graph.upstream)
    connection.execute(nodes.delete().where(nodes.c.workflow_id == workflow.code, ~is_kept))
    old = {each.node.code: each for each in nodes_in(connection, workflow.project, is_kept)}
    for node in graph.nodes:
        before = old.get(node.code)
        if before and (other := before.workflow_code) not in (None, workflow.code):
            words = f"the code {node.code} is taken by a node of workflow {other}", f"工作流 {other} 已使用 {node.code}"
            raise CodedError(Status.BAD_NODE, *words)
        save_node(connection, workflow.project, node, before, workflow.code, graph.upstream[node.code])
    own = workflows.update().where(workflows.c.id == workflow.code)
    connection.execute(own.values(version=workflow.version + 1, updated_at=microseconds()))


def save_node(
    connection: Connection,
    project: Project,
    node: Node,
    before: SavedNode | None = None,
    workflow_code: int | None = None,
    upstream: list[int] | None = None,
) -> None:
    now = microseconds()
    row: dict[str, Any] = {"workflow_id": workflow_code, "upstream_codes": json.dumps(upstream or [])}
    if not before or before.node.model_dump() != node.model_dump():
        version = before.version + 1 if before else 1
        definition = vault_of(connection).seal(node.model_dump_json())
        row |= {"name": node.name, "definition": definition, "version": version, "updated_at": now}
    if before:
        connection.execute(nodes.update().where(nodes.c.id == before.id).values(row))
    else:
        insert_one(connection, nodes, row | {"project_id": project.code, "code": node.code, "created_at": now})
