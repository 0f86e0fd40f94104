"""One way to fill, read and watch a database, whichever kind it is."""

import re
import sqlite3
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import date
from decimal import Decimal
from itertools import count
from urllib.parse import quote

import psycopg
import psycopg.sql
import pymysql
import pytest

STORES = ["sqlite", "mariadb", "postgres", pytest.param("mysql9", marks=pytest.mark.services)]
"""The fixtures of each kind of database that can be a store."""

_POSTGRES_LOG_ENTRY = re.compile(r"LOG:  (?:statement|execute [^:]*): (.*(?:\n\t.*)*)")

_serial = count(1)


def connect(database):
    if database.kind == "sqlite":
        return sqlite3.connect(database.name, isolation_level=None)
    login = {"host": database.host, "port": database.port, "user": database.user, "password": database.password}
    if database.kind == "postgresql":
        return psycopg.connect(**login, dbname=database.name, autocommit=True)
    return pymysql.connect(**login, database=database.name, charset="utf8mb4", autocommit=True, local_infile=True)


def url_with_login(database):
    if database.kind == "sqlite":
        return str(database)
    return f"{database.kind}://{database.user}:{quote(database.password, safe='')}@{database.address}/{database.name}"


def standard(columns):
    """MariaDB's column definitions in standard SQL."""
    return columns.replace("`", '"').replace("DATETIME", "TIMESTAMP")


class ScratchDatabase:
    """An open connection that commits each statement. Parameters are written `%s` on every kind."""

    def __init__(self, database, server=None):
        self.database = database
        self.server = server
        self.kind = database.kind
        self.name = database.name
        self.connection = connect(database)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.connection.close()

    @property
    def url(self):
        return url_with_login(self.database)

    @property
    def datasource(self):
        """Its entry in dq.yaml."""
        return {"url": self.url}

    def quote(self, name):
        mark = "`" if self.kind == "mysql" else '"'
        return mark + name.replace(mark, mark * 2) + mark

    def execute(self, sql, *params):
        self.rows(sql, *params)

    def rows(self, sql, *params):
        """A list of tuples."""
        with closing(self.connection.cursor()) as cursor:
            if params:
                cursor.execute(self._with_own_marks(sql), self._bindable(params))
            else:
                cursor.execute(sql)
            return list(cursor.fetchall()) if cursor.description else []

    def insert(self, table, rows):
        """`table` is SQL. Rows are tuples of all its columns, or dicts of some."""
        rows, columns = list(rows), ""
        if not rows:
            return
        if isinstance(rows[0], dict):
            columns = f" ({', '.join(map(self.quote, rows[0]))})"
            rows = [[row[column] for column in rows[0]] for row in rows]
        sql = f"INSERT INTO {table}{columns} VALUES ({', '.join(['%s'] * len(rows[0]))})"
        with closing(self.connection.cursor()) as cursor:
            cursor.executemany(self._with_own_marks(sql), [self._bindable(row) for row in rows])

    def create(self, table, columns, rows=()):
        """Make and fill a table. `columns` is written as for MariaDB: "id INT, `at` DATETIME"."""
        self.execute(f"CREATE TABLE {self.quote(table)} ({columns if self.kind == 'mysql' else standard(columns)})")
        self.insert(self.quote(table), rows)

    def reader(self, *tables, password="reader-pw-3Kd"):
        """Make an account that may only SELECT from `tables`, and give its login as a Database."""
        user = f"reader_{next(_serial)}"
        if self.kind == "mysql":
            account = f"{user}@'{self.database.host}'"
            self.execute(f"CREATE USER {account} IDENTIFIED BY %s", password)
        else:
            account = user
            self.execute(f"CREATE USER {account} PASSWORD {psycopg.sql.quote(password)}")
            self.execute(f"REVOKE TEMPORARY ON DATABASE {self.quote(self.name)} FROM PUBLIC")
        for table in tables:
            self.execute(f"GRANT SELECT ON {self.quote(table)} TO {account}")
        return replace(self.database, user=user, password=password)

    @contextmanager
    def statements(self):
        """A list that, once the block ends, holds all that the server was sent during it."""
        seen = []
        if self.kind == "mysql":
            self.execute("TRUNCATE mysql.general_log")
            self.execute("SET GLOBAL general_log = ON")
            try:
                yield seen
            finally:
                self.execute("SET GLOBAL general_log = OFF")
            others = "command_type IN ('Query', 'Execute') AND thread_id <> CONNECTION_ID()"
            seen.extend(sql for (sql,) in self.rows(f"SELECT argument FROM mysql.general_log WHERE {others}"))
        else:
            self.execute(f"ALTER DATABASE {self.quote(self.name)} SET log_statement = 'all'")
            start = self.server.log.stat().st_size
            try:
                yield seen
            finally:
                self.execute(f"ALTER DATABASE {self.quote(self.name)} RESET log_statement")
            seen.extend(_POSTGRES_LOG_ENTRY.findall(self.server.log.read_bytes()[start:].decode(errors="replace")))

    def _with_own_marks(self, sql):
        return sql.replace("%s", "?") if self.kind == "sqlite" else sql

    def _bindable(self, values):
        if self.kind != "sqlite":
            return tuple(values)
        return tuple(str(value) if isinstance(value, Decimal | date) else value for value in values)
