"""Makes a route of a function: parameters come from the path, the query or a form, and answers go in an envelope."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

from anyio import to_thread
from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ValidationError

from dq_task.results import exact_json
from dq_task.server.access.principal import Principal
from dq_task.server.arguments import server_of
from dq_task.server.refusals import ForbiddenError, NotFoundError
from dq_task.server.server import Server
from dq_task.server.site import Site
from dq_task.server.url_encoding import form_of
from dq_task.server.workflows.codes import CodedError, Status
from dq_task.server.workflows.fields import TIME_FORMAT
from dq_task.server.workflows.listing import Listing

PROJECT = "/projects/{projectCode}"

Json = dict[str, Any]


@dataclass(frozen=True)
class Call:
    server: Server
    who: Principal
    is_since_3_3: bool
    """As far as its path tells."""
    values: Mapping[str, str]
    body: bytes

    @property
    def site(self) -> Site:
        return self.server.site

    @cached_property
    def zone(self) -> ZoneInfo:
        return self.site.file_config().timezone

    @property
    def in_project(self) -> tuple[Site, Principal, int]:
        """The first arguments of every function that works within a project."""
        return self.site, self.who, self.number("projectCode")

    def read[Model: BaseModel](self, model: type[Model]) -> Model:
        return model.model_validate(dict(self.values))

    def number(self, name: str) -> int:
        text = self.values.get(name, "").strip()
        if not re.fullmatch("[0-9]{1,18}", text):
            raise CodedError(Status.BAD_PARAMETER, f"{name}: must be a whole number", f"{name}：必须是整数")
        return int(text)

    def time(self, time: datetime | None) -> str | None:
        return time.astimezone(self.zone).strftime(TIME_FORMAT) if time else None


Handler = Callable[[Call], object]


class Calls(APIRouter):
    def call(self, method: str, path: str, fault: int, status: int = 200) -> Callable[[Handler], Handler]:
        """`fault` is the code for a refusal that has none of its own. The path is also served as 3.3 spells it."""

        def add(handler: Handler) -> Handler:
            async def answer(request: Request) -> Response:
                request.state.fault = fault
                is_since_3_3 = "workflow" in request.scope["path"]
                call = Call(server_of(request), request.state.caller, is_since_3_3, *await _sent(request))
                return await to_thread.run_sync(lambda: envelope(0, "success", handler(call), status))

            for spelling in dict.fromkeys([path, path.replace("process", "workflow")]):
                self.add_api_route(spelling, answer, methods=[method], name=handler.__name__)
            return handler

        return add


def envelope(code: int, message: str, data: object = None, status: int = 200) -> Response:
    reply = {"code": code, "msg": message, "data": data, "success": not code, "failed": bool(code)}
    return Response(exact_json(reply), status, media_type="application/json")


def code_for(error: Exception, status: int, fault: int) -> int:
    match error:
        case CodedError():
            return error.code.value
        case ValidationError():
            return Status.BAD_PARAMETER.value
        case ForbiddenError():
            return Status.NO_PERMISSION.value
        case NotFoundError():
            return Status.NO_RESOURCE.value
    return Status.INTERNAL.value if status >= 500 else fault


def page[T](listing: Listing[T], shape: Callable[[T], object]) -> Json:
    return {
        "totalList": list(map(shape, listing.items)),
        "total": listing.total,
        "totalPage": max(1, -(-listing.total // listing.size)),
        "pageSize": listing.size,
        "currentPage": listing.page,
        "pageNo": (listing.page - 1) * listing.size,
    }


def option(label: str, value: object) -> Json:
    return {"label": label, "value": value, "disabled": False}


def in_both_spellings(values: Json) -> Json:
    """Some paths are the same before and after 3.3, and so do not tell which one the caller reads."""
    return values | {key.replace("process", "workflow"): value for key, value in values.items()}


async def _sent(request: Request) -> tuple[dict[str, str], bytes]:
    body, form = await request.body(), await form_of(request)
    pairs = [*form.items(), *request.query_params.items(), *request.path_params.items()]
    return {re.sub("^workflow", "process", name): str(value) for name, value in pairs}, body
