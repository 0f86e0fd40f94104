"""One request for a page: who asks, in which language, what they typed, and the answer."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import tzinfo
from functools import cached_property
from typing import Annotated, Any
from urllib.parse import quote, unquote

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import BaseModel, ValidationError
from starlette.datastructures import FormData

from dq_task.errors import InputError, UnreadableError
from dq_task.server.access.principal import Principal
from dq_task.server.arguments import server_of
from dq_task.server.page import cookies, links
from dq_task.server.page.assets import POLICY
from dq_task.server.page.complaints import WHOLE_FORM, complaints_of
from dq_task.server.page.forgery import csrf_token
from dq_task.server.page.language import language_of
from dq_task.server.page.templating import templates
from dq_task.server.refusals import RefusalError
from dq_task.text import Phrase, shorten

_LONGEST_NOTICE = 300


class Visit:
    def __init__(self, request: Request) -> None:
        self.request, self.site, self.language = request, server_of(request).site, language_of(request)
        self.form: FormData = getattr(request.state, "form", FormData())
        self.complaints: dict[str, Phrase] = {}
        """By field. A field takes its own as it is drawn, and the rest are shown above the page."""
        self.status = 200
        self.notice = unquote(request.cookies.get(cookies.NOTICE, ""))
        self._caller: Principal | None = request.state.caller
        self._secret = request.cookies.get(cookies.SESSION if self._caller else cookies.VISITOR) or secrets.token_hex()

    @property
    def who(self) -> Principal:
        assert self._caller, "only the login page and error pages have strangers"
        return self._caller

    @property
    def csrf(self) -> str:
        return csrf_token(self._secret)

    @cached_property
    def zone(self) -> tzinfo:
        return self.site.file_config().timezone

    def t(self, english: str, chinese: str) -> str:
        return chinese if self.language == "zh" else english

    def here(self, **changes: object) -> str:
        return links.here(self.request, **changes)

    def typed(self, name: str, otherwise: str = "") -> str:
        return str(self.form.get(name, otherwise)).replace("\r\n", "\n")

    def typed_lines(self, name: str) -> list[str]:
        return [line.strip() for line in self.typed(name).split("\n") if line.strip()]

    def filled[T: BaseModel](self, model: type[T], **more: object) -> T:
        """From the posted fields that the model has. An empty one is left out, and so takes its default."""
        return model.model_validate({name: text for name in model.model_fields if (text := self.typed(name))} | more)

    @contextmanager
    def attempt(self, field: str = WHOLE_FORM) -> Iterator[None]:
        """A refusal leaves the block and becomes complaints, so that the code after it can show the form again."""
        try:
            yield
        except (RefusalError, InputError, UnreadableError, ValidationError) as error:
            self.status, self.complaints = complaints_of(error, field, self.form)

    def render(self, template: str, /, **values: Any) -> Response:
        """A part of a page, for a script to put in place, is rendered in the same way."""
        text = templates.get_template(template).render(visit=self, who=self._caller, t=self.t, **values)
        response = HTMLResponse(text.encode(errors="replace"), self.status, {"content-security-policy": POLICY})
        if self.notice:
            response.delete_cookie(cookies.NOTICE)
        if not self._caller:
            cookies.keep(self.request, response, cookies.VISITOR, self._secret)
        return response

    def redirect(self, address: str, notice: str = "") -> Response:
        """The next page shows the notice."""
        response = RedirectResponse(links.local(address), 303)
        if notice:
            cookies.keep(self.request, response, cookies.NOTICE, quote(shorten(notice, _LONGEST_NOTICE), safe=""), 60)
        return response


async def _visit(request: Request) -> Visit:
    return Visit(request)


TheVisit = Annotated[Visit, Depends(_visit)]
