"""What a compiled job reads, going by its SQL."""

from collections.abc import Collection

from sqlglot import exp

from dq_application.dialects.database import name_parts
from dq_application.job.model import JdbcReader, Job
from dq_application.job.shards import shard_names
from dq_application.sql.parsing import SPARK
from dq_task.reach.opaque_sql import opaque_part
from dq_task.reach.table_names import tables_in
from dq_task.rules.user_sql import expression_tree, query_tree


def read_by(reader: JdbcReader) -> tuple[list[list[str]], list[str]]:
    """The tables that it names, and for each piece of its SQL what may read more."""
    kind, opaque_parts = reader.database.kind, []
    names = list(map(name_parts, shard_names(reader.table))) if reader.table else []
    conditions = (reader.where, *(sql for _, sql in reader.conditions))
    for sql, parse in ((reader.sql, query_tree), *((condition, expression_tree) for condition in conditions)):
        if sql:
            tree = parse(sql, kind)
            opaque_parts.append(opaque_part(sql, tree, kind))
            names += tables_in(tree, kind)
    return names, opaque_parts


def views_of(job: Job) -> set[str]:
    return {each.output_table.lower() for each in (*job.readers, *job.transformers)}


def beyond_views(tree: exp.Expr, views: Collection[str]) -> list[str]:
    """The names that Spark would look up in the metastore, or among files."""
    names = (".".join(name) for name in tables_in(tree, SPARK))
    return [name for name in names if name.lower() not in views]
