"""Tokens for programs, and sessions for browsers. The store holds only their digests."""

import hashlib
import secrets
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Annotated, Any

from pydantic import Field
from sqlalchemy import Connection, Row, and_, or_, select

from dq_task.server.access.audit import audit
from dq_task.server.access.principal import USER, Principal, principal_of
from dq_task.server.refusals import TooManyError
from dq_task.server.rows import no_such, row_by_id
from dq_task.server.site import Site
from dq_task.server.values import Form, Id, Name, Page, Paging, moment
from dq_task.store.rows import insert_one, microseconds
from dq_task.store.server_tables.accounts import tokens, users
from dq_task.text import Phrase

MOST_TOKENS = 100
"""For one user."""

_TOKEN = Phrase("token", "令牌")


class TokenForm(Form):
    name: Name
    user_id: Id | None = Field(None, description="By default the caller. Only an admin may name another user")
    days: Annotated[int, Field(ge=1, le=3650)] | None = Field(None, description="By default it does not expire")


@dataclass(frozen=True)
class Token:
    id: int
    user_id: int
    name: str
    created_at: datetime
    expires_at: datetime | None
    secret: str | None = None
    """Given only once, when it is made."""


def list_tokens(site: Site, who: Principal, paging: Paging, user_id: int | None = None) -> Page[Token]:
    query = select(tokens).where(tokens.c.user_id == _owner(who, user_id), ~tokens.c.is_session).order_by(tokens.c.id)
    return site.transact(lambda connection: paging.read(connection, query, _token))


def create_token(site: Site, who: Principal, form: TokenForm) -> Token:
    def create(connection: Connection) -> Token:
        user = row_by_id(connection, users, _owner(who, form.user_id), USER)
        own = select(tokens.c.id).where(tokens.c.user_id == user.id, ~tokens.c.is_session)
        if len(connection.execute(own).all()) >= MOST_TOKENS:
            raise TooManyError(f"a user may have {MOST_TOKENS} tokens", f"每个用户最多有 {MOST_TOKENS} 个令牌")
        audit(connection, who, "token.create", f"{form.name} of {user.name}")
        return issue(connection, user.id, form.name, timedelta(days=form.days) if form.days else None)

    return site.transact(create)


def revoke_token(site: Site, who: Principal, id: int) -> None:
    def revoke(connection: Connection) -> None:
        token = row_by_id(connection, tokens, id, _TOKEN)
        if token.is_session or not who.may_manage(token.user_id):
            raise no_such(_TOKEN, id)
        is_opened_with_it = and_(tokens.c.is_session, tokens.c.name == token.digest)
        connection.execute(tokens.delete().where(or_(tokens.c.id == id, is_opened_with_it)))
        audit(
            connection,
            who,
            "token.revoke",
            f"{token.name} of {row_by_id(connection, users, token.user_id, USER).name}",
        )

    site.transact(revoke)


def issue(
    connection: Connection, user_id: int, name: str, lifetime: timedelta | None, is_session: bool = False
) -> Token:
    """A session that is opened with a token has that token's digest as its name, and is revoked with it."""
    secret, now = secrets.token_hex(), microseconds()
    row = {"user_id": user_id, "name": name, "digest": digest_of(secret), "is_session": is_session, "created_at": now}
    id = insert_one(connection, tokens, row | {"expires_at": lifetime and now + lifetime // timedelta(microseconds=1)})
    return replace(_token(row_by_id(connection, tokens, id or 0, _TOKEN)), secret=secret)


def holder_of(connection: Connection, secret: str) -> Principal | None:
    is_live = or_(tokens.c.expires_at.is_(None), tokens.c.expires_at > microseconds())
    user_id = connection.scalar(select(tokens.c.user_id).where(tokens.c.digest == digest_of(secret), is_live))
    return None if user_id is None else principal_of(connection, user_id)


def end_sessions(connection: Connection, user_id: int) -> None:
    connection.execute(tokens.delete().where(tokens.c.user_id == user_id, tokens.c.is_session))


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="surrogateescape")).hexdigest()


def _owner(who: Principal, user_id: int | None) -> int:
    if user_id not in (None, who.id):
        who.require_admin()
    return who.id if user_id is None else user_id


def _token(row: Row[Any]) -> Token:
    return Token(row.id, row.user_id, row.name, moment(row.created_at), row.expires_at and moment(row.expires_at))
