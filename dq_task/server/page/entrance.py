"""Takes a session's cookie, and complains with a page."""

from fastapi import Request, Response

from dq_task.server.entrance import Entrance, app_with_routes
from dq_task.server.page import cookies
from dq_task.server.page.forgery import ForgeryGuard
from dq_task.server.page.language import LanguageSwitch
from dq_task.server.page.links import link
from dq_task.server.page.visit import Visit
from dq_task.server.refusals import NotSignedInError
from dq_task.text import Phrase

_LOGIN = "/login"


def page_entrance() -> Entrance:
    app = app_with_routes(__package__, "")
    app.add_middleware(LanguageSwitch)
    app.add_middleware(ForgeryGuard)
    return Entrance("", app, lambda request: request.cookies.get(cookies.SESSION, ""), _complain, (_LOGIN,))


def _complain(request: Request, error: Exception, status: int, words: Phrase) -> Response:
    visit = Visit(request)
    if isinstance(error, NotSignedInError):
        return visit.redirect(link(_LOGIN, next=None if visit.here() == "/" else visit.here()))
    visit.status = status
    return visit.render("error.html", words=words)
