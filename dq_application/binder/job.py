"""Binds a job's views, each when a writer first needs it, so that a broken one fails only the writers that do."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Protocol

from sqlglot import exp

from dq_application.algebra.building import select
from dq_application.algebra.expressions import Expression
from dq_application.algebra.relations import Scan
from dq_application.binder.aggregates import WINDOW_FUNCTIONS
from dq_application.binder.coercion import Context
from dq_application.binder.functions import FUNCTIONS
from dq_application.binder.queries import QueryBinder, terms_of
from dq_application.binder.scope import Scope, View
from dq_application.errors import (
    ApplicationError,
    InvalidJobError,
    QueryError,
    UnknownViewError,
    UnsupportedError,
    nearest,
)
from dq_application.job.model import (
    Diff,
    FileReader,
    FileWriter,
    Function,
    JdbcReader,
    Job,
    Reader,
    ReportWriter,
    Writer,
    without_view,
)
from dq_application.job.shards import shard_names
from dq_application.sql.parsing import SPARK, bare, parse_expression, parse_query

# A server, a backfill and a suite meet the same short texts again and again. The binder changes no tree.
_LONGEST_REMEMBERED = 2000
_remembered_query = lru_cache(maxsize=1024)(parse_query)


class Catalogue(Protocol):
    def describe(self, reader: Reader) -> Scan: ...

    def run_as_written(self, sql: str, views: Mapping[str, View], cause: UnsupportedError) -> Scan:
        """For SQL beyond the binder. Raises `cause` unless the engine is Spark itself."""


@dataclass
class _Pending:
    make: Callable[[], View]
    outcome: View | ApplicationError | None = None

    def get(self) -> View:
        if self.outcome is None:
            try:
                self.outcome = self.make()
            except ApplicationError as error:
                self.outcome = error
            except RecursionError:
                self.outcome = QueryError("the SQL is nested too deeply")
        if isinstance(self.outcome, ApplicationError):
            raise self.outcome
        return self.outcome


class JobBinder:
    """Making one checks all of the job's SQL, and raises InvalidJobError; it sends no query."""

    def __init__(self, job: Job, catalogue: Catalogue, context: Context) -> None:
        self._catalogue, self._context = catalogue, context
        for function in job.functions:
            check_function(function)
        self._views: dict[str, _Pending] = {}
        tables: dict[Reader, _Pending] = {}
        for reader in job.readers:
            table = tables.setdefault(without_view(reader), self._table(reader))
            if self._views.setdefault(reader.output_table.lower(), table) is not table:
                raise InvalidJobError(f"two different readers have the same output_table, {reader.output_table}")
            self._last = table
        for transformer in job.transformers:
            if transformer.tmp_table:
                self._views[transformer.tmp_table.lower()] = self._union(transformer.input_tables)
            self._last = self._query(transformer.sql, transformer.output_table)
            if transformer.diff:
                self._last = self._diff(self._last, transformer.diff)
            self._views[transformer.output_table.lower()] = self._last
        self._asked: dict[str, _Pending] = {}
        self._inputs = [self._input(writer) for writer in job.writers]

    def input_of(self, position: int) -> View:
        """The rows for the writer at `position`. Writers with the same SQL get the very same."""
        return self._inputs[position].get()

    def _input(self, writer: Writer) -> _Pending:
        if isinstance(writer, ReportWriter) or (not isinstance(writer, FileWriter) and writer.sql):
            self._asked[writer.sql] = self._asked.get(writer.sql) or self._query(writer.sql, "a writer")
            return self._asked[writer.sql]
        return self._union((writer.input_table,) if writer.input_table else ())

    def _table(self, reader: Reader) -> _Pending:
        if isinstance(reader, JdbcReader):
            shard_names(reader.table)
            for condition in filter(None, [reader.where, *(sql for _, sql in reader.conditions)]):
                parse_expression(condition, reader.database.kind)
        if not isinstance(reader, FileReader) and reader.sql:
            parse_query(reader.sql, reader.database.kind if isinstance(reader, JdbcReader) else SPARK)
        return _Pending(lambda: _view_of(self._catalogue.describe(reader)))

    def _union(self, names: tuple[str, ...]) -> _Pending:
        if not names:
            return self._last
        queries = (exp.select("*").from_(exp.table_(name, quoted=True)) for name in names)
        union = reduce(lambda a, b: exp.union(a, b, distinct=False), queries)  # type: ignore[arg-type,return-value]
        return self._query(union.sql("spark"), "input_table")

    def _diff(self, source: _Pending, diff: Diff) -> _Pending:
        from dq_application.binder.diffs import bind_diff

        target = self._union((diff.target,))
        return _Pending(lambda: bind_diff(self._context, diff, source.get(), target.get()))

    def _query(self, sql: str, owner: str) -> _Pending:
        try:
            tree = _remembered_query(sql) if len(sql) <= _LONGEST_REMEMBERED else parse_query(sql)
        except InvalidJobError as error:
            raise InvalidJobError(f"{owner}: {error}") from None
        views = dict(self._views)  # a later transformer may take over a name
        return _Pending(lambda: self._bind(sql, tree, views))

    def _bind(self, sql: str, tree: exp.Query, views: Mapping[str, _Pending]) -> View:
        def find_view(table: exp.Table) -> View:
            if table.db:
                raise UnsupportedError(f"the metastore table {table.db}.{table.name}")
            if table.name.lower() not in views:
                raise UnknownViewError(f"the job has no table {table.name}.{nearest(table.name, views)}")
            return views[table.name.lower()].get()

        binder = QueryBinder(self._context, find_view)
        try:
            return binder.bind(tree)
        except UnsupportedError as cause:
            tables = [table for table in tree.find_all(exp.Table) if not table.db and table.name.lower() in views]
            inputs = {table.name.lower(): find_view(table) for table in tables}
            if len(tables) == 1:
                inputs = {name: _prefiltered(view, tables[0], binder) for name, view in inputs.items()}
            return _view_of(self._catalogue.run_as_written(bare(sql), inputs, cause))


def check_function(function: Function) -> None:
    """On Spark, one with a built-in's name would also change the SQL that the planner writes."""
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", function.name):
        raise InvalidJobError(f"the name of the function {function.name} must be one word")
    if function.name.lower() in (*FUNCTIONS, *WINDOW_FUNCTIONS):
        raise InvalidJobError(f"the function {function.name} has the name of one of Spark's own; give it another")
    if not re.fullmatch(r"[\w.]+:\w+", function.reference):
        raise InvalidJobError(f"the function {function.name} should be given as my_module:my_function")


def _view_of(scan: Scan) -> View:
    return View(select(scan), tuple(field.name for field in scan.fields), scan.label)


def _prefiltered(view: View, table: exp.Table, binder: QueryBinder) -> View:
    """Apply what can be bound of the WHERE on `table`, which Spark would not send to a database."""
    query = table.parent_select
    is_alone = (
        query and isinstance(table.parent, exp.From) and not (query.args.get("joins") or query.args.get("laterals"))
    )
    is_plain = not any(table.args.get(key) for key in ("pivots", "sample", "laterals")) and not table.alias_column_names
    if query is None or not is_alone or not is_plain or table.root().find(exp.With):
        return view
    where: list[Expression] = []
    for term in terms_of(query):
        try:
            where.append(binder.expressions(Scope.of(view, table.alias_or_name)).condition(term))
        except ApplicationError:
            continue
    return View(select(view.relation, where=where), view.names, view.label)
