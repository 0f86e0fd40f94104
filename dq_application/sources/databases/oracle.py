"""Oracle, through its makers' Python driver, which needs no client libraries."""

from __future__ import annotations

from typing import Any

from dq_application.errors import UnsupportedError
from dq_application.job.vendor_urls import oracle_address
from dq_application.sources.databases.connection import CONNECT_SECONDS, LOST_CONNECTION
from dq_application.sources.databases.drivers import DriverConnection

_ROWS_IN_A_TRIP = 5000
# Without probes, a link that has gone dead is waited on for ever.
_MINUTES_BETWEEN_PROBES = 1
# A killed session, a cancelled call, a lost connection.
_BREAKDOWNS = ("ORA-00028", "ORA-01013", "ORA-03113", "ORA-03114", "ORA-03135", "DPY-1001", "DPY-4011")


class OracleConnection(DriverConnection):
    def open(self, read_only: bool) -> Any:
        import oracledb

        self.errors = (oracledb.Error, OSError)
        database = self.database
        if database.setting("oracle.net.encryption_client").upper() == "REQUIRED":
            raise UnsupportedError("Oracle's native network encryption")
        login: dict[str, Any] = {"dsn": oracle_address(database.address, database.name, dict(database.parameters))}
        if sid := database.setting("sid"):  # host:port:SID is JDBC's own spelling
            login = {"host": database.host, "port": database.port, "sid": sid}
        if wallet := database.setting("wallet_location"):
            login |= {"wallet_location": wallet, "wallet_password": database.setting("wallet_password") or None}
        login |= {"tcp_connect_timeout": CONNECT_SECONDS, "expire_time": _MINUTES_BETWEEN_PROBES}
        native = oracledb.connect(user=database.user, password=database.password, **login)
        native.outputtypehandler = _whole_values
        if read_only:
            native.cursor().execute("SET TRANSACTION READ ONLY")
        return native

    def explained(self, error: Exception) -> tuple[str, str]:
        return str(error), LOST_CONNECTION if str(error).startswith(_BREAKDOWNS) else ""

    def streaming_cursor(self) -> Any:
        cursor = self.native.cursor()
        cursor.arraysize = _ROWS_IN_A_TRIP
        return cursor

    def cancel(self) -> None:
        self.native.cancel()


def _whole_values(cursor: Any, column: Any) -> Any:
    """A CLOB as its text, where the driver would give a handle to it."""
    import oracledb

    if column.type_code in (oracledb.DB_TYPE_CLOB, oracledb.DB_TYPE_NCLOB):
        long = oracledb.DB_TYPE_LONG if column.type_code is oracledb.DB_TYPE_CLOB else oracledb.DB_TYPE_LONG_NVARCHAR
        return cursor.var(long, arraysize=cursor.arraysize)
    return None
