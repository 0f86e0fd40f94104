"""The store's tables. A change to a `dq_*` table needs a migration; DolphinScheduler's two never change."""

from sqlalchemy import (
    Boolean,
    Column,
    Date,
    DateTime,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    PrimaryKeyConstraint,
    String,
    Table,
    Text,
    UniqueConstraint,
)
from sqlalchemy.dialects.sqlite import DATETIME
from sqlalchemy.schema import SchemaItem
from sqlalchemy.types import BigInteger

from dq_application.job.model import HISTORY_TABLE, RESULT_TABLE

VERSION = "0001"
"""The latest migration."""
NAME_LENGTH = 255

# SQLite compares times as text, so every writer must spell them alike.
TIME = DateTime().with_variant(DATETIME(truncate_microseconds=True), "sqlite")
LONG_TEXT = Text().with_variant(Text(2**24), "mysql")

metadata = MetaData()


def with_mysql_options(tables: MetaData) -> MetaData:
    """Only for making tables: naming these loads the MySQL dialect, which would slow every run."""
    for table in tables.tables.values():
        table.dialect_kwargs.update(mysql_engine="InnoDB", mysql_charset="utf8mb4")
    return tables


def _table(name: str, *items: SchemaItem) -> Table:
    return Table(name, metadata, *items)


upstream_results = _table(
    RESULT_TABLE,
    Column("id", Integer, primary_key=True),
    Column("process_definition_id", Integer),
    Column("process_instance_id", Integer),
    Column("task_instance_id", Integer),
    Column("rule_type", Integer),
    Column("rule_name", String(NAME_LENGTH)),
    Column("statistics_value", Double),
    Column("comparison_value", Double),
    Column("check_type", Integer),
    Column("threshold", Double),
    Column("operator", Integer),
    Column("failure_strategy", Integer),
    Column("state", Integer),
    Column("user_id", Integer),
    Column("comparison_type", Integer),
    Column("error_output_path", Text),
    Column("create_time", TIME),
    Column("update_time", TIME),
)

upstream_history = _table(
    HISTORY_TABLE,
    Column("id", Integer, primary_key=True),
    Column("process_definition_id", Integer),
    Column("task_instance_id", Integer),
    Column("rule_id", Integer, nullable=False),
    Column("unique_code", String(NAME_LENGTH)),
    Column("statistics_name", String(NAME_LENGTH)),
    Column("statistics_value", Double),
    Column("data_time", TIME),
    Column("create_time", TIME),
    Column("update_time", TIME),
    # Wanted for its index. A constraint is part of CREATE TABLE, so a table that is already there never gains it.
    UniqueConstraint("unique_code", "data_time", "id", name="dq_history_by_series"),
)

runs = _table(
    "dq_run",
    Column("id", String(32), primary_key=True),
    Column("name", LONG_TEXT, nullable=False),
    Column("business_time", TIME, nullable=False),
    Column("time_zone", String(64), nullable=False),
    Column("started_at", TIME, nullable=False),
    Column("finished_at", TIME, nullable=False),
    Column("engine", String(32), nullable=False),
    Column("exit_status", Integer, nullable=False),
    Column("caller", String(NAME_LENGTH), nullable=False),
    Column("version", String(64), nullable=False),
    Column("source", String(32), nullable=False),
    Column("kind", String(8), nullable=False),
    Column("workflow_id", String(NAME_LENGTH)),
    Column("workflow_instance_id", String(NAME_LENGTH)),
    Column("task_instance_id", String(NAME_LENGTH)),
    Column("sequence_number", BigInteger, nullable=False),  # microseconds, which not every DATETIME keeps
    Column("is_summed", Boolean, nullable=False, default=False),  # into a server's summaries
    Index("dq_run_by_summing", "is_summed", "business_time"),
    Index("dq_run_by_source", "source", "business_time"),
    Index("dq_run_by_start", "started_at"),
    Index("dq_run_by_time", "business_time"),
)

results = _table(
    "dq_result",
    Column("run_id", ForeignKey(runs.c.id, ondelete="CASCADE"), nullable=False),
    Column("check_number", Integer, nullable=False),
    Column("name", LONG_TEXT, nullable=False),
    Column("datasource", String(NAME_LENGTH), nullable=False),
    Column("table_name", String(NAME_LENGTH), nullable=False),
    Column("scope", LONG_TEXT, nullable=False),
    Column("business_time", TIME, nullable=False),
    Column("data_day", Date, nullable=False),  # the one that is looked up among the holidays
    Column("outcome", String(16), nullable=False),
    Column("blocking", Boolean, nullable=False),
    Column("actual", Text),  # as text, since no numeric type that all three databases have keeps every digit
    Column("expected", Text),
    Column("band_low", Text),
    Column("band_high", Text),
    Column("rows_checked", BigInteger),
    Column("message", LONG_TEXT, nullable=False),
    Column("error_rows", Text),
    Column("error_row_count", BigInteger, nullable=False),
    Column("error_rows_capped", Boolean, nullable=False),
    Column("unique_code", String(NAME_LENGTH)),
    Column("parameters", LONG_TEXT),
    Column("definition", LONG_TEXT, nullable=False),
    # No foreign keys: they would keep DolphinScheduler from deleting its rows or dropping its tables.
    Column("result_id", Integer),
    Column("history_id", Integer),
    Column("check_key", String(32), nullable=False),
    Column("owner", Text, nullable=False),
    Column("block_group", Text, nullable=False),
    Column("waiver", LONG_TEXT),
    Column("dimension", String(32), nullable=False),
    Column("memory", LONG_TEXT),
    Column("chinese_message", LONG_TEXT),
    Column("areas", LONG_TEXT, nullable=False),
    Column("areas_key", String(32), nullable=False),
    Column("is_seed", Boolean, nullable=False),
    Column("recency", BigInteger, nullable=False),  # greater for a later run, and within a run for an earlier check
    Column("strand_key", String(32), nullable=False),  # shared by results that no filter or grant tells apart
    PrimaryKeyConstraint("run_id", "check_number"),
    Index("dq_result_by_check", "check_key", "business_time"),
    Index("dq_result_by_time", "business_time", "recency"),
    Index("dq_result_by_strand", "strand_key", "business_time", "recency"),
    Index("dq_result_by_series", "unique_code", "business_time"),
    Index("dq_result_by_table", "datasource", "table_name", "business_time"),
)

# Many checks share one query, which is kept once.
statements = _table(
    "dq_statement",
    Column("run_id", ForeignKey(runs.c.id, ondelete="CASCADE"), nullable=False),
    Column("statement_number", Integer, nullable=False),
    Column("place", Text, nullable=False),
    Column("sql_text", LONG_TEXT, nullable=False),
    PrimaryKeyConstraint("run_id", "statement_number"),
)

result_statements = _table(
    "dq_result_statement",
    Column("run_id", ForeignKey(runs.c.id, ondelete="CASCADE"), nullable=False),
    Column("check_number", Integer, nullable=False),
    Column("statement_number", Integer, nullable=False),
    PrimaryKeyConstraint("run_id", "check_number", "statement_number"),
)

# A check's last row decides, so a waiver is ended by one that has already expired.
waivers = _table(
    "dq_waiver",
    Column("id", Integer, primary_key=True),
    Column("check_key", String(32), nullable=False),
    Column("name", LONG_TEXT, nullable=False),
    Column("reason", LONG_TEXT, nullable=False),
    Column("waived_by", Text, nullable=False),
    Column("created_at", TIME, nullable=False),
    Column("expires_at", TIME, nullable=False),
    Index("dq_waiver_by_check", "check_key"),
)

# An exclusion is ended by a row that `undoes` it.
exclusions = _table(
    "dq_exclusion",
    Column("id", Integer, primary_key=True),
    Column("subject", LONG_TEXT, nullable=False),
    Column("run_id", String(32)),
    Column("first_day", Date),
    Column("last_day", Date),
    Column("unique_codes", LONG_TEXT, nullable=False),
    Column("run_name", LONG_TEXT),
    Column("undoes", Integer),
    Column("reason", LONG_TEXT, nullable=False),
    Column("made_by", Text, nullable=False),
    Column("created_at", TIME, nullable=False),
)

# Times are microseconds since 1970.
alerts = _table(
    "dq_alert",
    Column("id", Integer, primary_key=True),
    Column("channel", String(32), nullable=False),
    Column("state", String(8), nullable=False),
    Column("title", LONG_TEXT, nullable=False),
    Column("message", LONG_TEXT),
    Column("created_at", BigInteger, nullable=False),
    Column("due_at", BigInteger),
    Column("robot", String(32)),
    Column("tried_at", BigInteger),
    Column("failure", Text),
    Column("outage", String(32)),
    Column("outage_is_over", Boolean),
    Column("streak", Integer),
    Column("streak_since", BigInteger),
    Index("dq_alert_by_state", "state", "channel"),
    Index("dq_alert_by_robot", "robot", "tried_at"),
    Index("dq_alert_by_outage", "channel", "outage"),
)

versions = _table(
    "dq_version",
    Column("version_num", String(32), nullable=False),
    PrimaryKeyConstraint("version_num", name="dq_version_pkc"),
)

UPSTREAM_TABLES = (upstream_results, upstream_history)
