"""What every part of one server shares: the store, the vault and dq.yaml."""

import os
from collections.abc import Callable
from contextlib import suppress

from sqlalchemy import Connection

from dq_task.configuration.config import Config, load_config
from dq_task.server.collisions import despite_collisions
from dq_task.server.vault import Vault
from dq_task.store.store import Store


class Site:
    def __init__(self, config_path: str | None, keys: str) -> None:
        self.id = os.urandom(8).hex()
        """Tells this process from other servers on the same store, and from its own earlier starts."""
        self._config_path, self._config = config_path, load_config(config_path)
        self._config_version = self._version_on_disk()
        self._database = self._config.store
        self._config.make_home(self._database.name)
        self.store = Store(self._database)
        self.vault = Vault.of(keys, self._config.home)
        self.vault.check_against(self.store)

    def transact[T](self, step: Callable[[Connection], T]) -> T:
        """`step` may be repeated, so it must change nothing but the store."""

        def with_vault(connection: Connection) -> T:
            connection.info[Vault] = self.vault
            return step(connection)

        return despite_collisions(lambda: self.store.transact(with_vault))

    def file_config(self) -> Config:
        """dq.yaml as it is now, without what users have added."""
        if (version := self._version_on_disk()) != self._config_version:
            config = load_config(self._config_path)
            if config.store != self._database:
                raise config.wrong("store", "has changed; restart the server")
            self._config, self._config_version = config, version
        return self._config

    def _version_on_disk(self) -> object:
        with suppress(OSError):
            facts = self._config.file.stat()
            return facts.st_ino, facts.st_mtime_ns, facts.st_size
        return None
