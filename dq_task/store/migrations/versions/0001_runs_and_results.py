"""Runs, their results and their SQL, waivers, exclusions and alerts. DolphinScheduler's tables are not migrated."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

LONG_TEXT = sa.Text().with_variant(sa.Text(2**24), "mysql")


def upgrade() -> None:
    _create(
        "dq_run",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("name", LONG_TEXT, nullable=False),
        sa.Column("business_time", sa.DateTime, nullable=False),
        sa.Column("time_zone", sa.String(64), nullable=False),
        sa.Column("started_at", sa.DateTime, nullable=False),
        sa.Column("finished_at", sa.DateTime, nullable=False),
        sa.Column("engine", sa.String(32), nullable=False),
        sa.Column("exit_status", sa.Integer, nullable=False),
        sa.Column("caller", sa.String(255), nullable=False),
        sa.Column("version", sa.String(64), nullable=False),
        sa.Column("source", sa.String(32), nullable=False),
        sa.Column("kind", sa.String(8), nullable=False),
        sa.Column("workflow_id", sa.String(255)),
        sa.Column("workflow_instance_id", sa.String(255)),
        sa.Column("task_instance_id", sa.String(255)),
        sa.Column("sequence_number", sa.BigInteger, nullable=False),
        sa.Column("is_summed", sa.Boolean, nullable=False),
        sa.Index("dq_run_by_summing", "is_summed", "business_time"),
        sa.Index("dq_run_by_source", "source", "business_time"),
        sa.Index("dq_run_by_start", "started_at"),
        sa.Index("dq_run_by_time", "business_time"),
    )
    _create(
        "dq_result",
        _run_id(),
        sa.Column("check_number", sa.Integer, primary_key=True),
        sa.Column("name", LONG_TEXT, nullable=False),
        sa.Column("datasource", sa.String(255), nullable=False),
        sa.Column("table_name", sa.String(255), nullable=False),
        sa.Column("scope", LONG_TEXT, nullable=False),
        sa.Column("business_time", sa.DateTime, nullable=False),
        sa.Column("data_day", sa.Date, nullable=False),
        sa.Column("outcome", sa.String(16), nullable=False),
        sa.Column("blocking", sa.Boolean, nullable=False),
        sa.Column("actual", sa.Text),
        sa.Column("expected", sa.Text),
        sa.Column("band_low", sa.Text),
        sa.Column("band_high", sa.Text),
        sa.Column("rows_checked", sa.BigInteger),
        sa.Column("message", LONG_TEXT, nullable=False),
        sa.Column("error_rows", sa.Text),
        sa.Column("error_row_count", sa.BigInteger, nullable=False),
        sa.Column("error_rows_capped", sa.Boolean, nullable=False),
        sa.Column("unique_code", sa.String(255)),
        sa.Column("parameters", LONG_TEXT),
        sa.Column("definition", LONG_TEXT, nullable=False),
        sa.Column("result_id", sa.Integer),
        sa.Column("history_id", sa.Integer),
        sa.Column("check_key", sa.String(32), nullable=False),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Column("block_group", sa.Text, nullable=False),
        sa.Column("waiver", LONG_TEXT),
        sa.Column("dimension", sa.String(32), nullable=False),
        sa.Column("memory", LONG_TEXT),
        sa.Column("chinese_message", LONG_TEXT),
        sa.Column("areas", LONG_TEXT, nullable=False),
        sa.Column("areas_key", sa.String(32), nullable=False),
        sa.Column("is_seed", sa.Boolean, nullable=False),
        sa.Column("recency", sa.BigInteger, nullable=False),
        sa.Column("strand_key", sa.String(32), nullable=False),
        sa.Index("dq_result_by_check", "check_key", "business_time"),
        sa.Index("dq_result_by_time", "business_time", "recency"),
        sa.Index("dq_result_by_strand", "strand_key", "business_time", "recency"),
        sa.Index("dq_result_by_series", "unique_code", "business_time"),
        sa.Index("dq_result_by_table", "datasource", "table_name", "business_time"),
    )
    _create(
        "dq_statement",
        _run_id(),
        sa.Column("statement_number", sa.Integer, primary_key=True),
        sa.Column("place", sa.Text, nullable=False),
        sa.Column("sql_text", LONG_TEXT, nullable=False),
    )
    _create(
        "dq_result_statement",
        _run_id(),
        sa.Column("check_number", sa.Integer, primary_key=True),
        sa.Column("statement_number", sa.Integer, primary_key=True),
    )
    _create(
        "dq_waiver",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("check_key", sa.String(32), nullable=False),
        sa.Column("name", LONG_TEXT, nullable=False),
        sa.Column("reason", LONG_TEXT, nullable=False),
        sa.Column("waived_by", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("expires_at", sa.DateTime, nullable=False),
        sa.Index("dq_waiver_by_check", "check_key"),
    )
    _create(
        "dq_exclusion",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("subject", LONG_TEXT, nullable=False),
        sa.Column("run_id", sa.String(32)),
        sa.Column("first_day", sa.Date),
        sa.Column("last_day", sa.Date),
        sa.Column("unique_codes", LONG_TEXT, nullable=False),
        sa.Column("run_name", LONG_TEXT),
        sa.Column("undoes", sa.Integer),
        sa.Column("reason", LONG_TEXT, nullable=False),
        sa.Column("made_by", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
    )
    _create(
        "dq_alert",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("channel", sa.String(32), nullable=False),
        sa.Column("state", sa.String(8), nullable=False),
        sa.Column("title", LONG_TEXT, nullable=False),
        sa.Column("message", LONG_TEXT),
        sa.Column("created_at", sa.BigInteger, nullable=False),
        sa.Column("due_at", sa.BigInteger),
        sa.Column("robot", sa.String(32)),
        sa.Column("tried_at", sa.BigInteger),
        sa.Column("failure", sa.Text),
        sa.Column("outage", sa.String(32)),
        sa.Column("outage_is_over", sa.Boolean),
        sa.Column("streak", sa.Integer),
        sa.Column("streak_since", sa.BigInteger),
        sa.Index("dq_alert_by_state", "state", "channel"),
        sa.Index("dq_alert_by_robot", "robot", "tried_at"),
        sa.Index("dq_alert_by_outage", "channel", "outage"),
    )


def _run_id() -> sa.Column[str]:
    return sa.Column("run_id", sa.String(32), sa.ForeignKey("dq_run.id", ondelete="CASCADE"), primary_key=True)


def _create(name: str, *items: sa.schema.SchemaItem) -> None:
    op.create_table(name, *items, mysql_engine="InnoDB", mysql_charset="utf8mb4")
