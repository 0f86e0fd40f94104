"""Loads a scheduler's datasources, users and grants into a dq server. What the server has already is left as it is."""

import os
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import inspect, select
from sqlalchemy.exc import SQLAlchemyError

from dq_application.errors import InvalidJobError
from dq_application.job.database import Database
from dq_task.client.connection import RefusedError, RemoteServer
from dq_task.errors import InputError
from dq_task.scheduler.migration.datasources import DEFAULT_SALT, SALT_VARIABLE, Datasource, read_datasource
from dq_task.scheduler.migration.scheduler_database import SchedulerUser
from dq_task.store.carried_rows import Row
from dq_task.store.connection import open_engine
from dq_task.store.errors import StoreError
from dq_task.store.server_tables.accounts import users
from dq_task.store.store import drivers_words

TOKEN_FILE = "secrets/token"
NODES_USER = "dolphinscheduler-nodes"

_ABOUT_THE_INPUT = (404, 409, 422)


@dataclass
class ServerLoading:
    server: RemoteServer
    is_dry: bool
    admin: dict[str, Any]
    alert_groups: set[str]
    on_server: dict[int, dict[str, Any]]
    """Its datasources, by id."""
    new_datasources: list[str] = field(default_factory=list)
    new_users: list[str] = field(default_factory=list)
    unusable: dict[int, str] = field(default_factory=dict)
    """By id, why the server does not have one of the scheduler's datasources."""
    left_out: list[str] = field(default_factory=list)
    """In words: all that was not carried over."""
    nodes_are_admins: bool = False

    @classmethod
    def of(cls, url: str, token_file: str | None, is_dry: bool) -> ServerLoading:
        server = RemoteServer.at(url, token_file)
        try:
            admin = server.ask("GET", "/me")
        except RefusedError as error:
            raise InputError(f"--server: {error}") from None
        if not admin["is_admin"]:
            raise InputError(f"--server: the token is that of {admin['name']}, who is not an admin")
        groups = {each["name"] for each in server.all_of("/alert-groups")}
        return cls(server, is_dry, admin, groups, {each["id"]: each for each in server.all_of("/datasources")})

    def require_store(self, database: Database) -> None:
        """History in any other would be lost to the server. Its own has the admin, made in the same microsecond."""
        engine, query = open_engine(database), select(users.c.created_at).where(users.c.id == self.admin["id"])
        try:
            with engine.connect() as connection:
                made_at = connection.scalar(query) if inspect(connection).has_table(users.name) else None
        except SQLAlchemyError as error:
            raise StoreError(drivers_words(error, database)) from None
        finally:
            engine.dispose()
        if made_at != round(datetime.fromisoformat(self.admin["created_at"]).timestamp() * 1e6):
            raise InputError(f"--store: {database} is not the store of {self.server.url}")

    def load_datasources(self, rows: Iterable[Row]) -> None:
        for row in rows:
            try:
                self._load_datasource(read_datasource(row, os.environ.get(SALT_VARIABLE, DEFAULT_SALT)))
            except ValueError as error:
                self.unusable[row["id"]] = str(error)
                self.on_server.pop(row["id"], None)
                self.left_out.append(f"datasource {row['name']}: {error}")

    def load_users(self, people: Iterable[SchedulerUser]) -> None:
        """A namesake gains nothing: it may be someone else, or have had a grant taken away."""
        present = self._users()
        self.nodes_are_admins = present.get(NODES_USER, {}).get("is_admin", False)
        for user in people:
            grants, namesake = self._grants(user.datasource_ids), present.get(user.name.lower())
            if namesake:
                lacking = [each["datasource"] for each in grants if each not in namesake["grants"]]
                if not namesake["is_admin"] and (rights := ["an admin's rights"] if user.is_admin else lacking):
                    self.left_out.append(f"user {user.name}: is on the server already, without {', '.join(rights)}")
                if namesake["is_active"] and not user.is_enabled:
                    self.left_out.append(f"user {user.name}: is disabled in the scheduler, but not on the server")
            elif not user.is_enabled:
                self.left_out.append(f"user {user.name}: is disabled")
            else:
                try:
                    self._send("POST", "/users", {"name": user.name, "is_admin": user.is_admin, "grants": grants})
                    self.new_users.append(user.name)
                except ValueError as error:
                    self.left_out.append(f"user {user.name}: {error}")

    def token_for_nodes(self, datasource_ids: Collection[int], file: Path) -> str:
        """Of a user who may read what the checks do. The one in `file` stays for as long as it works."""
        grants, user = self._grants(datasource_ids), self._users().get(NODES_USER)
        if user is None:
            user = self.server.ask("POST", "/users", {"name": NODES_USER, "grants": grants})
        elif lacking := [each for each in grants if each not in user["grants"]]:
            self.server.ask("PATCH", f"/users/{user['id']}", {"grants": user["grants"] + lacking})
        try:
            (as_nodes := RemoteServer.at(self.server.url, str(file))).ask("GET", "/me")
        except InputError, RefusedError:
            return str(self.server.ask("POST", "/tokens", {"name": "dq migrate", "user_id": user["id"]})["secret"])
        return as_nodes.token

    def _load_datasource(self, source: Datasource) -> None:
        """Raises ValueError."""
        if present := self.on_server.get(source.id):
            if _address(present) != str(source.database):
                raise ValueError(f"on the server the id {source.id} is {present['name']}, which has another address")
            return
        name = re.sub(r"[^\w ().-]|^\W|[^\w)]$", "_", source.name)
        while not name or name.lower() in (each["name"].lower() for each in self.on_server.values()):
            name += f"_{source.id}"
        login = {"url": source.url, "user": source.user, "password": source.password}
        self._send("POST", "/datasources", {"id": source.id, "name": name} | login)
        self.on_server[source.id] = {"name": name}
        self.new_datasources.append(name)

    def _send(self, method: str, path: str, body: object) -> None:
        try:
            if not self.is_dry:
                self.server.ask(method, path, body)
        except RefusedError as error:
            if error.status not in _ABOUT_THE_INPUT:
                raise
            raise ValueError(f"the server refuses it: {error}") from None

    def _users(self) -> dict[str, Any]:
        return {each["name"].lower(): each for each in self.server.all_of("/users")}

    def _grants(self, ids: Collection[int]) -> list[dict[str, str]]:
        return [
            {"datasource": self.on_server[id]["name"], "database": "*"} for id in sorted(ids) if id in self.on_server
        ]


def _address(datasource: dict[str, Any]) -> str:
    url = datasource["settings"].get("url", "")
    try:
        return str(Database.from_url(url))
    except InvalidJobError:
        return str(url)
