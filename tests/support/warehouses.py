"""MySQL 9, Trino and ClickHouse on loopback, and one way to fill a table in the last two."""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import ClassVar

from dq_application.job.database import Database
from dq_application.sources.databases.drivers import connect
from tests.support.programs import CONDA_PROGRAMS, conda_program
from tests.support.servers import HOST, PASSWORD, STARTUP_SECONDS, USER, Server, free_port, serving

_serial = count(1)


def trino_plugins():
    """They hold the JDBC drivers of many databases."""
    return conda_program("trino-server=434") / "opt/trino-server/plugin"


@dataclass(frozen=True)
class Warehouse:
    database: Database
    types: ClassVar[dict]
    """For those of MariaDB's types that have another name here."""

    @property
    def datasource(self):
        return {"url": self.database.jdbc_url, "user": self.database.user}

    def rows(self, sql):
        connection = connect(self.database, read_only=False)
        try:
            return connection.ask(sql)
        finally:
            connection.close()

    def create(self, table, columns, rows):
        """`columns` is written as for MariaDB."""
        declared = re.findall(r"(\w+) ((?:[^,(]|\([^)]*\))+)", columns)
        types = [self.type_name(kind) for _, kind in declared]
        self.create_empty(table, ", ".join(f"{name} {kind}" for (name, _), kind in zip(declared, types, strict=True)))
        values = (", ".join(map(self.constant, row, types, strict=True)) for row in rows)
        self.rows(f"INSERT INTO {table} {self.values([f'({row})' for row in values])}")

    def type_name(self, declared):
        return self.types.get(declared.partition("(")[0], declared)

    def create_empty(self, table, columns):
        self.rows(f"CREATE TABLE {table} ({columns})")

    def values(self, rows):
        return f"VALUES {', '.join(rows)}"

    def constant(self, value, type_name):
        text = "NULL" if value is None else "'" + str(value).replace("'", "''") + "'"
        return f"CAST({text} AS {type_name})"


class Trino(Warehouse):
    types: ClassVar[dict] = {"DATETIME": "TIMESTAMP(6)"}

    def scratch(self):
        name = f"scratch_{next(_serial)}"
        self.rows(f"CREATE SCHEMA memory.{name}")
        return Trino(replace(self.database, name=f"memory/{name}"))


class ClickHouse(Warehouse):
    types: ClassVar[dict] = {"DATETIME": "DateTime64(6, 'UTC')", "DATE": "Date32", "DOUBLE PRECISION": "Float64"}

    def scratch(self):
        name = f"scratch_{next(_serial)}"
        self.rows(f"CREATE DATABASE {name}")
        return ClickHouse(replace(self.database, name=name))

    def type_name(self, declared):
        return f"Nullable({super().type_name(declared)})"

    def create_empty(self, table, columns):
        self.rows(f"CREATE TABLE {table} ({columns}) ENGINE = MergeTree ORDER BY tuple()")

    def values(self, rows):
        return " UNION ALL ".join(f"SELECT {row[1:-1]}" for row in rows)

    def constant(self, value, type_name):
        return super().constant(value.replace("\\", "\\\\") if isinstance(value, str) else value, type_name)


@contextmanager
def start_mysql():
    daemon = conda_program("mysql-server") / "bin/mysqld"
    with tempfile.TemporaryDirectory(prefix="dq-mysql-") as folder:
        server = Server(Database("mysql", "mysql", HOST, free_port(), USER, PASSWORD), Path(folder, "log"))
        account = f"{USER}@'{HOST}'"
        Path(folder, "account.sql").write_text(
            f"CREATE USER {account} IDENTIFIED BY '{PASSWORD}';\nGRANT ALL ON *.* TO {account} WITH GRANT OPTION;\n"
        )
        shared = [daemon, "--no-defaults", f"--datadir={folder}/data", *["--user=root"] * (os.geteuid() == 0)]
        subprocess.run([*shared, "--initialize-insecure"], check=True, capture_output=True)
        address = [f"--bind-address={HOST}", f"--port={server.admin.port}", f"--socket={folder}/socket", "--mysqlx=OFF"]
        options = [f"--init-file={folder}/account.sql", "--skip-name-resolve", "--skip-log-bin"]
        with _serving([*shared, *address, *options], server.admin, server.log):
            yield server


@contextmanager
def start_trino():
    """It also answers to Presto's headers."""
    home, port = trino_plugins().parent, free_port()
    with tempfile.TemporaryDirectory(prefix="dq-trino-") as name:
        folder = Path(name)
        (folder / "etc/catalog").mkdir(parents=True)
        (folder / "plugin").mkdir()
        (folder / "plugin/memory").symlink_to(home / "plugin/memory")
        (folder / "etc/catalog/memory.properties").write_text("connector.name=memory\n")
        settings = {
            "node.environment": "test",
            "node.bind-ip": HOST,
            "node.internal-address": HOST,
            "http-server.http.port": port,
            "http-server.log.enabled": "false",
            "discovery.uri": f"http://{HOST}:{port}",
            "protocol.v1.alternate-header-name": "Presto",
        }
        (folder / "etc/config.properties").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        options = ["-Xmx2g", "-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=256m"]
        java = [home.parents[1] / "lib/jvm/bin/java", *options, "-cp", f"{home}/lib/*"]
        command = [*java, "-Djdk.attach.allowAttachSelf=true", "-Dconfig=etc/config.properties"]
        database = Database("trino", "memory/default", HOST, port, USER)
        probe = "CREATE TABLE IF NOT EXISTS ready AS SELECT 1 AS one"
        with _serving([*command, "io.trino.server.TrinoServer"], database, folder / "log", probe, cwd=folder):
            yield Trino(database)


@contextmanager
def start_clickhouse():
    engine = CONDA_PROGRAMS / "chdb-core"
    if not (engine / "chdb").exists():
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", engine, "chdb-core"]
        subprocess.run(install, check=True)
    with tempfile.TemporaryDirectory(prefix="dq-clickhouse-") as folder:
        database = Database("clickhouse", "default", HOST, free_port(), "default")
        front = [sys.executable, "-m", "tests.support.clickhouse_front", str(database.port), f"{folder}/data"]
        paths = os.pathsep.join(map(str, (engine, Path(__file__).parents[2])))
        with _serving(front, database, Path(folder, "log"), env=os.environ | {"PYTHONPATH": paths}):
            yield ClickHouse(database)


def _serving(command, database, log, probe="SELECT 1", **options):
    return serving(command, log, lambda: Warehouse(database).rows(probe), seconds=2 * STARTUP_SECONDS, **options)
