"""Users, their grants and their tokens, and the audit log. All are for admins."""

from fastapi import APIRouter, Response

from dq_task.areas import WHOLE
from dq_task.errors import InputError
from dq_task.server.access import tokens, users
from dq_task.server.access.audit import read_audit
from dq_task.server.arguments import PathId, WantedPage
from dq_task.server.catalogue.configuration import current_config
from dq_task.server.page.visit import TheVisit, Visit
from dq_task.server.values import Paging

router = APIRouter()


@router.get("/users")
def list_users(visit: TheVisit, paging: WantedPage) -> Response:
    return visit.render("users.html", page=users.list_users(visit.site, visit.who, paging))


@router.get("/users/new")
def show_new_user(visit: TheVisit) -> Response:
    visit.who.require_admin()
    return visit.render("user.html", user=None, granted=_granted(visit, []))


@router.post("/users/new")
def create_user(visit: TheVisit) -> Response:
    with visit.attempt():
        user = users.create_user(visit.site, visit.who, visit.filled(users.UserForm, grants=_typed_grants(visit)))
        return visit.redirect("/users", visit.t(f"Added {user.name}.", f"已添加用户 {user.name}。"))
    return show_new_user(visit)


@router.get("/users/{id}")
@router.get("/users/{id}/tokens")
def show_user(visit: TheVisit, id: PathId) -> Response:
    return _user_page(visit, id)


@router.post("/users/{id}")
def change_user(visit: TheVisit, id: PathId) -> Response:
    with visit.attempt():
        boxes = {name: name in visit.form for name in ("is_admin", "is_active")}
        change = visit.filled(users.UserChange, grants=_typed_grants(visit), **boxes)
        user = users.change_user(visit.site, visit.who, id, change)
        return visit.redirect("/users", visit.t(f"Saved {user.name}.", f"已保存用户 {user.name}。"))
    return _user_page(visit, id)


@router.post("/users/{id}/tokens")
def create_users_token(visit: TheVisit, id: PathId) -> Response:
    with visit.attempt():
        return _user_page(
            visit, id, tokens.create_token(visit.site, visit.who, visit.filled(tokens.TokenForm, user_id=id))
        )
    return _user_page(visit, id)


@router.post("/users/{id}/tokens/{token_id}/revoke")
def revoke_users_token(visit: TheVisit, id: PathId, token_id: PathId) -> Response:
    visit.who.require_admin()
    tokens.revoke_token(visit.site, visit.who, token_id)
    return visit.redirect(f"/users/{id}", visit.t("The token is revoked.", "令牌已撤销。"))


@router.get("/audit")
def show_audit(visit: TheVisit, paging: WantedPage, user: str = "") -> Response:
    return visit.render("audit.html", page=read_audit(visit.site, visit.who, paging, user), user=user)


def _user_page(visit: Visit, id: int, new_token: tokens.Token | None = None) -> Response:
    visit.who.require_admin()
    user = users.read_user(visit.site, visit.who, id)
    own = tokens.list_tokens(visit.site, visit.who, Paging(size=tokens.MOST_TOKENS), id).items
    return visit.render("user.html", user=user, granted=_granted(visit, user.grants), tokens=own, new_token=new_token)


def _granted(visit: Visit, grants: list[users.Grant]) -> dict[str, list[str]]:
    """The databases granted in each datasource, also in one that has left dq.yaml."""
    granted: dict[str, list[str]] = {name: [] for name in sorted(current_config(visit.site).datasource_names)}
    for grant in grants:
        granted.setdefault(grant.datasource, []).append(grant.database)
    return granted


def _typed_grants(visit: Visit) -> list[dict[str, str]]:
    grants = []
    for field, access in visit.form.items():
        kind, _, name = field.partition(":")
        if kind == "access" and access:
            databases = [WHOLE] if access == "all" else visit.typed_lines(f"databases:{name}")
            if not databases:
                raise InputError(visit.t(f"Name the databases of {name}", f"请填写 {name} 中要授权的数据库"))
            grants += [{"datasource": name, "database": database} for database in databases]
    return grants
