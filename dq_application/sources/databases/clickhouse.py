"""ClickHouse over HTTP, through its makers' Python client."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterator
from typing import Any
from uuid import uuid4

from dq_application.dialects.clickhouse import EXACT_ANSWERS
from dq_application.sources.databases.connection import CONNECT_SECONDS, LOST_CONNECTION, Answer
from dq_application.sources.databases.drivers import DriverConnection
from dq_application.sources.databases.logins import certificate_check, client_certificate

_QUERY_SECONDS = 24 * 3600
# A timeout, too little memory, a cancelled query.
_BREAKDOWNS = ("TIMEOUT_EXCEEDED", "MEMORY_LIMIT_EXCEEDED", "QUERY_WAS_CANCELLED")


class ClickHouseConnection(DriverConnection):
    _query_id = ""

    def open(self, read_only: bool) -> Any:
        import clickhouse_connect
        from clickhouse_connect.driver.exceptions import ClickHouseError, StreamFailureError
        from urllib3.exceptions import HTTPError

        self.errors = (ClickHouseError, StreamFailureError, HTTPError, OSError)
        logging.getLogger("clickhouse_connect").addHandler(logging.NullHandler())  # it logs what it then raises
        database, check = self.database, certificate_check(self.database)
        certificate, key = client_certificate(database) or (None, None)
        native = clickhouse_connect.get_client(
            host=f"[{database.host}]" if ":" in database.host else database.host,
            port=database.port,
            username=database.user or "default",
            password=database.password,
            database=database.name or "default",
            secure=database.is_on("ssl", "secure"),
            verify=check is not False,
            ca_cert=check if isinstance(check, str) else None,
            client_cert=certificate,
            client_cert_key=key or None,
            connect_timeout=CONNECT_SECONDS,
            send_receive_timeout=_QUERY_SECONDS,
            autogenerate_session_id=False,
            client_name="dq",
        )
        # A user who is read-only already may not say so again. Level 2 leaves the client its settings.
        is_free = native.server_settings["readonly"].value == "0"
        self._settings: dict[str, Any] = {"readonly": 2} if read_only and is_free else {}
        # The dialect refuses those that the user may not change.
        for name, value in EXACT_ANSWERS.items():
            if (own := native.server_settings.get(name)) and own.value != value and not own.readonly:
                self._settings[name] = value
        return native

    def limit_time(self, seconds: float) -> None:
        own = self.native.server_settings.get("max_execution_time")
        if seconds and own and not own.readonly and not 0 < float(own.value) <= seconds:
            self._settings["max_execution_time"] = math.ceil(seconds)

    def explained(self, error: Exception) -> tuple[str, str]:
        complaint = str(error).rpartition("DB::Exception: ")
        is_of_the_query = complaint[1] and not any(name in complaint[2] for name in _BREAKDOWNS)
        # What follows these words repeats the query, or shows the values that it was working on.
        message = complaint[2].partition(": while executing")[0].partition(" In scope ")[0].partition(" (version ")[0]
        return message, "" if is_of_the_query else LOST_CONNECTION

    def send(self, sql: str) -> Answer:
        with self._failures(sql):
            # With no rows, the native format has no names either.
            if sql.endswith(" LIMIT 0"):
                return Answer([row[0] for row in self.ask(f"DESCRIBE ({sql})")], [])
            result = self.native.query(sql, settings=self._for_next_query())
            return Answer(list(result.column_names), list(map(tuple, result.result_rows)))

    def batches(self, sql: str) -> Iterator[list[tuple[Any, ...]]]:
        with self._failures(sql), self.native.query_row_block_stream(sql, settings=self._for_next_query()) as blocks:
            yield from blocks

    def cancel(self) -> None:
        # A user may stop its own queries, even a read-only one.
        self.native.command(f"KILL QUERY WHERE query_id = '{self._query_id}' ASYNC")

    def _for_next_query(self) -> dict[str, Any]:
        self._query_id = f"dq-{uuid4()}"
        return {**self._settings, "query_id": self._query_id}
