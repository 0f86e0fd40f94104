"""A user's own password and tokens."""

from fastapi import APIRouter, Response

from dq_task.errors import InputError
from dq_task.server.access import tokens
from dq_task.server.access.doorkeeper import PasswordChange
from dq_task.server.access.users import read_user
from dq_task.server.arguments import Address, PathId, TheDoorkeeper
from dq_task.server.page.visit import TheVisit, Visit
from dq_task.server.values import Paging

router = APIRouter()


@router.get("/account")
@router.get("/account/tokens")
def show_account(visit: TheVisit) -> Response:
    return _account_page(visit)


@router.post("/account")
def change_password(visit: TheVisit, doorkeeper: TheDoorkeeper, address: Address) -> Response:
    with visit.attempt("again"):
        if visit.typed("again") != visit.typed("password"):
            raise InputError(visit.t("The two passwords differ", "两次输入的密码不一致"))
        with visit.attempt("old_password"):
            doorkeeper.change_password(visit.who, visit.filled(PasswordChange), address)
            return visit.redirect(
                "/login", visit.t("Your password is changed. Sign in with it.", "密码已修改，请重新登录。")
            )
    return _account_page(visit)


@router.post("/account/tokens")
def create_token(visit: TheVisit) -> Response:
    """It does not redirect, so that the secret is in no address and no cookie."""
    with visit.attempt():
        return _account_page(visit, tokens.create_token(visit.site, visit.who, visit.filled(tokens.TokenForm)))
    return _account_page(visit)


@router.post("/account/tokens/{id}/revoke")
def revoke_token(visit: TheVisit, id: PathId) -> Response:
    tokens.revoke_token(visit.site, visit.who, id)
    return visit.redirect("/account", visit.t("The token is revoked.", "令牌已撤销。"))


def _account_page(visit: Visit, new_token: tokens.Token | None = None) -> Response:
    user = read_user(visit.site, visit.who, visit.who.id)
    own = tokens.list_tokens(visit.site, visit.who, Paging(size=tokens.MOST_TOKENS)).items
    return visit.render("account.html", user=user, tokens=own, new_token=new_token)
