"""A job: readers name tables, transformers name Spark SQL queries over them, and writers deliver rows."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Union

from dq_application.job.database import Database

RESULT_TABLE = "t_ds_dq_execute_result"
HISTORY_TABLE = "t_ds_dq_task_statistics_value"

TIME_ZONE_SETTING = "spark.sql.session.timeZone"
BUSINESS_TIME_SETTING = "spark.dq.businessTime"
SECRETS_SETTING = "spark.dq.hiddenSettings"
"""The names of settings that Spark's UI and event log must not show, with commas between them."""

FILE_FORMATS = ("parquet", "orc", "avro", "csv", "json", "xlsx")

MASK = "***"
CONDITION_PREFIX = "dq_breaks_"
DIFF_KIND, DIFF_COLUMNS = "diff_kind", "diff_columns"

Options = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class JdbcReader:
    """A table, or with `sql` the result of a query. `where` and `sql` are in the database's own SQL."""

    output_table: str
    database: Database
    table: str = ""
    """`orders`, `sales.orders` or `"Sales"."Orders"`. With a range, as in `orders_{0..63}`, many read as one."""
    where: str = ""
    sql: str = ""
    """Its columns are read as text. Beside it, a `table` with a range names shards that must be alike."""
    options: Options = ()
    conditions: Options = ()
    """Further columns, whose names start with CONDITION_PREFIX: 1 where a condition in the database's own SQL
    is false, else 0. No file writer shows them."""


@dataclass(frozen=True)
class HiveReader:
    """A table in Spark's metastore. Either name may have a range, and `sql` then reads ALL_SHARDS."""

    output_table: str
    database: str
    table: str
    sql: str = ""


@dataclass(frozen=True)
class FileReader:
    """A file, folder or glob, by its absolute path or its URL. Every column of a CSV file or a sheet is text."""

    output_table: str
    path: str
    format: str = ""
    """One of FILE_FORMATS. By default the engine finds it."""
    options: Options = ()


@dataclass(frozen=True)
class Diff:
    """Gives the rows that are `missing` from `target`, `extra` in it or `changed`, as DIFF_KIND says.

    Each has the key, DIFF_KIND, the names of the changed columns as DIFF_COLUMNS, and then `source_x` and `target_x`
    for each other column x. Names are the source's, unless it says otherwise.
    """

    target: str
    """A view."""
    key: tuple[str, ...]
    columns: tuple[str, ...] = ()
    """By default all, and both sides must have the same."""
    ignored: tuple[str, ...] = ()
    """Of either side."""
    renamed: Options = ()
    """The target's name for each."""
    tolerance: str = ""
    """By how much numbers may differ, in the columns that `tolerances` lacks."""
    tolerances: Options = ()
    shown: tuple[str, ...] = ()
    """The columns whose two values it gives. By default, all that it compares."""
    merged: tuple[str, ...] = ()
    """Compared too, and given beside the key: the source's value, or for an extra row the target's."""
    masked: tuple[str, ...] = ()
    must_mask: tuple[str, ...] = ()
    """Both as for a FileWriter. Either side's name masks both values."""


@dataclass(frozen=True)
class Transformer:
    output_table: str
    sql: str
    input_tables: tuple[str, ...] = ()
    """Their union, or by default the previous result, is visible as `tmp_table`."""
    tmp_table: str = ""
    diff: Diff | None = None
    """The result is then how the rows of `sql`, the source, differ from another view's."""


@dataclass(frozen=True)
class TableWriter:
    """Inserts the rows of `sql`, else of `input_table`, else of the last result."""

    database: Database
    table: str
    sql: str = ""
    input_table: str = ""
    save_mode: str = "append"
    name: str = ""
    must_exist: bool = False
    """A missing table is then an error, and is not created."""


@dataclass(frozen=True)
class FileWriter:
    """Writes a folder of `part-*` files, with `_SUCCESS` beside them once it is whole."""

    path: str
    input_table: str = ""
    serializer: str = "csv"
    save_mode: str = ""
    """By default, a path that is taken gets a numbered sibling, so that each attempt keeps its own rows."""
    partition_by: tuple[str, ...] = ()
    options: Options = ()
    """Spark's names, such as `header`."""
    limit: int | None = None
    omit_empty: bool = False
    """Make no folder when there is no row."""
    name: str = ""
    masked: tuple[str, ...] = ()
    """Columns whose values are written as MASK, if the rows have them."""
    must_mask: tuple[str, ...] = ()
    """Likewise, but a name that the rows lack is an error, since a typing mistake would show the values."""


@dataclass(frozen=True)
class ReportWriter:
    """Hands a few rows back to the caller."""

    sql: str
    name: str = ""
    columns_only: bool = False
    """Read no data, and hand back each column's `name`, Spark `type`, `length`, and type as `declared`."""


Reader = Union[JdbcReader, HiveReader, FileReader]
Writer = Union[TableWriter, FileWriter, ReportWriter]


def is_condition(column: str) -> bool:
    return column.startswith(CONDITION_PREFIX)


def breach_of(condition: str) -> str:
    """The SQL of a column of `JdbcReader.conditions`, which every database can read."""
    return f"CASE WHEN NOT ({condition}) THEN 1 ELSE 0 END"


def without_view(reader: Reader) -> Reader:
    """Equal for readers of the same rows."""
    return replace(reader, output_table="")


@dataclass(frozen=True)
class Function:
    """A Python function that the job's Spark SQL may call. Its annotations give its types."""

    name: str
    reference: str
    """`module:attribute`."""
    folder: str = ""
    """Where the module is, if it is not installed."""


@dataclass(frozen=True)
class Job:
    name: str
    readers: tuple[Reader, ...]
    transformers: tuple[Transformer, ...]
    writers: tuple[Writer, ...]
    settings: dict[str, str] = field(default_factory=dict)
    """Spark settings. Both engines follow TIME_ZONE_SETTING and BUSINESS_TIME_SETTING (ISO 8601, in that zone)."""
    functions: tuple[Function, ...] = ()
