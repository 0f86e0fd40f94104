"""Tells who a caller is, by a token or a password."""

import hmac
from contextlib import suppress
from datetime import timedelta

from pydantic import Field
from sqlalchemy import Connection, Row, func, select

from dq_task.server.access import passwords
from dq_task.server.access.audit import audit
from dq_task.server.access.principal import Principal, principal_of
from dq_task.server.access.tokens import Token, digest_of, holder_of, issue
from dq_task.server.access.users import FIRST_ADMIN, Password, add_user, set_password
from dq_task.server.refusals import ConflictError, ForbiddenError, NotSignedInError, TooManyError
from dq_task.server.site import Site
from dq_task.server.values import Form
from dq_task.store.rows import insert_one, microseconds
from dq_task.store.server_tables.accounts import login_attempts, tokens, users
from dq_task.text import digest

SESSION = timedelta(hours=12)
LOCKOUT_MINUTES = 15
ATTEMPTS_FOR_A_USER = 10
ATTEMPTS_FOR_AN_ADDRESS = 50


class Login(Form):
    name: str = Field("", max_length=256, description="Leave it out to give a token as the password")
    password: str = Field(max_length=1024)


class PasswordChange(Form):
    old_password: str = Field("", max_length=1024, description="Needed if there is one")
    password: Password


class Doorkeeper:
    def __init__(self, site: Site, admin_token: str) -> None:
        """`admin_token` is never stored, so it ends with this process."""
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
        attempts = self._count_attempt(login.name, address)
        who = self._by_password(login.name, login.password) if login.name else self._by_token(login.password)
        if who is None:
            raise NotSignedInError("the name or the password is wrong", "用户名或密码错误")

        def open_session(connection: Connection) -> Token:
            _forget(connection, attempts)
            connection.execute(tokens.delete().where(tokens.c.is_session, tokens.c.expires_at < microseconds()))
            audit(connection, who, "login", address)
            return issue(connection, who.id, "session", SESSION, is_session=True)

        return self._site.transact(open_session)

    def log_out(self, secret: str) -> None:
        session = tokens.delete().where(tokens.c.digest == digest_of(secret), tokens.c.is_session)
        self._site.transact(lambda connection: connection.execute(session))

    def change_password(self, who: Principal, change: PasswordChange, address: str) -> None:
        """It ends all of the user's sessions."""
        attempts = self._count_attempt(who.name, address)
        (user,) = self._site.transact(lambda connection: _named(connection, who.name))
        if user.password_hash and not passwords.is_right(change.old_password, user.password_hash):
            raise ForbiddenError("the old password is wrong", "原密码错误")
        password_hash = passwords.hashed(change.password)

        def apply(connection: Connection) -> None:
            _forget(connection, attempts)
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

    def _count_attempt(self, name: str, address: str) -> list[int | None]:
        """Before the password is tried, and in the store, so that neither haste nor a second server gains any."""
        limits = {digest("address", address): ATTEMPTS_FOR_AN_ADDRESS}
        limits |= {digest("user", name.strip().lower()): ATTEMPTS_FOR_A_USER} if name else {}
        now, made_at = microseconds(), login_attempts.c.made_at

        def add(connection: Connection) -> list[int | None]:
            connection.execute(login_attempts.delete().where(made_at < now - LOCKOUT_MINUTES * 60 * 10**6))
            return [insert_one(connection, login_attempts, {"subject": each, "made_at": now}) for each in limits]

        def is_past_limit(connection: Connection) -> bool:
            subject = login_attempts.c.subject
            counts = connection.execute(select(subject, func.count()).where(subject.in_(limits)).group_by(subject))
            return any(count > limits[each] for each, count in counts)

        attempts = self._site.transact(add)
        if self._site.transact(is_past_limit):
            self._site.transact(lambda connection: _forget(connection, attempts))
            raise TooManyError(
                f"too many wrong passwords; try again in {LOCKOUT_MINUTES} minutes",
                f"密码错误次数过多，请在 {LOCKOUT_MINUTES} 分钟后重试",
            )
        return attempts


def _named(connection: Connection, name: str) -> list[Row[tuple[object, ...]]]:
    """MySQL's collation would also take other spellings, each with a limit of its own."""
    alike = connection.execute(select(users).where(func.lower(users.c.name) == func.lower(name)))
    return [row for row in alike if row.name.lower() == name.lower()]


def _forget(connection: Connection, attempts: list[int | None]) -> None:
    connection.execute(login_attempts.delete().where(login_attempts.c.id.in_(attempts)))
