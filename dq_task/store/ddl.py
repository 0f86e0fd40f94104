"""The store's DDL, for DBAs. `python -m dq_task.store.ddl sql` rewrites the files in sql/."""

import sys
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import ClauseElement, make_url
from sqlalchemy.schema import CreateIndex, CreateTable

from dq_task.store import tables
from dq_task.store.schema import all_metadata

KINDS = ("mysql", "postgresql", "sqlite")

_HEADER = """\
-- The tables of dq's store, version {version}. dq creates them itself when its account may.
-- DolphinScheduler's two tables are left as they are if they exist.
-- Generated from dq_task/store by `python -m dq_task.store.ddl sql`.
"""


def ddl(kind: str) -> str:
    dialect = make_url(f"{kind}://").get_dialect()()
    compiled = (str(each.compile(dialect=dialect, compile_kwargs={"literal_binds": True})) for each in _statements())
    tidy = (text.strip().replace(" \n", "\n").expandtabs(4) + ";\n" for text in compiled)
    return "\n".join([_HEADER.format(version=tables.VERSION), *tidy])


def _statements() -> Iterator[ClauseElement]:
    for table in (table for metadata in all_metadata() for table in metadata.sorted_tables):
        yield CreateTable(table, if_not_exists=table in tables.UPSTREAM_TABLES)
        yield from map(CreateIndex, sorted(table.indexes, key=lambda index: str(index.name)))
    yield tables.versions.insert().values(version_num=tables.VERSION)


if __name__ == "__main__":
    for kind in KINDS:
        Path(sys.argv[1], f"{kind}.sql").write_text(ddl(kind), encoding="utf-8")
