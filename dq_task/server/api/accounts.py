"""Login, users, tokens, the audit log, and the key for secrets."""

from fastapi import APIRouter, Request
from sqlalchemy import Connection

from dq_task.server.access import tokens, users
from dq_task.server.access.audit import AuditEntry, audit, read_audit
from dq_task.server.access.doorkeeper import Login, PasswordChange
from dq_task.server.arguments import Address, Caller, PathId, TheDoorkeeper, TheSite, WantedPage
from dq_task.server.entrance import token_in
from dq_task.server.values import Id, Page

router = APIRouter(tags=["access"])


@router.post("/login", openapi_extra={"security": []})
def log_in(doorkeeper: TheDoorkeeper, login: Login, address: Address) -> tokens.Token:
    """A token that lasts 12 hours."""
    return doorkeeper.log_in(login, address)


@router.post("/logout", status_code=204)
def log_out(doorkeeper: TheDoorkeeper, request: Request) -> None:
    doorkeeper.log_out(token_in(request))


@router.get("/me")
def read_me(site: TheSite, who: Caller) -> users.User:
    return users.read_user(site, who, who.id)


@router.put("/me/password", status_code=204)
def change_password(doorkeeper: TheDoorkeeper, who: Caller, change: PasswordChange, address: Address) -> None:
    doorkeeper.change_password(who, change, address)


@router.get("/users")
def list_users(site: TheSite, who: Caller, paging: WantedPage) -> Page[users.User]:
    return users.list_users(site, who, paging)


@router.post("/users", status_code=201)
def create_user(site: TheSite, who: Caller, form: users.UserForm) -> users.User:
    return users.create_user(site, who, form)


@router.get("/users/{id}")
def read_user(site: TheSite, who: Caller, id: PathId) -> users.User:
    return users.read_user(site, who, id)


@router.patch("/users/{id}")
def change_user(site: TheSite, who: Caller, id: PathId, change: users.UserChange) -> users.User:
    """`grants` replaces all of the user's grants."""
    return users.change_user(site, who, id, change)


@router.get("/tokens")
def list_tokens(site: TheSite, who: Caller, paging: WantedPage, user_id: Id | None = None) -> Page[tokens.Token]:
    return tokens.list_tokens(site, who, paging, user_id)


@router.post("/tokens", status_code=201)
def create_token(site: TheSite, who: Caller, form: tokens.TokenForm) -> tokens.Token:
    """Only this answer holds its secret."""
    return tokens.create_token(site, who, form)


@router.delete("/tokens/{id}", status_code=204)
def revoke_token(site: TheSite, who: Caller, id: PathId) -> None:
    tokens.revoke_token(site, who, id)


@router.get("/audit")
def list_audit(site: TheSite, who: Caller, paging: WantedPage, user: str | None = None) -> Page[AuditEntry]:
    return read_audit(site, who, paging, user)


@router.post("/secrets/reseal")
def reseal_secrets(site: TheSite, who: Caller) -> dict[str, int]:
    """Encrypt every stored secret with this server's first key, so that the others can be dropped."""
    who.require_admin()

    def reseal(connection: Connection) -> int:
        audit(connection, who, "secrets.reseal", "all")
        return site.vault.reseal_all(connection)

    return {"resealed": site.transact(reseal)}
