"""Refuses a request that another site made a browser send. Every route is behind this."""

import hashlib
import hmac

from fastapi import Request
from starlette.datastructures import FormData
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dq_task.server.page import cookies
from dq_task.server.refusals import ForbiddenError
from dq_task.server.url_encoding import form_of

FIELD, HEADER = "csrf", "x-csrf-token"


def csrf_token(secret: str) -> str:
    """Only a holder of the cookie can work it out, on any of the servers that share a store."""
    return hmac.new(secret.encode(errors="replace"), b"csrf", hashlib.sha256).hexdigest()


class ForgeryGuard:
    """It leaves the posted form in `request.state.form`."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] in ("GET", "HEAD"):
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        unread: list[Message] = [{"type": "http.request", "body": await request.body()}]
        request.state.form = form = await form_of(request)
        if not _is_ours(request, form):
            raise ForbiddenError(
                "this form is out of date, or came from another site; load its page again",
                "表单已过期或来自其他网站，请重新打开页面后再提交",
            )

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, receive_again, send)


def _is_ours(request: Request, form: FormData) -> bool:
    """A neighbouring host can plant a cookie, so the browser's own word on the sender counts too."""
    secret = request.cookies.get(cookies.SESSION if request.state.caller else cookies.VISITOR)
    if not secret or request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        return False
    given = str(request.headers.get(HEADER) or form.get(FIELD, ""))
    return hmac.compare_digest(given.encode(errors="replace"), csrf_token(secret).encode())
