"""The job's readers and transformers. Equal ones are made once, and different ones never share a name."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain, count

from sqlglot import exp
from sqlglot.dialects.spark import Spark

from dq_application.job.model import CONDITION_PREFIX, Diff, JdbcReader, Reader, Transformer


def spark_sql(tree: exp.Expr) -> str:
    """Our trees are Spark's already. `generate` would search each of them for other dialects' constructs."""
    printer = Spark().generator()
    return printer.select_sql(tree) if isinstance(tree, exp.Select) else printer.sql(tree)


def select(*columns: exp.Expr, source: str | exp.Expr, where: exp.Expr | None = None) -> exp.Select:
    return exp.Select(
        expressions=list(columns),
        from_=exp.From(this=view_table(source) if isinstance(source, str) else source),
        where=None if where is None else exp.Where(this=where),
    )


def view_table(view: str, alias: str = "", *columns: str) -> exp.Table:
    names = [exp.to_identifier(column) for column in columns]
    table_alias = exp.TableAlias(this=exp.to_identifier(alias), columns=names) if alias else None
    return exp.Table(this=exp.to_identifier(view), alias=table_alias)


class Views:
    def __init__(self) -> None:
        self.readers: list[Reader] = []
        self.transformers: list[Transformer] = []
        self.row_counts: dict[object, str] = {}
        """Most checks of a table want this same view."""
        self._names: dict[Reader | Transformer | str, str] = {}
        self._taken: set[str] = set()
        self._unused: dict[str, Iterator[str]] = {}

    def read(self, stem: str, reader: Reader, hidden: Collection[str] = ()) -> str:
        """The view of `reader`, whose `output_table` is blank. Its name is none of the `hidden` ones."""
        if reader not in self._names or self._names[reader] in hidden:
            self._names[reader] = self._new_name(stem, hidden)
            self.readers.append(replace(reader, output_table=self._names[reader]))
        return self._names[reader]

    def condition_column(self, view: str, condition: str) -> str:
        """Adds to a database's reader, so that the checks of its table and filter go on sharing it."""
        position, reader = next(pair for pair in enumerate(self.readers) if pair[1].output_table == view)
        assert isinstance(reader, JdbcReader)
        names = {sql: name for name, sql in reader.conditions}
        name = names.setdefault(condition, f"{CONDITION_PREFIX}{len(names) + 1}")
        self.readers[position] = replace(reader, conditions=tuple((name, sql) for sql, name in names.items()))
        return name

    def define(self, stem: str, query: exp.Expr | str, hidden: Collection[str] = ()) -> str:
        sql = query if isinstance(query, str) else spark_sql(query)
        if sql not in self._names or self._names[sql] in hidden:
            self._names[sql] = self._new_name(stem, hidden)
            self.transformers.append(Transformer(self._names[sql], sql))
        return self._names[sql]

    def define_diff(self, source: exp.Expr, diff: Diff) -> str:
        transformer = Transformer("", spark_sql(source), diff=diff)
        if transformer not in self._names:
            self._names[transformer] = self._new_name("differing_rows", ())
            self.transformers.append(replace(transformer, output_table=self._names[transformer]))
        return self._names[transformer]

    def _new_name(self, stem: str, hidden: Collection[str]) -> str:
        """In lower-case ASCII, and with an underscore, so that it is no keyword and never needs quotes."""
        stem = "_".join(re.findall("[a-z0-9]+", stem.lower()))[:60]
        if not re.match("[a-z][a-z0-9]*_", stem):
            stem = f"source_{stem or 'table'}"
        candidates = self._unused.setdefault(stem, chain([stem], (f"{stem}_{number}" for number in count(2))))
        name = next(name for name in candidates if name not in self._taken and name not in hidden)
        self._taken.add(name)
        return name
