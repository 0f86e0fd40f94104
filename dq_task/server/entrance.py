"""Every request passes through here. A route is closed unless its entrance lists it as open."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from importlib import import_module
from pkgutil import iter_modules

from anyio import to_thread
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dq_task.errors import InputError
from dq_task.inputs.documents import MAX_BYTES
from dq_task.server.faults import explained
from dq_task.server.refusals import NotSignedInError
from dq_task.server.server import Server
from dq_task.server.url_encoding import fields_in
from dq_task.text import Phrase

_BYTES_FOR_A_STRANGER = 16_384
_HEADERS = {"x-content-type-options": "nosniff", "cache-control": "no-store", "referrer-policy": "same-origin"}


@dataclass(frozen=True)
class Entrance:
    """One of the ways in, each with its own paths, credentials and form of complaint."""

    prefix: str
    app: FastAPI
    secret_in: Callable[[Request], str]
    complain: Callable[[Request, Exception, int, Phrase], Response]
    open_paths: Collection[str] = ()

    def __post_init__(self) -> None:
        for kind in (RequestValidationError, HTTPException):
            self.app.add_exception_handler(kind, self.answer_fault)
        self.app.add_middleware(_Faults, entrance=self)

    def answer_fault(self, request: Request, error: Exception) -> Response:
        response = self.complain(request, error, *explained(error))
        response.headers.update((isinstance(error, HTTPException) and error.headers) or {})
        return response


def app_with_routes(package: str, prefix: str, openapi_url: str | None = None) -> FastAPI:
    """With the `router` of each of the package's modules that has one."""
    app = FastAPI(
        title="dq",
        openapi_url=openapi_url,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        # Where a platform has set up OpenTelemetry, traces and logs would carry off the values of parameters.
        telemetry={"tracing": False, "logs": False, "metrics": False},
    )
    for module in iter_modules(import_module(package).__path__):
        if router := getattr(import_module(f"{package}.{module.name}"), "router", None):
            app.include_router(router, prefix=prefix)
    return app


def token_in(request: Request) -> str:
    given = request.headers.get("token") or re.sub("(?i)^bearer +", "", request.headers.get("authorization", ""))
    return given.encode("latin-1").decode(errors="surrogateescape")


@dataclass(frozen=True)
class Gate:
    """The ASGI application. Of the entrances that fit a path, the first takes it."""

    server: Server
    entrances: tuple[Entrance, ...]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        fitting = (each for each in self.entrances if f"{scope['path']}/".startswith(f"{each.prefix}/"))
        entrance = next(fitting, self.entrances[0])  # none fits the * of `OPTIONS *`
        request, is_open = Request(scope), scope["path"] in entrance.open_paths
        request.state.server, request.state.caller = self.server, None
        try:
            if not is_open:
                await self._identify(request, entrance)
            if "\0" in scope["path"] or b"%00" in scope["query_string"]:
                raise InputError("a URL may not hold NUL")
            fields_in(scope["query_string"])  # to refuse what a route would misread
        except Exception as error:
            await entrance.answer_fault(request, error)(scope, receive, send_with_headers)
        else:
            await entrance.app(
                scope, _bounded(receive, _BYTES_FOR_A_STRANGER if is_open else MAX_BYTES), send_with_headers
            )

    async def _identify(self, request: Request, entrance: Entrance) -> None:
        request.state.caller = await to_thread.run_sync(self.server.doorkeeper.holder_of, entrance.secret_in(request))
        if request.state.caller is None:
            raise NotSignedInError("send a valid token in a `token` header, or as a bearer", "请先登录")


class _Faults:
    """Starlette would log a crash with its text, which may hold a secret."""

    def __init__(self, app: ASGIApp, entrance: Entrance) -> None:
        self._app, self._entrance = app, entrance

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_begun = False

        async def noting(message: Message) -> None:
            nonlocal has_begun
            has_begun = True
            await send(message)

        try:
            await self._app(scope, receive, noting)
        except Exception as error:
            response = await to_thread.run_sync(self._entrance.answer_fault, Request(scope), error)
            if not has_begun:  # else the connection is cut, which tells the caller that the answer is not whole
                await response(scope, receive, send)


def _bounded(receive: Receive, most_bytes: int) -> Receive:
    size = 0

    async def receive_more() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > most_bytes:  # FastAPI would take any other error for a body that it cannot parse
            raise HTTPException(413, f"the request is larger than the limit of {most_bytes:,} bytes")
        return message

    return receive_more
