"""Apache Kylin, through its REST API. An answer comes whole, since the API cannot stream one."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any
from uuid import uuid4

from dq_application.algebra.relations import Field
from dq_application.dialects.database import name_parts
from dq_application.dialects.generic import jdbc_field
from dq_application.errors import QueryError
from dq_application.sources.databases.connection import (
    CONNECT_SECONDS,
    LOST_CONNECTION,
    Answer,
    login_failure,
    query_failure,
)
from dq_application.sources.databases.drivers import DriverConnection
from dq_application.sources.databases.logins import certificate_check

_MOST_ROWS = 1_000_000
_SECONDS_FOR_A_CANCEL = 5
_BOOLEANS = {"true": 1, "false": 0}
_BOOLEAN_CODE = 16
_SUMMARY = re.compile(r"\b(?:(?:COUNT|SUM|MIN|MAX|AVG)\s*\(|GROUP\s+BY\b|DISTINCT\b)", re.IGNORECASE)


class KylinConnection(DriverConnection):
    """The database's name is the project."""

    _stop_id = ""
    _answer_seconds: float | None = None

    def open(self, read_only: bool) -> Any:
        import requests

        self.errors = (OSError, ValueError)
        self.native = requests.Session()
        self.native.auth = (self.database.user.encode(), self.database.password.encode())
        response = self._request("POST", "user/authentication")
        if not response.ok:
            raise login_failure(self.database, f"the login was answered with HTTP status {response.status_code}")
        return self.native

    def limit_time(self, seconds: float) -> None:
        """Not every release obeys a cancel, so the wait must end by itself."""
        self._answer_seconds = seconds + _SECONDS_FOR_A_CANCEL if seconds else None

    def explained(self, error: Exception) -> tuple[str, str]:
        return str(error), LOST_CONNECTION

    def send(self, sql: str) -> Answer:
        answer = self._query(sql)
        self._require_whole(sql, answer)
        columns, rows = answer["columnMetas"], answer["results"]
        booleans = [column["columnType"] == _BOOLEAN_CODE for column in columns]
        values = [
            tuple(_BOOLEANS.get(value, value) if is_boolean else value for value, is_boolean in zip(row, booleans))
            for row in rows
        ]
        return Answer([column["label"] for column in columns], values)

    def batches(self, sql: str) -> Iterator[list[tuple[Any, ...]]]:
        yield self.ask(sql)

    def find_columns(self, table: str) -> tuple[str, tuple[Field, ...]]:
        # Kylin keeps every name in upper case.
        sql = ".".join(self.quoted(part.upper()) for part in name_parts(table))
        columns = self._query(f"SELECT * FROM {sql} LIMIT 1")["columnMetas"]
        facts = ("label", "columnType", "precision", "scale")
        return sql, tuple(jdbc_field(*(column[fact] for fact in facts)) for column in columns)

    def cancel(self) -> None:
        """Kylin 5 stops a query by an id of the client's choosing. Earlier releases refuse the request."""
        self._request("DELETE", f"query/{self._stop_id}", timeout=CONNECT_SECONDS)

    def _query(self, sql: str) -> dict[str, Any]:
        self._stop_id = f"dq_{uuid4().hex}"
        request = {"sql": sql, "project": self.database.name, "acceptPartial": False, "stopId": self._stop_id}
        with self._failures(sql):
            response = self._request("POST", "query", self._answer_seconds, json={**request, "limit": _MOST_ROWS + 1})
            body = response.json()
        answer: dict[str, Any] = body.get("data") or body  # Kylin 5 wraps it
        if not response.ok or answer.get("isException") or answer.get("results") is None:
            complaint = answer.get("exceptionMessage") or body.get("msg") or f"HTTP status {response.status_code}"
            raise query_failure(self.database, sql, complaint)
        return answer

    def _require_whole(self, sql: str, answer: dict[str, Any]) -> None:
        if "CUBE[" in (answer.get("cube") or "") and not answer.get("pushDown") and not _SUMMARY.search(sql):
            raise QueryError(
                f"{self.database} answered from a cube, which merges rows; "
                "ask for no error rows, or check the table behind it"
            )
        rows = len(answer["results"])
        is_cut = answer.get("partial") or answer.get("isPartial") or rows > _MOST_ROWS
        # Kylin 5 cuts an answer at kylin.query.max-result-rows, and does not say so.
        if is_cut or (rows > 1 and rows != int(self._query(f"SELECT COUNT(*) FROM ({sql}\n) t")["results"][0][0])):
            raise QueryError(
                f"{self.database} gave only a part of the rows; narrow the filter, or check the table behind it"
            )

    def _request(self, method: str, path: str, timeout: float | None = CONNECT_SECONDS, **options: Any) -> Any:
        url = f"{'https' if self.database.is_on('ssl') else 'http'}://{self.database.address}/kylin/api/{path}"
        verify = certificate_check(self.database)
        return self.native.request(method, url, timeout=(CONNECT_SECONDS, timeout), verify=verify, **options)
