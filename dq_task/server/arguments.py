"""What a route may ask for among its arguments."""

from typing import Annotated

from fastapi import Depends, Path, Query, Request

from dq_task.server.access.doorkeeper import Doorkeeper
from dq_task.server.access.principal import Principal
from dq_task.server.running.runs import Runs
from dq_task.server.server import Server
from dq_task.server.site import Site
from dq_task.server.values import LARGEST_ID, LARGEST_PAGE, Paging

# These are coroutines because FastAPI would give each plain function a thread.


def server_of(request: Request) -> Server:
    server: Server = request.state.server
    return server


async def _site(request: Request) -> Site:
    return server_of(request).site


async def _runs(request: Request) -> Runs:
    return server_of(request).runs


async def _doorkeeper(request: Request) -> Doorkeeper:
    return server_of(request).doorkeeper


async def _caller(request: Request) -> Principal:
    caller: Principal = request.state.caller
    return caller


async def _address(request: Request) -> str:
    return request.client.host if request.client else ""


async def _paging(
    page: Annotated[int, Query(ge=1, le=100_000)] = 1, size: Annotated[int, Query(ge=1, le=LARGEST_PAGE)] = 50
) -> Paging:
    return Paging(page, size)


TheSite = Annotated[Site, Depends(_site)]
TheRuns = Annotated[Runs, Depends(_runs)]
TheDoorkeeper = Annotated[Doorkeeper, Depends(_doorkeeper)]
Caller = Annotated[Principal, Depends(_caller)]
Address = Annotated[str, Depends(_address)]
WantedPage = Annotated[Paging, Depends(_paging)]
PathId = Annotated[int, Path(ge=0, le=LARGEST_ID)]
