"""The server's tables."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

LONG_TEXT = sa.Text().with_variant(sa.Text(2**24), "mysql")


def upgrade() -> None:
    _create(
        "dq_area_set",
        sa.Column("areas_key", sa.String(32), primary_key=True),
        sa.Column("areas", LONG_TEXT, nullable=False),
    )
    _create(
        "dq_audit",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("made_at", sa.BigInteger, nullable=False),
        sa.Column("user_id", sa.Integer),
        sa.Column("user_name", sa.String(128), nullable=False),
        sa.Column("action", sa.String(64), nullable=False),
        sa.Column("subject", LONG_TEXT, nullable=False),
        sa.Index("dq_audit_by_user", "user_name", "id"),
    )
    _create(
        "dq_catalogue",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("name_digest", sa.String(32), nullable=False, unique=True),
        sa.Column("given_id", sa.Integer, unique=True),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("settings", LONG_TEXT),
    )
    _create(
        "dq_code_block",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("created_at", sa.BigInteger, nullable=False),
    )
    _create(
        "dq_key_check",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("sample", LONG_TEXT, nullable=False),
    )
    _create(
        "dq_login_attempt",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("subject", sa.String(32), nullable=False),
        sa.Column("made_at", sa.BigInteger, nullable=False),
        sa.Index("dq_login_attempt_by_subject", "subject", "made_at"),
    )
    _create(
        "dq_notice",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("content", LONG_TEXT, nullable=False),
        sa.Column("due_at", sa.BigInteger, nullable=False),
    )
    _create(
        "dq_queue_turn",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("turn", sa.BigInteger, nullable=False),
    )
    _create(
        "dq_queued_run",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("user_id", sa.Integer, nullable=False),
        sa.Column("name", sa.String(128), nullable=False),
        sa.Column("origin", sa.String(128), nullable=False),
        sa.Column("saved_id", sa.Integer),
        sa.Column("state", sa.String(16), nullable=False),
        sa.Column("key_digest", sa.String(32), unique=True),
        sa.Column("order_digest", sa.String(32)),
        sa.Column("server_id", sa.String(16)),
        sa.Column("queued_at", sa.BigInteger, nullable=False),
        sa.Column("started_at", sa.BigInteger),
        sa.Column("heard_at", sa.BigInteger),
        sa.Column("finished_at", sa.BigInteger),
        sa.Column("exit_status", sa.Integer),
        sa.Column("http_status", sa.Integer),
        sa.Column("run_id", sa.String(32)),
        sa.Column("retried_as", sa.Integer),
        sa.Column("needs", sa.Text, nullable=False),
        sa.Column("areas", LONG_TEXT),
        sa.Column("error", LONG_TEXT),
        sa.Column("log", LONG_TEXT),
        sa.Column("answer", LONG_TEXT),
        sa.Column("rendering", LONG_TEXT),
        sa.Column("sealed_order", LONG_TEXT),
        sa.Index("dq_queued_run_by_end", "finished_at"),
        sa.Index("dq_queued_run_by_origin", "origin", "id"),
        sa.Index("dq_queued_run_by_saved", "saved_id", "id"),
        sa.Index("dq_queued_run_by_state", "state", "id"),
        sa.Index("dq_queued_run_by_user", "user_id", "id"),
    )
    _create(
        "dq_standing",
        sa.Column("check_key", sa.String(32), primary_key=True),
        sa.Column("areas_key", sa.String(32), nullable=False),
        sa.Column("run_id", sa.String(32), nullable=False),
        sa.Column("check_number", sa.Integer, nullable=False),
        sa.Column("business_time", sa.DateTime, nullable=False),
        sa.Column("recency", sa.BigInteger, nullable=False),
        sa.Column("is_failing", sa.Boolean, nullable=False),
        sa.Index("dq_standing_by_state", "is_failing", "recency"),
    )
    _create(
        "dq_strand",
        sa.Column("strand_key", sa.String(32), primary_key=True),
        sa.Column("check_key", sa.String(32), nullable=False),
        sa.Column("areas_key", sa.String(32), nullable=False),
        sa.Column("datasource", sa.String(255), nullable=False),
        sa.Column("table_name", sa.String(255), nullable=False),
        sa.Column("folded_name", LONG_TEXT, nullable=False),
        sa.Column("outcome", sa.String(16), nullable=False),
        sa.Column("is_seed", sa.Boolean, nullable=False),
        sa.Column("first_time", sa.DateTime, nullable=False),
        sa.Column("last_time", sa.DateTime, nullable=False),
        sa.Column("last_recency", sa.BigInteger, nullable=False),
        sa.Index("dq_strand_by_areas", "areas_key"),
        sa.Index("dq_strand_by_check", "check_key"),
        sa.Index("dq_strand_by_time", "last_time", "last_recency"),
    )
    _create(
        "dq_summing_turn",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("taken_at", sa.BigInteger, nullable=False),
    )
    _create(
        "dq_tally",
        sa.Column("tally_key", sa.String(32), primary_key=True),
        sa.Column("day", sa.Date, nullable=False),
        sa.Column("table_key", sa.String(32), nullable=False),
        sa.Column("areas_key", sa.String(32), nullable=False),
        sa.Column("datasource", sa.String(255), nullable=False),
        sa.Column("table_name", sa.String(255), nullable=False),
        sa.Column("dimension", sa.String(32), nullable=False),
        sa.Column("passed", sa.Integer, nullable=False),
        sa.Column("failed", sa.Integer, nullable=False),
        sa.Column("no_baseline", sa.Integer, nullable=False),
        sa.Column("error", sa.Integer, nullable=False),
        sa.Index("dq_tally_by_areas", "areas_key", "day"),
        sa.Index("dq_tally_by_day", "day"),
    )
    _create(
        "dq_user",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.String(128), nullable=False, unique=True),
        sa.Column("password_hash", sa.Text),
        sa.Column("is_admin", sa.Boolean, nullable=False),
        sa.Column("is_active", sa.Boolean, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
    )
    _create(
        "dq_deadline",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.String(128), nullable=False),
        sa.Column("user_id", sa.Integer, sa.ForeignKey("dq_user.id"), nullable=False),
        sa.Column("cron", sa.String(255), nullable=False),
        sa.Column("time_zone", sa.String(64), nullable=False),
        sa.Column("starts_at", sa.BigInteger),
        sa.Column("ends_at", sa.BigInteger),
        sa.Column("is_enabled", sa.Boolean, nullable=False),
        sa.Column("alert_group", sa.String(128)),
        sa.Column("next_at", sa.BigInteger),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("changed_at", sa.BigInteger, nullable=False),
        sa.Column("saved_id", sa.Integer),
        sa.Column("suite", LONG_TEXT),
        sa.Column("look_back_seconds", sa.Integer, nullable=False),
        sa.Column("last_judged_at", sa.BigInteger),
        sa.Column("last_missed_at", sa.BigInteger),
        sa.Index("dq_deadline_by_next", "next_at"),
        sa.Index("dq_deadline_by_user", "user_id"),
    )
    _create(
        "dq_grant",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("user_id", sa.Integer, sa.ForeignKey("dq_user.id"), nullable=False),
        sa.Column("datasource", sa.String(255), nullable=False),
        sa.Column("database_name", sa.String(255), nullable=False),
        sa.Index("dq_grant_by_user", "user_id"),
    )
    _create(
        "dq_project",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.String(128), nullable=False, unique=True),
        sa.Column("description", LONG_TEXT, nullable=False),
        sa.Column("owner_id", sa.Integer, sa.ForeignKey("dq_user.id"), nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("updated_at", sa.BigInteger, nullable=False),
        sa.Index("dq_project_by_owner", "owner_id"),
    )
    _create(
        "dq_saved_check",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.String(128), nullable=False),
        sa.Column("document", LONG_TEXT, nullable=False),
        sa.Column("parameters", LONG_TEXT, nullable=False),
        sa.Column("areas", LONG_TEXT, nullable=False),
        sa.Column("check_count", sa.Integer, nullable=False),
        sa.Column("owner_id", sa.Integer, sa.ForeignKey("dq_user.id"), nullable=False),
        sa.Column("author_id", sa.Integer, sa.ForeignKey("dq_user.id"), nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("changed_at", sa.BigInteger, nullable=False),
        sa.UniqueConstraint("owner_id", "name", name="dq_saved_check_by_owner"),
    )
    _create(
        "dq_schedule",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.String(128), nullable=False),
        sa.Column("user_id", sa.Integer, sa.ForeignKey("dq_user.id"), nullable=False),
        sa.Column("cron", sa.String(255), nullable=False),
        sa.Column("time_zone", sa.String(64), nullable=False),
        sa.Column("starts_at", sa.BigInteger),
        sa.Column("ends_at", sa.BigInteger),
        sa.Column("is_enabled", sa.Boolean, nullable=False),
        sa.Column("alert_group", sa.String(128)),
        sa.Column("next_at", sa.BigInteger),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("changed_at", sa.BigInteger, nullable=False),
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("target_id", sa.BigInteger, nullable=False),
        sa.Column("parameters", LONG_TEXT, nullable=False),
        sa.Index("dq_schedule_by_next", "next_at"),
        sa.Index("dq_schedule_by_target", "kind", "target_id"),
        sa.Index("dq_schedule_by_user", "user_id"),
    )
    _create(
        "dq_token",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("user_id", sa.Integer, sa.ForeignKey("dq_user.id"), nullable=False),
        sa.Column("digest", sa.String(64), nullable=False, unique=True),
        sa.Column("name", sa.String(128), nullable=False),
        sa.Column("is_session", sa.Boolean, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("expires_at", sa.BigInteger),
        sa.Index("dq_token_by_user", "user_id"),
    )
    _create(
        "dq_firing",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("schedule_id", sa.Integer, sa.ForeignKey("dq_schedule.id"), nullable=False),
        sa.Column("fire_time", sa.BigInteger, nullable=False),
        sa.Column("outcome", sa.String(16), nullable=False),
        sa.Column("started_id", sa.BigInteger),
        sa.Column("is_followed", sa.Boolean, nullable=False),
        sa.Column("reason", LONG_TEXT),
        sa.Column("reason_in_chinese", LONG_TEXT),
        sa.UniqueConstraint("schedule_id", "fire_time", name="dq_firing_once"),
        sa.Index("dq_firing_followed", "is_followed"),
    )
    _create(
        "dq_workflow",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("project_id", sa.Integer, sa.ForeignKey("dq_project.id"), nullable=False),
        sa.Column("name", sa.String(128), nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("is_online", sa.Boolean, nullable=False),
        sa.Column("settings", LONG_TEXT, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("updated_at", sa.BigInteger, nullable=False),
        sa.UniqueConstraint("project_id", "name", name="dq_workflow_by_name"),
    )
    _create(
        "dq_workflow_node",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("project_id", sa.Integer, sa.ForeignKey("dq_project.id"), nullable=False),
        sa.Column("workflow_id", sa.Integer, sa.ForeignKey("dq_workflow.id")),
        sa.Column("code", sa.BigInteger, nullable=False),
        sa.Column("name", sa.String(128), nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("definition", LONG_TEXT, nullable=False),
        sa.Column("upstream_codes", LONG_TEXT, nullable=False),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("updated_at", sa.BigInteger, nullable=False),
        sa.UniqueConstraint("project_id", "code", name="dq_workflow_node_by_code"),
        sa.Index("dq_workflow_node_by_workflow", "workflow_id"),
    )
    _create(
        "dq_workflow_trigger",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("workflow_id", sa.Integer, sa.ForeignKey("dq_workflow.id"), nullable=False),
        sa.Column("user_id", sa.Integer, sa.ForeignKey("dq_user.id"), nullable=False),
        sa.Column("plan", LONG_TEXT, nullable=False),
        sa.Index("dq_workflow_trigger_by_workflow", "workflow_id"),
    )
    _create(
        "dq_workflow_instance",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("project_id", sa.Integer, sa.ForeignKey("dq_project.id"), nullable=False),
        sa.Column("workflow_id", sa.Integer, sa.ForeignKey("dq_workflow.id"), nullable=False),
        sa.Column("trigger_id", sa.Integer, sa.ForeignKey("dq_workflow_trigger.id"), nullable=False),
        sa.Column("name", sa.String(255), nullable=False),
        sa.Column("state", sa.String(32), nullable=False),
        sa.Column("lane", sa.String(32), nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
        sa.Column("run_times", sa.Integer, nullable=False),
        sa.Column("is_overdue", sa.Boolean, nullable=False),
        sa.Column("business_time", sa.BigInteger, nullable=False),
        sa.Column("started_at", sa.BigInteger, nullable=False),
        sa.Column("ended_at", sa.BigInteger),
        sa.Index("dq_workflow_instance_by_end", "ended_at"),
        sa.Index("dq_workflow_instance_by_project", "project_id", "id"),
        sa.Index("dq_workflow_instance_by_trigger", "trigger_id"),
        sa.Index("dq_workflow_instance_by_workflow", "workflow_id", "ended_at"),
    )
    _create(
        "dq_workflow_task",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("instance_id", sa.Integer, sa.ForeignKey("dq_workflow_instance.id"), nullable=False),
        sa.Column("code", sa.BigInteger, nullable=False),
        sa.Column("name", sa.String(128), nullable=False),
        sa.Column("retry", sa.Integer, nullable=False),
        sa.Column("is_current", sa.Boolean, nullable=False),
        sa.Column("is_overdue", sa.Boolean, nullable=False),
        sa.Column("state", sa.String(32), nullable=False),
        sa.Column("note", LONG_TEXT, nullable=False),
        sa.Column("queued_id", sa.Integer),
        sa.Column("run_id", sa.String(32)),
        sa.Column("due_at", sa.BigInteger, nullable=False),
        sa.Column("started_at", sa.BigInteger),
        sa.Column("ended_at", sa.BigInteger),
        sa.Index("dq_workflow_task_by_instance", "instance_id"),
        sa.Index("dq_workflow_task_by_run", "run_id"),
    )


def _create(name: str, *items: sa.schema.SchemaItem) -> None:
    op.create_table(name, *items, mysql_engine="InnoDB", mysql_charset="utf8mb4", sqlite_autoincrement=True)
