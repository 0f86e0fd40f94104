"""The kinds of database. A new one takes an entry here, a dialect, and a connection if it has its own protocol.

Any other URL goes through SQLAlchemy, to one of its dialects or to a plugin's source.
"""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class DatabaseKind:
    """Classes are named as `module.Class`, so that a job imports only those that it uses."""

    port: int
    dialect: str
    """In the package `dialects`."""
    connection: str
    """In the package `sources.databases`, for the embedded engine."""
    jdbc_drivers: tuple[str, ...] = ()
    """Best first."""
    other_schemes: tuple[str, ...] = ()
    extra: str = ""
    """The one that installs its Python driver."""


_MYSQL = ("drivers.MySqlConnection", ("com.mysql.cj.jdbc.Driver", "com.mysql.jdbc.Driver", "org.mariadb.jdbc.Driver"))

# fmt: off
KINDS = {
    "mysql": DatabaseKind(3306, "mysql.MySqlDialect", *_MYSQL, ("mariadb",)),
    "postgresql": DatabaseKind(5432, "postgresql.PostgresDialect", "drivers.PostgresConnection",
                               ("org.postgresql.Driver",), ("postgres",)),
    "sqlite": DatabaseKind(0, "sqlite.SqliteDialect", "drivers.SqliteConnection", ("org.sqlite.JDBC",)),
    "hive": DatabaseKind(10000, "hive.HiveDialect", "hive.HiveConnection", (), ("hive2",), "hive"),
    "starrocks": DatabaseKind(9030, "starrocks.StarRocksDialect", *_MYSQL),
    "doris": DatabaseKind(9030, "doris.DorisDialect", *_MYSQL),
    "clickhouse": DatabaseKind(8123, "clickhouse.ClickHouseDialect", "clickhouse.ClickHouseConnection",
                               ("com.clickhouse.jdbc.ClickHouseDriver", "ru.yandex.clickhouse.ClickHouseDriver"),
                               ("ch", "clickhousedb"), "clickhouse"),
    "trino": DatabaseKind(8080, "trino.TrinoDialect", "trino.TrinoConnection",
                          ("io.trino.jdbc.TrinoDriver",), extra="trino"),
    "presto": DatabaseKind(8080, "trino.PrestoDialect", "trino.PrestoConnection",
                           ("com.facebook.presto.jdbc.PrestoDriver", "io.prestosql.jdbc.PrestoDriver"), extra="trino"),
    "oracle": DatabaseKind(1521, "oracle.OracleDialect", "oracle.OracleConnection",
                           ("oracle.jdbc.OracleDriver",), extra="oracle"),
    "sqlserver": DatabaseKind(1433, "sqlserver.SqlServerDialect", "sqlserver.SqlServerConnection",
                              ("com.microsoft.sqlserver.jdbc.SQLServerDriver",), ("mssql",), "sqlserver"),
    "kylin": DatabaseKind(7070, "kylin.KylinDialect", "kylin.KylinConnection", ("org.apache.kylin.jdbc.Driver",)),
}
# fmt: on
ANY_OTHER = DatabaseKind(0, "generic.GenericDialect", "generic.SqlAlchemyConnection")

KIND_OF_SCHEME = {scheme: name for name, kind in KINDS.items() for scheme in (name, *kind.other_schemes)}
