"""Connections through JDBC, in Spark's own JVM, so that a cluster needs no Python driver."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JError, Py4JJavaError

from dq_application.algebra.relations import Field
from dq_application.dialects.database import find_table, name_parts
from dq_application.dialects.generic import jdbc_field
from dq_application.errors import UnavailableError
from dq_application.job.database import Database
from dq_application.job.mysql_tls import tls_mode
from dq_application.job.vendor_urls import ORACLE_ADDRESS_PARAMETERS
from dq_application.sources.databases.connection import (
    CONNECT_SECONDS,
    Answer,
    Connection,
    login_failure,
    query_failure,
)

_SYSTEM_JARS = Path("/usr/share/java")
# How Debian names the jars that it has.
_JAR_NAMES = {
    "com.mysql.cj.jdbc.Driver": "mysql-connector",
    "org.mariadb.jdbc.Driver": "mariadb-java-client",
    "org.postgresql.Driver": "postgresql",
    "org.sqlite.JDBC": "sqlite-jdbc",
}
_MILLISECONDS = str(CONNECT_SECONDS * 1000)
_MYSQL_PROPERTIES = {"connectTimeout": _MILLISECONDS, "allowLoadLocalInfile": "false", "allowLocalInfile": "false"}
_PROPERTIES = {
    **dict.fromkeys(("mysql", "starrocks", "doris"), _MYSQL_PROPERTIES),
    "clickhouse": {"connect_timeout": _MILLISECONDS, "socket_timeout": str(24 * 3600 * 1000)},
    "oracle": {"oracle.net.CONNECT_TIMEOUT": _MILLISECONDS},
    "postgresql": {"connectTimeout": str(CONNECT_SECONDS), "loginTimeout": str(CONNECT_SECONDS)},
    "sqlite": {"busy_timeout": "30000"},
}


@dataclass(frozen=True)
class JdbcLogin:
    url: str
    driver: str
    properties: dict[str, str]


class JdbcDrivers:
    """Looks on Spark's class path, then in `jars`, then among the system's jars."""

    def __init__(self, session: Any, jars: Sequence[str]) -> None:
        self._session, self._jars = session, list(jars)
        self.loader = session._jsparkSession.sharedState().jarClassLoader()
        self._found: dict[tuple[str, str], str] = {}

    def login(self, database: Database, read_only: bool) -> JdbcLogin:
        key = (database.kind, database.driver or database.setting("driver"))
        driver = self._found[key] = self._found.get(key) or self._find(database, key[1])
        properties = {**_PROPERTIES.get(database.kind, {}), **dict(database.parameters)}
        properties.pop("driver", None)
        if database.kind == "sqlite":
            return JdbcLogin(database.jdbc_url, driver, properties | ({"open_mode": "1"} if read_only else {}))
        login = {"user": database.user, "password": database.password}
        properties |= {name: value for name, value in login.items() if value}
        url = database.other_url or database.jdbc_url.partition("?")[0]
        if database.kind == "oracle":  # these are in the URL
            properties = {key: value for key, value in properties.items() if key not in ORACLE_ADDRESS_PARAMETERS}
        elif database.kind == "sqlserver":
            url = url.partition(";")[0]
            properties |= {"databaseName": database.name} if database.name else {}
        elif driver.startswith("com.mysql"):
            url = f"jdbc:mysql:{url.split(':', 2)[2]}"
            # This size asks for a stream. The other way, a cursor, is not there on StarRocks and Doris.
            properties |= {"fetchsize": str(-(2**31)), "characterEncoding": "UTF-8", "sslMode": tls_mode(database)}
        elif driver.startswith("org.mariadb"):
            # Spark reads MySQL's types rightly only under MySQL's own scheme.
            url = f"jdbc:mysql:{url.split(':', 2)[2]}?permitMysqlScheme"
            properties |= _mariadb_tls(tls_mode(database))
        return JdbcLogin(url, driver, properties)

    def _find(self, database: Database, named: str) -> str:
        # ODBC's drivers are named in the same parameter.
        classes = list(dict.fromkeys([*([named] if "." in named else []), *database.traits.jdbc_drivers]))
        if database.other_url and not (classes and database.other_url.lower().startswith("jdbc:")):
            raise UnavailableError(f"on Spark, {database} needs a jdbc: URL that names its class, as in ?driver=a.b.C")
        if not classes:
            raise UnavailableError(f"Spark cannot read {database} through JDBC; use the embedded engine or a cluster")
        for jars in self._places([_JAR_NAMES[name] for name in classes if name in _JAR_NAMES]):
            for jar in jars:
                self._session._jsparkSession.sessionState().resourceLoader().addJar(jar)
                with suppress(Py4JError):  # without this, Spark cannot read the errors of the driver's tasks
                    self.loader.getParent().addURL(self._session._jvm.java.io.File(jar).toURI().toURL())
            for name in classes:
                with suppress(Py4JError):
                    self.loader.loadClass(name)
                    return name
        raise UnavailableError(
            f"Spark has no JDBC driver for {database.kind}: {' or '.join(classes)} is missing. "
            f"Put its jar on Spark's class path, or list it under spark.jars in dq.yaml"
        )

    def _places(self, stems: list[str]) -> Iterator[list[str]]:
        given, self._jars = self._jars, []
        yield [str(jar) for place in given for jar in _jars_at(place)]
        for stem in dict.fromkeys(stems):
            yield [
                os.path.realpath(jar)
                for jar in sorted(_SYSTEM_JARS.glob(f"{stem}*.jar"), key=lambda jar: len(jar.name))[:1]
            ]


def _jars_at(place: str) -> list[Path]:
    if not Path(place).exists():
        raise UnavailableError(f"spark.jars: there is no {place}")
    return sorted(Path(place).glob("*.jar")) if Path(place).is_dir() else [Path(place)]


def _mariadb_tls(mode: str) -> dict[str, str]:
    """Before its release 3, MariaDB's driver ignores sslMode."""
    if mode == "REQUIRED":
        return {"useSsl": "true", "trustServerCertificate": "true"}
    return {"useSsl": "true"} if mode.startswith("VERIFY") else {}


class JdbcConnection(Connection):
    def __init__(self, drivers: JdbcDrivers, jvm: Any, database: Database, read_only: bool) -> None:
        self._database, login = database, drivers.login(database, read_only)
        properties = jvm.java.util.Properties()
        for key, value in login.properties.items():
            properties.setProperty(key, value)
        try:
            self._native = drivers.loader.loadClass(login.driver).newInstance().connect(login.url, properties)
        except Py4JJavaError as error:
            raise login_failure(database, str(error.java_exception.getMessage())) from None
        if self._native is None:
            raise login_failure(database, f"the driver {login.driver} is for another kind of database")
        if read_only and (database.other_url or database.kind == "clickhouse"):
            with suppress(Py4JError):  # their dialects have no statement for it, and to some drivers it is only a hint
                self._native.setReadOnly(True)
        self._statement = self._native.createStatement()
        with suppress(Py4JJavaError):
            self._statement.setEscapeProcessing(False)

    def send(self, sql: str) -> Answer:
        with self._failures(sql):
            if not self._statement.execute(sql):
                return Answer([], [])
            results = self._statement.getResultSet()
            facts = results.getMetaData()
            positions = range(1, facts.getColumnCount() + 1)
            columns, rows, read = [facts.getColumnLabel(position) for position in positions], [], results.getString
            while results.next():
                rows.append(tuple(map(read, positions)))
            results.close()
            return Answer(columns, rows)

    def quoted(self, name: str) -> str:
        return self._quote + name.replace(self._quote, self._quote * 2) + self._quote if self._quote else name

    @cached_property
    def _quote(self) -> str:
        return str(self._native.getMetaData().getIdentifierQuoteString() or "").strip()

    def find_columns(self, table: str) -> tuple[str, tuple[Field, ...]]:
        *place, _ = name_parts(table)
        with self._failures(table):
            schema = place[-1] if place else self._current_schema()
            listing, found = self._native.getMetaData().getTables(None, None, "%", None), []
            while listing.next():
                # Some databases call their schemas catalogs.
                owner = listing.getString(2) or listing.getString(1) or ""
                if not schema or owner.lower() == schema.lower():
                    found.append((*place[:-1], *filter(None, [owner]), listing.getString(3)))
            listing.close()
        sql = ".".join(map(self.quoted, find_table(self._database, table, found)))
        with self._failures(sql):
            facts = self._statement.executeQuery(f"SELECT * FROM {sql} WHERE 1 = 0").getMetaData()
            getters = (facts.getColumnLabel, facts.getColumnType, facts.getPrecision, facts.getScale)
            return sql, tuple(jdbc_field(*(get(n + 1) for get in getters)) for n in range(facts.getColumnCount()))

    def _current_schema(self) -> str:
        with suppress(Py4JError):  # older drivers lack the call
            return str(self._native.getSchema() or self._native.getCatalog() or "")
        return ""

    def cancel(self) -> None:
        self._statement.cancel()

    def close(self) -> None:
        with suppress(Py4JError):
            self._native.close()

    @contextmanager
    def _failures(self, sql: str) -> Iterator[None]:
        try:
            yield
        except Py4JJavaError as error:
            cause, state = error.java_exception, ""
            with suppress(Py4JError):
                state = cause.getSQLState() or ""
            message = str(cause.getMessage()).removeprefix("ERROR: ")
            raise query_failure(
                self._database, sql, message.partition(") ")[2] if message.startswith("(conn=") else message, state
            ) from None
