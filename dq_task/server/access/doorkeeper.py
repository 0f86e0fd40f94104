"""Tells who a caller is, by a token or a password."""

import hmac
import logging
from contextlib import suppress
from datetime import timedelta

from pydantic import Field
from sqlalchemy import Connection, Row, func, select

from dq_task.server.access import lockout, passwords
from dq_task.server.access.audit import audit
from dq_task.server.access.principal import Principal, principal_of
from dq_task.server.access.tokens import Token, digest_of, holder_of, issue
from dq_task.server.access.users import FIRST_ADMIN, Password, add_user, set_password
from dq_task.server.refusals import ConflictError, ForbiddenError, NotSignedInError
from dq_task.server.site import Site
from dq_task.server.values import Form
from dq_task.store.rows import microseconds
from dq_task.store.server_tables.accounts import tokens, users

SESSION = timedelta(hours=12)

_SHORTEST_SAFE_TOKEN = 16

logger = logging.getLogger("dq_task")


class Login(Form):
    name: str = Field("", max_length=256, description="Leave it out to give a token as the password")
    password: str = Field(max_length=1024)


class PasswordChange(Form):
    old_password: str = Field("", max_length=1024, description="Needed if there is one")
    password: Password


class Doorkeeper:
    def __init__(self, site: Site, admin_token: str) -> None:
        """`admin_token` is never stored, so it ends with this process."""
        if 0 < len(admin_token) < _SHORTEST_SAFE_TOKEN:
            logger.warning("DQ_ADMIN_TOKEN is short enough to be guessed: try `openssl rand -hex 32`")
        self._site, self._admin_digest = site, admin_token and digest_of(admin_token)
        with suppress(ConflictError):
            site.transact(lambda connection: add_user(connection, FIRST_ADMIN, is_admin=True))
        self._admin_id: int = site.transact(lambda connection: _named(connection, FIRST_ADMIN))[0].id

    def first_token(self) -> str | None:
        """A new one, if no admin could get in otherwise."""

        def issue_if_needed(connection: Connection) -> str | None:
            admins = select(users.c.id).where(users.c.is_admin, users.c.is_active)
            lasting = select(tokens.c.id).where(tokens.c.user_id.in_(admins), tokens.c.expires_at.is_(None))
            if connection.scalar(lasting) or connection.scalar(admins.where(users.c.password_hash.is_not(None))):
                return None
            return issue(connection, self._admin_id, "first", None).secret

        return None if self._admin_digest else self._site.transact(issue_if_needed)

    def holder_of(self, secret: str) -> Principal | None:
        if self._admin_digest and hmac.compare_digest(digest_of(secret), self._admin_digest):
            return Principal(self._admin_id, FIRST_ADMIN, is_admin=True)
        return self._site.transact(lambda connection: holder_of(connection, secret)) if secret else None

    def log_in(self, login: Login, address: str) -> Token:
        """A token is not held up by others' wrong passwords, just as it is not in a header."""
        attempt = lockout.count_attempt(self._site, login.name, address) if login.name else []
        who = self._by_password(login.name, login.password) if login.name else self._by_token(login.password)
        if who is None:
            raise NotSignedInError("the name or the password is wrong", "用户名或密码错误")

        def open_session(connection: Connection) -> Token:
            lockout.forget(connection, attempt)
            connection.execute(tokens.delete().where(tokens.c.is_session, tokens.c.expires_at < microseconds()))
            audit(connection, who, "login", address)
            name = "session" if login.name else digest_of(login.password)
            return issue(connection, who.id, name, SESSION, is_session=True)

        return self._site.transact(open_session)

    def log_out(self, secret: str) -> None:
        session = tokens.delete().where(tokens.c.digest == digest_of(secret), tokens.c.is_session)
        self._site.transact(lambda connection: connection.execute(session))

    def change_password(self, who: Principal, change: PasswordChange, address: str) -> None:
        """It ends all of the user's sessions."""
        attempt = lockout.count_attempt(self._site, who.name, address)
        (user,) = self._site.transact(lambda connection: _named(connection, who.name))
        if user.password_hash and not passwords.is_right(change.old_password, user.password_hash):
            raise ForbiddenError("the old password is wrong", "原密码错误")
        password_hash = passwords.hashed(change.password)

        def apply(connection: Connection) -> None:
            lockout.forget(connection, attempt)
            set_password(connection, who, who.id, who.name, password_hash)

        self._site.transact(apply)

    def _by_token(self, secret: str) -> Principal | None:
        """A session opens no other, or it would never end."""
        session = select(tokens.c.id).where(tokens.c.digest == digest_of(secret), tokens.c.is_session)
        return None if self._site.transact(lambda connection: connection.scalar(session)) else self.holder_of(secret)

    def _by_password(self, name: str, password: str) -> Principal | None:
        found = self._site.transact(lambda connection: _named(connection, name.strip()))
        if not passwords.is_right(password, found[0].password_hash if found else None):
            return None
        return self._site.transact(lambda connection: principal_of(connection, found[0].id))


def _named(connection: Connection, name: str) -> list[Row[tuple[object, ...]]]:
    """MySQL's collation would also take other spellings, each with a limit of its own."""
    alike = connection.execute(select(users).where(func.lower(users.c.name) == func.lower(name)))
    return [row for row in alike if row.name.lower() == name.lower()]
