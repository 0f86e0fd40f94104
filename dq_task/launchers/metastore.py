"""On its own cluster, Spark reads a Hive table through the metastore, not through HiveServer2."""

from dataclasses import replace

from sqlglot import exp

from dq_application.job.model import HiveReader, JdbcReader, Job, Reader, breach_of
from dq_application.sql.parsing import bare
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
    parts = [part.name for part in split_name(reader.table)]
    *catalog, database, table = parts if len(parts) > 1 else (home, *parts)
    if not (reader.where or reader.conditions or catalog):
        return HiveReader(reader.output_table, database, table)
    breaches = (exp.Alias(this=verbatim(breach_of(bare(sql))), alias=verbatim(name)) for name, sql in reader.conditions)
    rows = exp.select("*", *breaches).from_(exp.table_(table, database, ".".join(catalog), quoted=True))
    if reader.where:
        rows.set("where", exp.Where(this=exp.Paren(this=verbatim(bare(reader.where)))))
    return HiveReader(reader.output_table, "default" if catalog else database, table, rows.sql("spark"))
