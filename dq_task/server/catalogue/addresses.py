"""Keeps a database's secrets apart from its address."""

import re
from contextlib import suppress
from typing import Any

from dq_application.errors import InvalidJobError
from dq_application.job.database import Database
from dq_task.errors import InputError

_LOGIN_PASSWORD = re.compile(r"(//[^:/@]*):[^/]*(?=@)")
_SECRET_SETTING = re.compile(r"(pass|pwd|secret|token|credential|_?key|odbc_connect)[\w.-]*=", re.IGNORECASE)
_ROUTING_SETTING = re.compile(r"host|port|server|socket|proxy|instance|descriptor|service", re.IGNORECASE)


def database_of(settings: dict[str, Any]) -> Database:
    try:
        return Database.from_url(settings["url"], settings.get("user"), settings.get("password"))
    except InvalidJobError as error:
        raise InputError(f"url: {error}") from None
    except ValueError:  # its words may hold the password
        raise InputError("url: it cannot be read as a database's URL") from None


def shown_url(url: str) -> str:
    """As it was written, as far as that holds no secret."""
    for candidate in (url, _LOGIN_PASSWORD.sub(r"\1", url, count=1)):
        with suppress(InputError):
            database = database_of({"url": candidate})
            if not database.password and not any(
                _SECRET_SETTING.search(each) for each in _spellings(candidate, database)
            ):
                return candidate
    database = database_of({"url": url})
    return str(database) if _SECRET_SETTING.search(database.jdbc_url) else database.jdbc_url


def with_password_apart(settings: dict[str, Any]) -> dict[str, Any]:
    """A URL with other secrets, such as a token, stays whole."""
    if not settings.get("url"):
        return settings
    database = database_of(settings)
    apart = settings | {"url": shown_url(settings["url"]), "password": database.password}
    for candidate in (apart, apart | {"user": database.user}):
        with suppress(InputError):
            if database_of(candidate) == database:
                return candidate
    return settings


def changed(old: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """What is not given stays. A password is never sent to another server than the one that it was given for."""
    if old.get("url") and given.get("url") == shown_url(old["url"]):
        given = given | {"url": old["url"]}
    new = old | given
    if "password" in given or not old.get("url") or not (before := database_of(old)).password:
        return new
    new["password"] = ""
    if not new.get("url") or (new["url"] != old["url"] and database_of(new).password):
        return new
    if _server(database_of(new)) != _server(before):
        raise InputError("password: give it again, since the address has changed (or give an empty one)")
    return new | {"password": before.password}


def _spellings(url: str, database: Database) -> list[str]:
    """A parameter's name may be percent-encoded."""
    return [url, *(f"{key}=" for key, _ in database.parameters)]


def _server(database: Database) -> object:
    routing = sorted(pair for pair in database.parameters if _ROUTING_SETTING.search(pair[0]))
    return database.kind, database.address, database.other_url, routing
