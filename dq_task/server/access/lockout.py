"""Limits the guessing of passwords. The count is in the store, so that neither haste nor a second server gains any."""

from sqlalchemy import Connection, func, select

from dq_task.server.refusals import TooManyError
from dq_task.server.site import Site
from dq_task.store.rows import insert_one, microseconds
from dq_task.store.server_tables.accounts import login_attempts
from dq_task.text import digest

LOCKOUT_MINUTES = 15
ATTEMPTS_FOR_A_USER = 10
ATTEMPTS_FOR_AN_ADDRESS = 50

Attempt = list[int | None]
"""The ids of its rows."""


def count_attempt(site: Site, name: str, address: str) -> Attempt:
    """Before the password is tried. Raises TooManyError."""
    limits = {digest("address", address): ATTEMPTS_FOR_AN_ADDRESS, _subject_of(name): ATTEMPTS_FOR_A_USER}
    now, made_at, subject = microseconds(), login_attempts.c.made_at, login_attempts.c.subject

    def add(connection: Connection) -> Attempt:
        connection.execute(login_attempts.delete().where(made_at < now - LOCKOUT_MINUTES * 60 * 10**6))
        return [insert_one(connection, login_attempts, {"subject": each, "made_at": now}) for each in limits]

    def is_past_limit(connection: Connection) -> bool:
        counts = connection.execute(select(subject, func.count()).where(subject.in_(limits)).group_by(subject))
        return any(count > limits[each] for each, count in counts)

    attempt = site.transact(add)
    if site.transact(is_past_limit):
        site.transact(lambda connection: forget(connection, attempt))
        raise TooManyError(
            f"too many wrong passwords; try again in {LOCKOUT_MINUTES} minutes, or sign in with a token",
            f"密码错误次数过多，请在 {LOCKOUT_MINUTES} 分钟后重试，或使用令牌登录",
        )
    return attempt


def forget(connection: Connection, attempt: Attempt) -> None:
    connection.execute(login_attempts.delete().where(login_attempts.c.id.in_(attempt)))


def unlock(connection: Connection, name: str) -> None:
    connection.execute(login_attempts.delete().where(login_attempts.c.subject == _subject_of(name)))


def _subject_of(name: str) -> str:
    return digest("user", name.strip().lower())
