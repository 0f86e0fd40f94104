"""English or Chinese: the browser's wish, until the user chooses."""

import re

from fastapi import Request
from fastapi.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from dq_task.server.page import cookies
from dq_task.server.page.links import here

LANGUAGES = ("en", "zh")
_A_YEAR = 365 * 24 * 3600
_WISH = re.compile(r"(?:^|,)\s*(en|zh)\b[\w-]*\s*(?:;\s*q=([01](?:\.[0-9]*)?))?")


def language_of(request: Request) -> str:
    if (chosen := request.cookies.get(cookies.LANGUAGE, "")) in LANGUAGES:
        return chosen
    wishes = _WISH.findall(request.headers.get("accept-language", "").lower())
    return str(max([("en", "0"), *wishes], key=lambda wish: float(wish[1] or 1))[0])


class LanguageSwitch:
    """`?lang=zh` works on any page, so the login page needs no second open path."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, answer = Request(scope), self._app
        if request.method == "GET" and (chosen := request.query_params.get("lang", "")) in LANGUAGES:
            answer = RedirectResponse(here(request, lang=None), 303)
            cookies.keep(request, answer, cookies.LANGUAGE, chosen, _A_YEAR)
        await answer(scope, receive, send)
