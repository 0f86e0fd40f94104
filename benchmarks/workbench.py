"""The servers and tables that rows run on, each made when it is first asked for."""

import shutil
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb
from pyarrow.parquet import ParquetWriter

from dq_application.job.database import Database
from tests.support.databases import ScratchDatabase
from tests.support.servers import start_mariadb, start_postgres

SERVER_CACHE = "6144M"  # holds every table, so that no run waits for the disk


@dataclass(frozen=True)
class FileFolder:
    file: Path

    @property
    def datasource(self):
        return {"path": str(self.file.parent)}


@contextmanager
def open_workbench(scale):
    with ExitStack() as stack:
        yield Workbench(stack, scale)


class Workbench:
    def __init__(self, stack, scale):
        self.scale = scale
        self.servers = {}
        self.stack = stack
        self._loaded = {}

    def new_folder(self):
        return Path(self.stack.enter_context(tempfile.TemporaryDirectory(prefix="dq-bench-")))

    def new_database(self, kind):
        if kind not in self.servers:
            start = {"mysql": start_mariadb, "postgresql": start_postgres}[kind]
            self.servers[kind] = self.stack.enter_context(start(SERVER_CACHE))
        return self.stack.enter_context(self.servers[kind].database())

    def place_of(self, table):
        """A database or a folder that holds it as `orders`."""
        if table not in self._loaded:
            print(f"  loading {round(table.rows * self.scale):,} rows into {table.kind}", file=sys.stderr)
            self._loaded[table] = getattr(self, f"_write_{table.kind}", self._load)(table)
        return self._loaded[table]

    def _write_parquet(self, table):
        file, batches = (
            self.new_folder() / "orders.parquet",
            duckdb.sql(table.query(self.scale)).to_arrow_reader(1 << 20),
        )
        # Spark's fast reader refuses some of the pages that DuckDB itself writes.
        with ParquetWriter(file, batches.schema) as writer:
            for batch in batches:
                writer.write_batch(batch)
        return FileFolder(file)

    def _write_csv(self, table):
        file = self.new_folder() / "orders.csv"
        duckdb.execute(f"COPY ({table.query(self.scale)}) TO '{file}'")
        return FileFolder(file)

    def _write_sqlite(self, table):
        database = self.stack.enter_context(ScratchDatabase(Database("sqlite", str(self.new_folder() / "shop.db"))))
        rows = duckdb.sql(f"SELECT COLUMNS(*)::VARCHAR FROM ({table.query(self.scale)})").fetchall()
        database.execute("BEGIN")
        database.create("orders", table.columns, rows)
        database.execute("COMMIT")
        return database

    def _load(self, table):
        file, database = self.new_folder() / "orders.tsv", self.new_database(table.kind)
        duckdb.execute(rf"COPY ({table.query(self.scale)}) TO '{file}' (DELIMITER '\t', HEADER false, NULL '\N')")
        if database.kind == "mysql":  # else it refuses 200 columns, for what they might hold
            database.execute("SET innodb_strict_mode = OFF")
        database.create("orders", table.columns)
        if database.kind == "mysql":
            database.execute("LOAD DATA LOCAL INFILE %s INTO TABLE orders", str(file))
            database.execute("ANALYZE TABLE orders")
        else:
            with (
                database.connection.cursor() as cursor,
                cursor.copy("COPY orders FROM STDIN") as copy,
                file.open("rb") as rows,
            ):
                shutil.copyfileobj(rows, copy)
            database.execute("VACUUM ANALYZE orders")
        file.unlink()
        return database
