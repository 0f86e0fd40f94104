"""Creates, changes, releases and deletes workflows."""

from functools import partial
from typing import Annotated, Literal

from pydantic import Field
from sqlalchemy import Connection, func, select

from dq_task.server.access.audit import audit
from dq_task.server.access.principal import Principal
from dq_task.server.catalogue.configuration import current_config
from dq_task.server.site import Site
from dq_task.server.values import Id
from dq_task.server.vault import Vault
from dq_task.server.workflows.codes import CodedError, Status
from dq_task.server.workflows.fields import AS_JSON, Fields
from dq_task.server.workflows.graph import MOST_NODES, Graph, Nodes, Relation, Settings
from dq_task.server.workflows.listing import Listing, Search
from dq_task.server.workflows.projects import Project, locked_project, project_of
from dq_task.server.workflows.saved import SavedNode, Workflow, nodes_of, save_graph, workflow_in, workflow_of
from dq_task.server.workflows.scheduling import drop_schedule, switch_schedule
from dq_task.server.workflows.vetting import vet_nodes
from dq_task.store.rows import insert_one, microseconds
from dq_task.store.server_tables.workflows import instances, nodes, tasks, triggers, workflows


class WorkflowForm(Settings):
    task_definition_json: Nodes
    task_relation_json: Annotated[list[Relation], Field(max_length=MOST_NODES**2), AS_JSON] = []
    release_state: Literal["ONLINE", "OFFLINE"] = "OFFLINE"

    @property
    def graph(self) -> Graph:
        return Graph.of(self.task_definition_json, self.task_relation_json)

    def row(self, vault: Vault) -> dict[str, object]:
        settings = vault.seal(self.model_dump_json(include=set(Settings.model_fields)))
        return {"name": self.name, "settings": settings, "is_online": self.release_state == "ONLINE"}


class Release(Fields):
    release_state: Literal["ONLINE", "OFFLINE"]


class WorkflowSearch(Search):
    user_id: Id = 0


def list_workflows(site: Site, who: Principal, project_code: int, search: WorkflowSearch) -> Listing[Workflow]:
    def read(connection: Connection) -> Listing[Workflow]:
        project = project_of(connection, who, project_code)
        if search.user_id not in (0, project.owner_id):
            return search.of([])
        query = select(workflows).where(workflows.c.project_id == project.code, search.finds_in(workflows.c.name))
        return search.read(connection, query.order_by(workflows.c.id.desc()), partial(workflow_of, connection, project))

    return site.transact(read)


def read_workflow(site: Site, who: Principal, project_code: int, key: int | str) -> tuple[Workflow, list[SavedNode]]:
    """By its code or its name."""

    def read(connection: Connection) -> tuple[Workflow, list[SavedNode]]:
        project = project_of(connection, who, project_code)
        code = key if isinstance(key, int) else _code_of(connection, project, key)
        if code is None:
            raise CodedError(Status.NO_WORKFLOW, f"there is no workflow {key}", f"工作流 {key} 不存在")
        workflow = workflow_in(connection, project, code)
        return workflow, nodes_of(connection, workflow)

    return site.transact(read)


def verify_name(site: Site, who: Principal, project_code: int, name: str, own_code: int) -> None:
    site.transact(
        lambda connection: _refuse_taken(connection, project_of(connection, who, project_code), name, own_code)
    )


def create_workflow(site: Site, who: Principal, project_code: int, form: WorkflowForm) -> Workflow:
    vet_nodes(site, who, project_code, form.task_definition_json, form.parameters)

    def create(connection: Connection) -> Workflow:
        project, now = locked_project(connection, who, project_code), microseconds()
        _refuse_taken(connection, project, form.name)
        row = form.row(site.vault) | {"project_id": project.code, "version": 0, "created_at": now, "updated_at": now}
        code = insert_one(connection, workflows, row)
        assert code is not None
        save_graph(connection, workflow_in(connection, project, code), form.graph)
        audit(connection, who, "workflow.create", f"{project.name}: {form.name}")
        return workflow_in(connection, project, code)

    return site.transact(create)


def change_workflow(site: Site, who: Principal, project_code: int, code: int, form: WorkflowForm) -> Workflow:
    vet_nodes(site, who, project_code, form.task_definition_json, form.parameters)

    def change(connection: Connection) -> Workflow:
        project = locked_project(connection, who, project_code)
        workflow = workflow_in(connection, project, code)
        workflow.refuse_if_online(Status.WORKFLOW_IS_FIXED)
        _refuse_taken(connection, project, form.name, code)
        connection.execute(workflows.update().where(workflows.c.id == code).values(form.row(site.vault)))
        save_graph(connection, workflow, form.graph)
        audit(connection, who, "workflow.change", f"{project.name}: {form.name}")
        return workflow_in(connection, project, code)

    return site.transact(change)


def release_workflow(site: Site, who: Principal, project_code: int, code: int, release: Release) -> None:
    """Its schedule goes offline with it, and does not come back by itself."""
    config, is_online = current_config(site), release.release_state == "ONLINE"

    def apply(connection: Connection) -> None:
        workflow = workflow_in(connection, locked_project(connection, who, project_code), code)
        connection.execute(workflows.update().where(workflows.c.id == code).values(is_online=is_online))
        if workflow.schedule and not is_online:
            switch_schedule(connection, who, config, workflow.schedule, is_online=False)
        audit(connection, who, f"workflow.{release.release_state.lower()}", f"{workflow.project.name}: {workflow.name}")

    site.transact(apply)


def delete_workflow(site: Site, who: Principal, project_code: int, code: int) -> None:
    """With its instances and its schedule. The results of its checks stay."""

    def delete(connection: Connection) -> None:
        workflow = workflow_in(connection, locked_project(connection, who, project_code), code)
        workflow.refuse_if_online(Status.WORKFLOW_IS_ONLINE)
        own = select(instances.c.id).where(instances.c.workflow_id == code)
        if connection.scalar(own.where(instances.c.ended_at.is_(None)).limit(1)):
            raise CodedError(Status.WORKFLOW_IS_RUNNING, f"{workflow.name} is running", f"{workflow.name} 正在运行")
        if workflow.schedule:
            drop_schedule(connection, who, workflow.schedule)
        connection.execute(tasks.delete().where(tasks.c.instance_id.in_(own)))
        for table in (instances, triggers, nodes):
            connection.execute(table.delete().where(table.c.workflow_id == code))
        connection.execute(workflows.delete().where(workflows.c.id == code))
        audit(connection, who, "workflow.delete", f"{workflow.project.name}: {workflow.name}")

    site.transact(delete)


def _code_of(connection: Connection, project: Project, name: str) -> int | None:
    """In any letter case, as MySQL would, so that all stores agree."""
    is_named = func.lower(workflows.c.name) == func.lower(name)
    code: int | None = connection.scalar(select(workflows.c.id).where(workflows.c.project_id == project.code, is_named))
    return code


def _refuse_taken(connection: Connection, project: Project, name: str, own_code: int = 0) -> None:
    if _code_of(connection, project, name) not in (None, own_code):
        raise CodedError(Status.WORKFLOW_NAME_TAKEN, f"another workflow is named {name}", f"已有名为 {name} 的工作流")
