"""A row of t_ds_datasource as an entry of dq.yaml, with its secrets apart."""

import base64
import re
from dataclasses import dataclass, field
from typing import Any

from dq_application.errors import InvalidJobError
from dq_application.job.database import Database
from dq_task.scheduler.migration.workflows import Json, unpacked
from dq_task.store.carried_rows import Row

DEFAULT_SALT = "!@#$%^&*"
SALT_VARIABLE = "DQ_SCHEDULER_SALT"

_BASE64 = r"(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{4}|[A-Za-z0-9+/]{3}=|[A-Za-z0-9+/]{2}==)"


@dataclass(frozen=True)
class Datasource:
    id: int
    name: str
    database: Database
    url: str = field(repr=False)
    user: str
    password: str = field(repr=False)
    was_encoded: bool
    looks_encoded: bool
    """With some other salt than the one given."""


def read_datasource(row: Row, salt: str) -> Datasource:
    """Raises ValueError, in words that hold no secret."""
    params = unpacked(row["connection_params"])
    if not isinstance(params, dict) or not (params.get("jdbcUrl") or params.get("address")):
        raise ValueError("it has no JDBC URL")
    url, stored = _url(params), str(params.get("password") or "")
    try:
        database = Database.from_url(url)
        if database.other_url and not database.driver and params.get("driverClassName"):
            url = _with_settings(url, f"driver={params['driverClassName']}")
    except InvalidJobError as error:
        raise ValueError(str(error)) from None
    decoded = _decoded(stored, salt)
    looks_encoded = decoded is None and bool(re.fullmatch(f"[ -~]+?{_BASE64}", _from_base64(stored) or ""))
    password = stored if decoded is None else decoded
    user = str(params.get("user") or "")
    return Datasource(row["id"], row["name"], database, url, user, password, decoded is not None, looks_encoded)


def _decoded(password: str, salt: str) -> str | None:
    salted = _from_base64(password)
    return _from_base64(salted.removeprefix(salt)) if salted and salted.startswith(salt) else None


def _from_base64(text: str) -> str | None:
    try:
        return base64.b64decode(text, validate=True).decode()
    except ValueError:
        return None


def _url(params: Json) -> str:
    url = str(params.get("jdbcUrl") or f"{params['address']}/{params.get('database') or ''}")
    other: Any = params.get("other") or ""
    settings = [f"{key}={value}" for key, value in other.items()] if isinstance(other, dict) else [str(other)]
    if params.get("principal") and "principal=" not in url:
        settings.insert(0, f"principal={params['principal']}")
    for setting in settings:
        url = _with_settings(url, setting.strip("?&;"))
    return url


def _with_settings(url: str, settings: str) -> str:
    if not settings:
        return url
    if url.startswith("jdbc:db2:"):
        return f"{url}{'' if url.endswith(';') else ':'}{settings};"
    if url.startswith(("jdbc:sqlserver:", "jdbc:hive2:", "jdbc:h2:")):
        return f"{url.rstrip(';')};{settings}"
    return f"{url}{'&' if '?' in url else '?'}{settings}"
