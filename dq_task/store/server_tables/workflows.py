"""Projects, their workflows, and each start of one. A project's or a workflow's id is also its code."""

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Index, Integer, String, UniqueConstraint

from dq_task.store.server_tables.accounts import users
from dq_task.store.server_tables.columns import id_column, name_column, sealed_column, table, time_column
from dq_task.store.tables import LONG_TEXT

# Each row stands for a block of codes that was handed out.
code_blocks = table("dq_code_block", id_column(), time_column("created_at"))

projects = table(
    "dq_project",
    id_column(),
    name_column(unique=True),
    Column("description", LONG_TEXT, nullable=False),
    Column("owner_id", ForeignKey(users.c.id), nullable=False),
    time_column("created_at"),
    time_column("updated_at"),
    Index("dq_project_by_owner", "owner_id"),
)

workflows = table(
    "dq_workflow",
    id_column(),
    Column("project_id", ForeignKey(projects.c.id), nullable=False),
    name_column(),
    Column("version", Integer, nullable=False),
    Column("is_online", Boolean, nullable=False),
    sealed_column("settings"),
    time_column("created_at"),
    time_column("updated_at"),
    UniqueConstraint("project_id", "name", name="dq_workflow_by_name"),
)

nodes = table(
    "dq_workflow_node",
    id_column(),
    Column("project_id", ForeignKey(projects.c.id), nullable=False),
    Column("workflow_id", ForeignKey(workflows.c.id)),
    Column("code", BigInteger, nullable=False),
    name_column(),
    Column("version", Integer, nullable=False),
    sealed_column("definition"),
    Column("upstream_codes", LONG_TEXT, nullable=False),
    time_column("created_at"),
    time_column("updated_at"),
    UniqueConstraint("project_id", "code", name="dq_workflow_node_by_code"),
    Index("dq_workflow_node_by_workflow", "workflow_id"),
)

# One start, with the workflow as it was then. A backfill has an instance for each of its days.
triggers = table(
    "dq_workflow_trigger",
    id_column(),
    Column("workflow_id", ForeignKey(workflows.c.id), nullable=False),
    Column("user_id", ForeignKey(users.c.id), nullable=False),
    sealed_column("plan"),
    Index("dq_workflow_trigger_by_workflow", "workflow_id"),
)

instances = table(
    "dq_workflow_instance",
    id_column(),
    Column("project_id", ForeignKey(projects.c.id), nullable=False),
    Column("workflow_id", ForeignKey(workflows.c.id), nullable=False),
    Column("trigger_id", ForeignKey(triggers.c.id), nullable=False),
    Column("name", String(255), nullable=False),
    Column("state", String(32), nullable=False),
    Column("lane", String(32), nullable=False),  # instances that share one take turns
    Column("revision", Integer, nullable=False),
    Column("run_times", Integer, nullable=False),
    Column("is_overdue", Boolean, nullable=False),
    time_column("business_time"),
    time_column("started_at"),
    time_column("ended_at", nullable=True),
    Index("dq_workflow_instance_by_end", "ended_at"),
    Index("dq_workflow_instance_by_project", "project_id", "id"),
    Index("dq_workflow_instance_by_workflow", "workflow_id", "ended_at"),
    Index("dq_workflow_instance_by_trigger", "trigger_id"),
)

# One try at one node.
tasks = table(
    "dq_workflow_task",
    id_column(),
    Column("instance_id", ForeignKey(instances.c.id), nullable=False),
    Column("code", BigInteger, nullable=False),
    name_column(),
    Column("retry", Integer, nullable=False),
    Column("is_current", Boolean, nullable=False),
    Column("is_overdue", Boolean, nullable=False),
    Column("state", String(32), nullable=False),
    Column("note", LONG_TEXT, nullable=False),
    Column("queued_id", Integer),
    Column("run_id", String(32)),
    time_column("due_at"),
    time_column("started_at", nullable=True),
    time_column("ended_at", nullable=True),
    Index("dq_workflow_task_by_instance", "instance_id"),
    Index("dq_workflow_task_by_run", "run_id"),
)
