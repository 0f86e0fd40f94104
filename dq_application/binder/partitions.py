"""Which `dt=…` folders of a file table a job can do without.

This is settled from the SQL as written, before it is bound: binding needs the table's columns, and those should come
from the wanted files alone. The queries keep their filters, so to want too much is never wrong.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from sqlglot import exp

from dq_application.algebra.building import select
from dq_application.algebra.expressions import Column, Expression, all_of, any_of, columns_in
from dq_application.algebra.relations import Field, Scan, distinct_names
from dq_application.algebra.types import INT, TEXT
from dq_application.binder.coercion import Context
from dq_application.binder.queries import QueryBinder, terms_of
from dq_application.binder.scope import Scope, View
from dq_application.dialects.base import Dialect
from dq_application.errors import ApplicationError, UnsupportedError
from dq_application.job.model import FileReader, FileWriter, Job, ReportWriter, without_view
from dq_application.sql.parsing import parse_query


class WantedPartitions:
    """A partition is wanted if the WHERE of any query on the table may keep some of its rows."""

    def __init__(
        self, job: Job, reader: FileReader, context: Context, dialect: Dialect, ask: Callable[[str], Sequence[Any]]
    ) -> None:
        self._job, self._dialect, self._ask = job, dialect, ask
        table = without_view(reader)
        self._names = {other.output_table.lower() for other in job.readers if without_view(other) == table}
        self._binder = QueryBinder(context, _no_table)

    def __call__(self, keys: Sequence[str], folders: Sequence[Sequence[str | None]]) -> list[bool]:
        scan = self._scan_of(keys, folders)
        *columns, number = scan.outputs
        view = View(select(scan, [(column.name, column) for column in columns]), tuple(keys), scan.label)
        filters = [list(self._terms(table, view)) for table in self._mentions]
        if filters and all(filters) and not self._is_read_whole():
            with suppress(ApplicationError):  # the query itself will say what is wrong with its filter
                wanted = select(scan, [(number.name, number)], [any_of(map(all_of, filters))])
                positions = {position for (position,) in self._ask(self._dialect.query(wanted))}
                return [position in positions for position in range(len(folders))]
        return [True] * len(folders)

    @cached_property
    def _mentions(self) -> list[exp.Table]:
        writers = [writer for writer in self._job.writers if not isinstance(writer, FileWriter) and writer.sql]
        queries = [parse_query(part.sql) for part in (*self._job.transformers, *writers)]
        return [table for query in queries for table in query.find_all(exp.Table) if table.name.lower() in self._names]

    def _is_read_whole(self) -> bool:
        """By a component that names it as its input, or takes whatever came before it."""
        job, last_reader = self._job, self._job.readers[-1].output_table
        inputs = [name for transformer in job.transformers for name in transformer.input_tables]
        inputs += [transformer.diff.target for transformer in job.transformers if transformer.diff]
        inputs += [last_reader for first in job.transformers[:1] if first.tmp_table and not first.input_tables]
        for writer in job.writers:
            if isinstance(writer, FileWriter) or not (isinstance(writer, ReportWriter) or writer.sql):
                inputs.append(writer.input_table or ("" if job.transformers else last_reader))
        return not self._names.isdisjoint(map(str.lower, inputs))

    def _terms(self, table: exp.Table, view: View) -> Iterator[Expression]:
        """Those of the WHERE around `table` that need no other columns than the view's."""
        query = table.parent_select
        if query is None or not _is_filtered_by(query, table):
            return
        for term in terms_of(query):
            with suppress(ApplicationError):
                condition = self._binder.expressions(Scope.of(view, table.alias_or_name)).condition(term)
                if columns_in(condition):
                    yield condition

    def _scan_of(self, keys: Sequence[str], folders: Sequence[Sequence[str | None]]) -> Scan:
        """A row for each folder: its values, and then its position."""
        *names, number = distinct_names([*keys, "position"])
        columns = [*(Column(name, TEXT) for name in names), Column(number, INT)]
        rows = ", ".join(
            f"({', '.join(self._dialect.literal(value, TEXT) for value in values)}, {position})"
            for position, values in enumerate(folders)
        )
        header = ", ".join(self._dialect.identifier(column.name) for column in columns)
        sql = f"(SELECT * FROM (VALUES {rows}) AS folders({header}))"
        return Scan("the partitions", sql, tuple(Field(column.name, column.type) for column in columns))


def _is_filtered_by(query: exp.Select, table: exp.Table) -> bool:
    """Whether to drop rows of the table before the WHERE is the same as to drop them in it."""
    joins = query.args.get("joins") or []
    is_direct = isinstance(table.parent, (exp.From, exp.Join)) and table.parent.parent is query
    is_plain = not table.alias_column_names and not any(
        part.args.get(key) for part in (query, table) for key in ("pivots", "sample", "laterals")
    )
    if isinstance(table.parent, exp.Join):
        return is_direct and is_plain and all(not join.side and join.kind in ("", "INNER", "CROSS") for join in joins)
    return is_direct and is_plain and all(join.side in ("", "LEFT") for join in joins)


def _no_table(table: exp.Table) -> View:
    raise UnsupportedError("a subquery in a filter on partitions")
