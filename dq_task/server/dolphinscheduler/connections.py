"""A datasource as DolphinScheduler describes it, to and from ours."""

from contextlib import suppress
from typing import Annotated, Any, Literal
from urllib.parse import quote, urlencode

from pydantic import BeforeValidator, Field

from dq_application.job.database import Database
from dq_task.errors import InputError
from dq_task.server.catalogue.addresses import database_of
from dq_task.server.catalogue.datasources import Datasource
from dq_task.server.workflows.fields import AS_JSON, Fields, Note, only

HIDDEN_PASSWORD = "******"

TYPE_CODES = {
    "MYSQL": 0,
    "POSTGRESQL": 1,
    "HIVE": 2,
    "SPARK": 3,
    "CLICKHOUSE": 4,
    "ORACLE": 5,
    "SQLSERVER": 6,
    "PRESTO": 8,
    "H2": 9,
    "TRINO": 12,
    "STARROCKS": 13,
    "KYUUBI": 18,
    "DORIS": 23,
}
_ANY_OTHER = "H2"
"""Shown for what DolphinScheduler has no type for, such as files and SQLite. Its clients know no other names."""
_KINDS = {name: name.lower() for name in TYPE_CODES if name != _ANY_OTHER} | {"SPARK": "hive", "KYUUBI": "hive"}


class ConnectionForm(Fields):
    type: Annotated[str, only(*_KINDS), BeforeValidator(lambda name: str(name).upper())]
    name: str = ""
    note: Note = ""
    host: str = Field(pattern=r"^([\w.-]+|\[[0-9a-fA-F:.]+\])$")
    port: int = Field(ge=1, le=65535)
    database: str = ""
    user_name: str = ""
    password: str = ""
    other: Annotated[dict[str, str | bool], AS_JSON] = {}
    connect_type: Literal["ORACLE_SERVICE_NAME", "ORACLE_SID"] = "ORACLE_SERVICE_NAME"
    principal: str = ""
    java_security_krb5_conf: Annotated[str, only("")] = ""
    login_user_keytab_username: Annotated[str, only("")] = ""
    login_user_keytab_path: Annotated[str, only("")] = ""

    def settings(self) -> dict[str, Any]:
        """With no password, or the one that a read gave, a change keeps the old one."""
        other = {key: str(value).lower() if isinstance(value, bool) else value for key, value in self.other.items()}
        other |= {"principal": self.principal} if self.principal else {}
        other |= {"sid": self.database} if (self.type, self.connect_type) == ("ORACLE", "ORACLE_SID") else {}
        url = f"{_KINDS[self.type]}://{self.host}:{self.port}/{quote(self.database, safe='/')}"
        settings = {"url": f"{url}?{urlencode(other)}" if other else url, "user": self.user_name, "note": self.note}
        return settings if self.password in ("", HIDDEN_PASSWORD) else settings | {"password": self.password}


def type_of(datasource: Datasource) -> str:
    return datasource.kind.upper() if datasource.kind in _KINDS.values() else _ANY_OTHER


def has_type(datasource: Datasource, name: str) -> bool:
    return type_of(datasource) == name or datasource.kind == _KINDS.get(name)


def address_of(datasource: Datasource) -> Database | None:
    """From the settings that an admin is shown, which hold no secret."""
    with suppress(InputError):
        return database_of(settings) if (settings := datasource.settings) and "url" in settings else None
    return None
