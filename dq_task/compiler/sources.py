"""Gives each table that a check or its SQL names a reader."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from sqlglot import exp

from dq_application.job.database import Database
from dq_application.job.locations import Location
from dq_application.job.model import JdbcReader
from dq_application.job.shards import is_sharded, shard_names, without_ranges
from dq_application.sources.files.file_formats import without_ending
from dq_task.check import Check, Table
from dq_task.compiler.files import file_reader
from dq_task.compiler.splicing import splice_filtered_table, splice_views
from dq_task.compiler.views import Views, select, view_table
from dq_task.rules.measures import Query
from dq_task.rules.trees import column, verbatim
from dq_task.rules.user_sql import SOURCE_MARK, TARGET_MARK, as_value_error, expression_tree, query_tree, split_name

if TYPE_CHECKING:
    from dq_task.configuration.config import Config

_MAY_NAME_A_TABLE = re.compile(rf"\bfrom\b|{SOURCE_MARK}|{TARGET_MARK}", re.IGNORECASE)


class Sources:
    """Raises ValueError for a table that the input may not name."""

    def __init__(self, config: Config, views: Views) -> None:
        self._views = views
        self._datasource = cache(config.datasource)
        self._csv_options = config.csv_options
        self._own = config.own_datasources
        self._file_reader = cache(file_reader)
        self.sensitive_columns = config.sensitive_columns

    def view(self, table: Table, hidden: Collection[str] = ()) -> str:
        """A filter in the database's own SQL is applied here. One in Spark SQL is `condition`."""
        place = self._place(table)
        if not isinstance(place, Database):
            own, options = self._own.get(table.datasource), self._csv_options(table.datasource)
            if own and own.frames:
                return self._views.read(self._stem(table), own.frame(table.name), hidden)
            file = self._file_reader(place, own.file_of(table.name) if own else table.name, **options)
            view = self._views.read(self._stem(table), file, hidden)
            if own and own.columns:
                renamed = select(exp.Star(), source=view_table(view, "q", *own.columns))
                return self._views.define(f"{view}_renamed", renamed, hidden)
            return view
        with as_value_error():
            shard_names(table.name)
        reader = JdbcReader("", place, table.name, where=table.filter if table.own_sql else "")
        return self._views.read(self._stem(table), reader, hidden)

    def rows(self, table: Table) -> exp.Table:
        """What `condition` applies to: the view, under the table's own name if the filter says `orders.id`."""
        rows = view_table(self.view(table))
        if table.filter and not table.own_sql:
            is_file = not isinstance(self._place(table), Database)
            name = Path(without_ending(table.name)).name if is_file else split_name(without_ranges(table.name))[-1].name
            qualifiers = {node.table.lower() for node in expression_tree(table.filter).find_all(exp.Column)}
            if name.lower() in qualifiers:
                rows.set("alias", exp.TableAlias(this=exp.to_identifier(name, quoted=True)))
        return rows

    def condition(self, table: Table, check: Check) -> exp.Expr | None:
        return None if table.own_sql or not table.filter else self._in_spark(table.filter, table, check)

    def breach(self, sql: str, table: Table, check: Check) -> exp.Expr:
        """True of the rows that make the user's condition false."""
        if not table.own_sql:
            return exp.Not(this=self._in_spark(sql, table, check))
        sql = splice_filtered_table(sql, self._grammar(table), table.name, table.filter, is_query=False)
        return column(self._views.condition_column(self.view(table), sql)).eq(1)

    def holds(self, sql: str, table: Table, check: Check) -> exp.Expr:
        return self.breach(f"NOT ({sql})", table, check) if table.own_sql else self._in_spark(sql, table, check)

    def _grammar(self, table: Table) -> str:
        place = self._place(table)
        assert isinstance(place, Database)
        return place.kind

    def _in_spark(self, sql: str, table: Table, check: Check) -> exp.Expr:
        if _MAY_NAME_A_TABLE.search(sql):
            sql = self._with_views(sql, expression_tree(sql), table, check, sees_filter=False)
        return exp.Paren(this=verbatim(sql))

    def filtered_view(self, table: Table, check: Check, hidden: Collection[str] = ()) -> str:
        condition = self.condition(table, check)
        if condition is None:
            return self.view(table, hidden)
        rows = select(exp.Star(), source=self.rows(table), where=condition)
        return self._views.define(f"{self._stem(table)}_filtered", rows, hidden)

    def query_view(self, query: Query, table: Table, check: Check) -> str:
        """Other tables in the query are looked for beside `table`."""
        place = self._place(table)
        if table.own_sql and isinstance(place, Database):
            self._refuse_moved_marks(query_tree(query.sql, place.kind), check)
            sql = splice_filtered_table(query.sql, place.kind, table.name, table.filter)
            shards = table.name if is_sharded(table.name) else ""
            return self._views.read("own_query", JdbcReader("", place, shards, sql=sql))
        sql = self._with_views(query.sql, query_tree(query.sql), table, check, query.sees_filter)
        return self._views.define("own_query", sql)

    def _with_views(self, sql: str, tree: exp.Expr, home: Table, check: Check, sees_filter: bool) -> str:
        def find_view(name: Sequence[exp.Identifier], hidden: Collection[str]) -> str:
            if name[-1].name == SOURCE_MARK:
                return self.filtered_view(check.table, check, hidden) if sees_filter else self.view(check.table, hidden)
            if name[-1].name == TARGET_MARK:
                if check.target is None:
                    raise ValueError("${target_table} has no value, since the rule has no target")
                return self.view(check.target, hidden)
            return self.view(self._table_named(name, home), hidden)

        self._refuse_moved_marks(tree, check)
        return splice_views(sql, tree, find_view)

    def _refuse_moved_marks(self, tree: exp.Expr, check: Check) -> None:
        """A mark is replaced with all that qualifies it, so `archive.${src_table}` would read the wrong table."""
        tables = {SOURCE_MARK: check.table, TARGET_MARK: check.target}
        for node in tree.find_all(exp.Table):
            table = tables.get(node.name)
            qualifier = ".".join(part.name for part in node.parts[:-1])
            if table and qualifier and qualifier.lower() != self._database_name(table).lower():
                raise ValueError(
                    f"the placeholder after {qualifier}. is the check's own table; write out the other's name"
                )

    def _table_named(self, name: Sequence[exp.Identifier], home: Table) -> Table:
        place = self._place(home)
        parts = [part.name for part in split_name(without_ranges(home.name))]
        # A schema may be named like its database.
        in_home_schema = [part.name.lower() for part in name[:-1]] == [part.lower() for part in parts[:-1]]
        in_database = len(name) > 1 and name[0].name.lower() == self._database_name(home).lower() and not in_home_schema
        if in_database:
            name = name[1:]
        written = ".".join(part.name for part in name)
        if not isinstance(place, Database):
            spelling, own_names = written, [home.name, without_ending(home.name)]
        else:
            spelling = ".".join(part.sql() for part in name)
            own_names = [".".join(parts), *([] if in_database else parts[-1:])]
        # The stem is what upstream calls the table's view. Like Spark, we ignore the case of a plain name.
        is_home = written in own_names or (
            len(name) == 1 and written.lower() in map(str.lower, [*own_names, self._stem(home)])
        )
        return replace(home, name=home.name if is_home else spelling, filter="")

    def _place(self, table: Table) -> Database | Path | Location:
        place = self._datasource(table.datasource)
        if table.database and isinstance(place, Database) and place.kind != "sqlite":
            return replace(place, name=table.database)
        return place

    def _database_name(self, table: Table) -> str:
        place = self._place(table)
        if isinstance(place, Database) and place.kind != "sqlite":
            return place.name
        return table.database or table.datasource

    def _stem(self, table: Table) -> str:
        return f"{self._database_name(table)}_{without_ending(table.name)}"
