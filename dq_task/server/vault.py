"""Encrypts the secrets that the store holds."""

import base64
import hashlib
import os
import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from sqlalchemy import Connection, select
from sqlalchemy.exc import IntegrityError

from dq_task.errors import InputError
from dq_task.store.server_tables import server_metadata
from dq_task.store.server_tables.accounts import key_checks
from dq_task.store.store import Store

KEY_VARIABLE = "DQ_SECRET_KEY"
KEY_FILE = "secret.key"
SHORTEST_KEY = 32


class Vault:
    """The first key encrypts, and any of them decrypts."""

    def __init__(self, keys: Sequence[str]) -> None:
        if not keys or min(map(len, keys)) < SHORTEST_KEY:
            raise InputError(f"each key in {KEY_VARIABLE} needs {SHORTEST_KEY} characters: try `openssl rand -hex 32`")
        digests = (hashlib.sha256(os.fsencode(key)).digest() for key in keys)
        self._cipher = MultiFernet([Fernet(base64.urlsafe_b64encode(digest)) for digest in digests])

    @classmethod
    def of(cls, given: str, home: Path) -> Vault:
        """With the keys that are given, separated by commas or spaces, or else with those in `.dq/`."""
        return cls((given.strip() or _kept_keys(home / KEY_FILE)).replace(",", " ").split())

    def seal(self, text: str) -> str:
        return self._cipher.encrypt(text.encode()).decode()

    def unseal(self, sealed: str) -> str:
        try:
            return self._cipher.decrypt(sealed).decode()
        except InvalidToken:
            raise InputError(
                f"the store's secrets were encrypted with another key: give this server the same {KEY_VARIABLE}, "
                f"or the same .dq/{KEY_FILE}, as the one that wrote them"
            ) from None

    def check_against(self, store: Store) -> None:
        """Two servers with different keys would each lose the other's secrets."""

        def add_sample(connection: Connection) -> None:
            with suppress(IntegrityError):  # another server was first
                connection.execute(key_checks.insert(), {"id": 1, "sample": self.seal("dq")})

        def sample(connection: Connection) -> str | None:
            return connection.execute(select(key_checks.c.sample)).scalar()

        if not store.transact(sample):
            store.transact(add_sample)
        self.unseal(store.transact(sample) or "")

    def reseal_all(self, connection: Connection) -> int:
        """Encrypt every secret with the first key, and say how many there are."""
        count = 0
        for table in server_metadata().tables.values():
            for column in (column for column in table.c if column.info.get("sealed")):
                for id, sealed in connection.execute(select(table.c.id, column).where(column.is_not(None))).all():
                    unchanged = table.update().where(table.c.id == id, column == sealed)
                    count += connection.execute(unchanged.values({column: self.seal(self.unseal(sealed))})).rowcount
        return count


def vault_of(connection: Connection) -> Vault:
    """Within one of a site's transactions."""
    vault: Vault = connection.info[Vault]
    return vault


def _kept_keys(file: Path) -> str:
    try:
        if not file.exists():
            file.parent.mkdir(mode=0o700, exist_ok=True)
            # A link appears whole, and fails if another server has just made the file.
            with NamedTemporaryFile("w", dir=file.parent) as new, suppress(FileExistsError):
                new.write(secrets.token_hex() + "\n")
                new.flush()
                os.fsync(new.fileno())
                file.hardlink_to(new.name)
        return file.read_text()
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}; or give the key in {KEY_VARIABLE}") from None
