"""What Griffin's routes may ask for, beside the arguments of any route."""

from typing import Annotated, Any

from fastapi import Body, Depends, Request

from dq_task.server.arguments import server_of
from dq_task.server.measures.dispatcher import Dispatcher


async def _dispatcher(request: Request) -> Dispatcher:
    return server_of(request).dispatcher


TheDispatcher = Annotated[Dispatcher, Depends(_dispatcher)]
JsonObject = Annotated[dict[str, Any], Body()]
