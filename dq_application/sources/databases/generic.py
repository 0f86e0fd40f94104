"""Any database for which a SQLAlchemy dialect is installed, and any source that an installed package adds."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime, timezone
from decimal import Decimal
from typing import Any

from dq_application.algebra import types
from dq_application.algebra.relations import Field
from dq_application.dialects.database import find_table, name_parts
from dq_application.dialects.generic import sized_decimal
from dq_application.entry_points import SOURCES, Plugin, PluginError, installed
from dq_application.errors import UnavailableError, UnsupportedError
from dq_application.sources.databases.connection import LOST_CONNECTION, login_failure
from dq_application.sources.databases.drivers import DriverConnection


class SqlAlchemyConnection(DriverConnection):
    """There is no common way to a read-only session, but nothing in this one is ever committed."""

    _cursor: Any = None

    def open(self, read_only: bool) -> Any:
        import sqlalchemy

        database = self.database
        if database.other_url.lower().startswith("jdbc:"):
            raise UnsupportedError(f"a jdbc:{database.kind} URL")
        self.errors = (Exception,)  # each driver has its own
        url = sqlalchemy.make_url(database.other_url).update_query_pairs(database.parameters)
        url = url.set(username=database.user or None, password=database.password or None)
        if plugin := installed(SOURCES).get(database.kind):
            return self._open_plugin(plugin, url)
        try:
            engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
        except (sqlalchemy.exc.NoSuchModuleError, ImportError):
            needed = f"a SQLAlchemy dialect and driver for {url.drivername}, or a plugin with such a source"
            raise UnavailableError(f"{database} needs {needed}") from None
        return engine.connect()

    def _open_plugin(self, plugin: Plugin, url: Any) -> Any:
        import sqlalchemy

        function = plugin.load()
        try:
            engine = function(url)
        except (Exception, SystemExit) as error:
            reason = f"{type(error).__name__}: {self.explained(error)[0]}"
            raise login_failure(self.database, f"{plugin} failed with {reason}") from None
        if not isinstance(engine, sqlalchemy.Engine):
            raise PluginError(f"{plugin} must return a SQLAlchemy Engine, not a {type(engine).__name__}")
        return engine.connect()

    def close(self) -> None:
        """A plugin's engine may have a pool, which would keep the session open."""
        super().close()
        with suppress(Exception):
            self.native.engine.dispose()

    def explained(self, error: BaseException) -> tuple[str, str]:
        is_lost = getattr(error, "connection_invalidated", False)
        return str(getattr(error, "orig", error)), LOST_CONNECTION if is_lost else ""

    @contextmanager
    def executed(self, sql: str, streaming: bool = False) -> Iterator[Any]:
        options = {"no_parameters": True, "stream_results": streaming}
        try:
            with closing(self.native.exec_driver_sql(sql, execution_options=options)) as result:
                self._cursor = result.cursor
                yield _WireCursor(result)
        finally:
            self.native.rollback()

    def quoted(self, name: str) -> str:
        # SQLAlchemy shows in lower case the names that some databases keep in upper case, and doubles % for drivers.
        dialect = self.native.dialect
        stored = dialect.denormalize_name(name) if dialect.requires_name_normalize else name
        return "%".join(dialect.identifier_preparer.quote_identifier(str(stored)).split("%%"))

    def find_columns(self, table: str) -> tuple[str, tuple[Field, ...]]:
        import sqlalchemy

        *place, _ = name_parts(table)
        schema = ".".join(place) or None
        with self._failures(table):
            catalogue = sqlalchemy.inspect(self.native)
            names = catalogue.get_table_names(schema)
            with suppress(NotImplementedError):
                names += catalogue.get_view_names(schema)
        picked = find_table(self.database, table, [(*place, name) for name in names])
        with self._failures(table):
            columns = catalogue.get_columns(picked[-1], schema)
        return ".".join(map(self.quoted, picked)), tuple(_field(column["name"], column["type"]) for column in columns)

    def cancel(self) -> None:
        """Python's database API has no such call, but most drivers have one of these."""
        driver = self.native.connection.driver_connection
        for owner, name in ((driver, "cancel"), (driver, "interrupt"), (self._cursor, "cancel")):
            if hasattr(owner, name):
                getattr(owner, name)()
                return


class _WireCursor:
    def __init__(self, result: Any) -> None:
        self._result = result
        self.description = [(name,) for name in result.keys()]  # noqa: SIM118 (it is no dict)

    def fetchall(self) -> list[tuple[Any, ...]]:
        return [tuple(map(_on_the_wire, row)) for row in self._result]

    def fetchmany(self, rows: int) -> list[tuple[Any, ...]]:
        return [tuple(map(_on_the_wire, row)) for row in self._result.fetchmany(rows)]


def _on_the_wire(value: Any) -> Any:
    if value is None or isinstance(value, (str, float)):
        return value
    if isinstance(value, int):
        return int(value) if -(2**63) <= value < 2**63 else str(value)
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, (bytes, bytearray, memoryview)):
        return value.hex().upper()
    return str(value.astimezone(timezone.utc) if isinstance(value, datetime) and value.tzinfo else value)


def _field(name: str, declared: Any) -> Field:
    import sqlalchemy as sql

    if isinstance(declared, sql.DateTime):
        return Field(name, types.INSTANT if declared.timezone else types.TIMESTAMP)
    if isinstance(declared, (sql.CHAR, sql.NCHAR)):
        return Field(name, types.TEXT, "RTRIM({})")
    if isinstance(declared, sql.VARCHAR):
        return Field(name, types.TEXT, collation="default")
    if isinstance(declared, sql.Numeric) and not isinstance(declared, sql.Float):
        return Field(name, sized_decimal(declared.precision, declared.scale))
    plain: dict[Any, types.Type] = {
        sql.Boolean: types.BOOLEAN,
        sql.Integer: types.BIGINT,
        sql.Float: types.DOUBLE,
        sql.Date: types.DATE,
        (sql.LargeBinary, sql.BINARY, sql.VARBINARY): types.BINARY,
    }
    return Field(name, next((type_ for kind, type_ in plain.items() if isinstance(declared, kind)), types.TEXT))
