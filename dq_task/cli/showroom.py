"""`dq demo --serve`: the server on the demo, with its suites saved and scheduled.

The server's modules are imported late, since its libraries may not be installed.
"""

import secrets
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from dq_task.cli.progress import spinner
from dq_task.cli.server_start import HOST, serve_until_stopped
from dq_task.cli.streams import complain, show
from dq_task.configuration.config import FILE_NAME, load_config
from dq_task.demo.folder import BACK_OFFICE_SUITES, CUSTOMERS_SUITE, ORDERS_SUITE, VOLUME_FORM, Demo, enlarge, set_up
from dq_task.errors import InputError

if TYPE_CHECKING:
    from dq_task.server.access.principal import Principal
    from dq_task.server.server import Server

USER = "demo"

_SAVED = {
    VOLUME_FORM: "order volume",
    **{file: Path(file).stem for file in (CUSTOMERS_SUITE, *BACK_OFFICE_SUITES, ORDERS_SUITE)},
}
"""Under the names that their history has."""


class Showroom:
    _demo: Demo

    def __init__(self, folder: Path, port: int) -> None:
        self._folder, self._port = folder, port

    def open(self) -> int:
        return serve_until_stopped(HOST, self._port, None, self._build, self._furnish)

    def _build(self) -> str:
        config = self._folder / FILE_NAME
        with spinner() as progress:
            self._demo = set_up(self._folder, date.today(), progress)
            if load_config(config).entries.store:
                raise InputError(f"{config} names a store, to which the demo would add an admin: use dq serve")
            enlarge(self._demo, progress)
        return str(config)

    def _furnish(self, server: Server) -> None:
        password = secrets.token_urlsafe(12)
        who, is_new = _demo_user(server, password)
        if is_new:
            self._save_suites(server, who)
        show(f"Open http://{HOST}:{self._port} and sign in as {USER}, with the password {password}")
        if (last_night := self._demo.time).date() < date.today():
            show(f"Its data ends before {last_night:%Y-%m-%d}. For a fresh demo, remove {self._folder}.")
        show("Ctrl-C stops it.")

    def _save_suites(self, server: Server, who: Principal) -> None:
        """Last night's runs go through the queue, so that each saved check has one."""
        from dq_task.server.catalogue.saved import SavedForm, create_saved
        from dq_task.server.running.orders import Order, RunOptions
        from dq_task.server.schedules.definitions import ScheduleForm, create_schedule

        for file, name in _SAVED.items():
            try:
                form = SavedForm(name=name, document=(self._folder / file).read_text(encoding="utf-8"), parameters={})
                id = create_saved(server.site, server.runs, who, form).id
            except (InputError, ValueError) as error:
                complain(f"{file} is not saved: {error}")
                continue
            if not self._demo.is_edited(FILE_NAME):  # it may have real alert channels
                server.runs.submit(who, Order(saved_id=id, options=RunOptions(time=self._demo.time.isoformat())))
                if file == CUSTOMERS_SUITE:  # the others have no rows for later days
                    create_schedule(server.site, who, ScheduleForm(name="nightly", cron="0 2 * * *", target_id=id))


def _demo_user(server: Server, password: str) -> tuple[Principal, bool]:
    """An admin with a new password at each start, and whether this start made it."""
    from sqlalchemy import Connection, select

    from dq_task.server.access import passwords
    from dq_task.server.access.principal import Principal
    from dq_task.server.access.users import add_user, set_password
    from dq_task.store.server_tables.accounts import users

    def admit(connection: Connection) -> tuple[Principal, bool]:
        known = connection.scalar(select(users.c.id).where(users.c.name == USER))
        who = Principal(known or add_user(connection, USER, is_admin=True), USER, is_admin=True)
        set_password(connection, who, who.id, USER, passwords.hashed(password))
        return who, known is None

    return server.site.transact(admit)
