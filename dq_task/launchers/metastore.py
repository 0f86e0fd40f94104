"""On its own cluster, Spark reads a Hive table through the metastore, not through HiveServer2."""

import re
from dataclasses import replace

from sqlglot import exp

from dq_application.job.model import HiveReader, JdbcReader, Job, Reader, breach_of
from dq_application.job.shards import ALL_SHARDS, is_sharded, without_ranges
from dq_application.sql.parsing import bare
from dq_task.compiler.views import view_table
from dq_task.errors import InputError
from dq_task.rules.trees import verbatim
from dq_task.rules.user_sql import split_name


def through_metastore(job: Job) -> Job:
    return replace(job, readers=tuple(map(_reader, job.readers)))


def _reader(reader: Reader) -> Reader:
    if not isinstance(reader, JdbcReader) or reader.database.kind != "hive":
        return reader
    if reader.database.is_on("require_partition_filter"):
        raise InputError(
            f"{reader.database}: require_partition_filter holds only through HiveServer2, with no `cluster`"
        )
    home = reader.database.name or "default"
    if reader.sql:
        return HiveReader(reader.output_table, home, "query", bare(reader.sql))
    if is_sharded(reader.table):
        return _of_shards(reader, home)
    parts = [part.name for part in split_name(reader.table)]
    *catalog, database, table = parts if len(parts) > 1 else (home, *parts)
    if not (reader.where or reader.conditions or catalog):
        return HiveReader(reader.output_table, database, table)
    rows = _filtered(reader, exp.table_(table, database, ".".join(catalog), quoted=True))
    return HiveReader(reader.output_table, "default" if catalog else database, table, rows)


def _of_shards(reader: JdbcReader, home: str) -> Reader:
    name = re.sub('[`"]', "", reader.table)
    *qualifiers, short_name = split_name(without_ranges(name))
    database, table = re.split(r"\.(?![^{}]*\})", name, maxsplit=1) if qualifiers else (home, name)
    rows = _filtered(reader, view_table(ALL_SHARDS, short_name.name))
    return HiveReader(reader.output_table, database, table, rows)


def _filtered(reader: JdbcReader, table: exp.Table) -> str:
    breaches = (exp.Alias(this=verbatim(breach_of(bare(sql))), alias=verbatim(name)) for name, sql in reader.conditions)
    rows = exp.select("*", *breaches).from_(table)
    if reader.where:
        rows.set("where", exp.Where(this=exp.Paren(this=verbatim(bare(reader.where)))))
    return rows.sql("spark")
