"""SQL Server, through pymssql."""

from __future__ import annotations

import math
from typing import Any

from dq_application.errors import UnsupportedError
from dq_application.sources.databases.connection import CONNECT_SECONDS, LOST_CONNECTION
from dq_application.sources.databases.drivers import DriverConnection

_FIRST_CLIENT_ERROR = 20000
"""FreeTDS numbers its own errors from here. Those in a result are a timeout or a lost connection."""


class SqlServerConnection(DriverConnection):
    def open(self, read_only: bool) -> Any:
        import pymssql

        self.errors = (pymssql.Error,)
        database, instance = self.database, self.database.setting("instanceName")
        is_strict = database.setting("encrypt").lower() == "strict"
        is_encrypted = database.is_on("encrypt") or database.setting("encrypt").lower() == "mandatory"
        if is_strict or (is_encrypted and not database.is_on("trustServerCertificate")):
            raise UnsupportedError("a check of SQL Server's certificate (encrypt without trustServerCertificate=true)")
        if database.is_on("integratedSecurity") or database.setting("authentication").startswith("ActiveDirectory"):
            raise UnsupportedError("a login to SQL Server through Active Directory")
        options: dict[str, Any] = {"port": str(database.port)} if database.port else {}
        if is_encrypted or database.setting("encryption"):
            options["encryption"] = database.setting("encryption") or "require"
        return pymssql.connect(
            server=database.host if database.port else f"{database.host}\\{instance}",
            user=database.user,
            password=database.password,
            database=database.name,
            appname="dq",
            login_timeout=CONNECT_SECONDS,
            # It has no read-only sessions, but nothing in this one is ever committed.
            autocommit=not read_only,
            read_only=database.setting("applicationIntent").lower() == "readonly",
            **options,
        )

    def limit_time(self, seconds: float) -> None:
        if seconds:
            self.native._conn.query_timeout = math.ceil(seconds)

    def explained(self, error: Exception) -> tuple[str, str]:
        facts = error.args[0] if error.args and isinstance(error.args[0], tuple) else error.args
        if len(facts) != 2 or not isinstance(facts[0], int):
            return str(error), LOST_CONNECTION
        message = facts[1].decode(errors="replace") if isinstance(facts[1], bytes) else str(facts[1])
        own = message.partition("DB-Lib error message")[0].strip() or " ".join(message.split())
        return own, LOST_CONNECTION if _FIRST_CLIENT_ERROR <= facts[0] < _FIRST_CLIENT_ERROR + 300 else ""

    def cancel(self) -> None:
        """pymssql cannot be called from a second thread. The server stops the query once the process has left."""
