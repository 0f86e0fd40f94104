"""Writes a folder of rows from Spark's executors, and makes sure that all of them arrived."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from dq_application.engines.spark.store import spark_url
from dq_application.errors import QueryError
from dq_application.job.model import FileWriter
from dq_application.sources.files.stores import Entry, Store
from dq_application.sources.files.tables import is_visible
from dq_application.sources.files.whole_folders import whole_folder

_UNMARKED = {"mapreduce.fileoutputcommitter.marksuccessfuljobs": "false"}
# Spark's own defaults take a backslash for an escape, and trim what they write.
_CSV_WRITING = {"escape": '"', "ignoreLeadingWhiteSpace": "false", "ignoreTrailingWhiteSpace": "false"}


def rows_by_task(frame: Any) -> dict[int, int]:
    """For the tasks that have any."""
    return dict(frame.selectExpr("SPARK_PARTITION_ID() AS task").groupBy("task").count().collect())


def write_files(frame: Any, tasks: Collection[int], writer: FileWriter, store: Store, scratch: Path) -> None:
    """Each of `tasks` holds rows, and so must leave a file with its number."""
    is_lone_column = writer.serializer == "csv" and len(frame.columns) == 1 and not writer.partition_by
    with whole_folder(store, writer, scratch) as folder:
        before = set(_parts(store, folder))
        output = _lone_column(frame, writer) if is_lone_column else _output(frame, writer)
        mode = "overwrite" if writer.save_mode == "overwrite" else "append"
        output.mode(mode).options(**_UNMARKED).save(spark_url(frame.sparkSession, folder))
        parts = set(_parts(store, folder)) - before
        arrived = {int(found[1]) for part in parts if (found := re.match(r"part-(\d+)", part.name))}
        if tasks and not arrived.issuperset({0} if is_lone_column else tasks):
            raise QueryError(
                f"rows that Spark's executors wrote are not to be seen at {writer.path}; "
                "choose a place that the whole cluster shares, such as HDFS or S3"
            )
        for part in parts if is_lone_column else ():
            store.rename(part.url, f"{folder}/{part.name.replace('.txt', '.csv')}")
            store.remove(f"{folder}/.{part.name}.crc")


def _output(frame: Any, writer: FileWriter) -> Any:
    options = {**(_CSV_WRITING if writer.serializer == "csv" else {}), **dict(writer.options)}
    output = frame.write.format(writer.serializer).options(**options)
    return output.partitionBy(*writer.partition_by) if writer.partition_by else output


def _lone_column(frame: Any, writer: FileWriter) -> Any:
    """Spark's CSV writer would drop the blank line that stands for NULL."""
    from pyspark.sql import functions

    rows = frame.toDF("v").selectExpr("CAST(v AS STRING) AS v", "1 AS place")
    if dict(writer.options).get("header") == "true":
        rows = rows.union(frame.sparkSession.range(1).select(functions.lit(frame.columns[0]), functions.lit(0)))
    line = r"""IF(v RLIKE '\\A\\z|[",\r\n]', CONCAT('"', REPLACE(v, '"', '""'), '"'), COALESCE(v, ''))"""
    # Partitions are merged in any order.
    return rows.coalesce(1).sortWithinPartitions("place").selectExpr(line).write.format("text")


def _parts(store: Store, folder: str) -> Iterator[Entry]:
    for entry in store.entries(folder) if store.entry(folder) else ():
        if is_visible(entry.name):
            yield from _parts(store, entry.url) if entry.is_folder else [entry]
