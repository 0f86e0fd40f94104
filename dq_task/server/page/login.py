"""Signing in and out."""

from fastapi import APIRouter, Response

from dq_task.server.access.doorkeeper import SESSION, Login
from dq_task.server.arguments import Address, TheDoorkeeper
from dq_task.server.page import cookies
from dq_task.server.page.visit import TheVisit
from dq_task.text import Phrase

router = APIRouter()


@router.get("/login")
def show_login(visit: TheVisit) -> Response:
    return visit.render("login.html")


@router.post("/login")
def log_in(visit: TheVisit, doorkeeper: TheDoorkeeper, address: Address, next: str = "/") -> Response:
    with visit.attempt():
        token = visit.typed("token").strip()
        session = doorkeeper.log_in(Login(name="", password=token) if token else visit.filled(Login), address)
        response = visit.redirect(next)
        cookies.keep(visit.request, response, cookies.SESSION, session.secret or "", int(SESSION.total_seconds()))
        return response
    if "token" in visit.form and visit.status == 401:
        visit.complaints = {"token": Phrase("This token is wrong, or has expired", "令牌错误或已过期")}
    return show_login(visit)


@router.post("/logout")
def log_out(visit: TheVisit, doorkeeper: TheDoorkeeper) -> Response:
    doorkeeper.log_out(visit.request.cookies[cookies.SESSION])
    response = visit.redirect("/login", visit.t("You are signed out.", "已退出登录。"))
    response.delete_cookie(cookies.SESSION)
    return response
