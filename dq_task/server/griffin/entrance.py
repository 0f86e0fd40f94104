"""Takes tokens, and complains in Griffin's error body."""

from http import HTTPStatus

from fastapi import Request, Response

from dq_task.server.entrance import Entrance, app_with_routes, token_in
from dq_task.server.griffin.answers import answer
from dq_task.server.measures.codes import GriffinError
from dq_task.store.rows import microseconds
from dq_task.text import Phrase

PREFIX = "/api/v1"


def griffin_entrance() -> Entrance:
    return Entrance(PREFIX, app_with_routes(__package__, PREFIX), token_in, _complain)


def _complain(request: Request, error: Exception, status: int, words: Phrase) -> Response:
    status = HTTPStatus(400 if status == 422 else status)
    body = {
        "timestamp": microseconds() // 1000,
        "status": status.value,
        "error": status.phrase,
        "code": str(error.code if isinstance(error, GriffinError) else status * 100),
        "message": words.say(request.headers.get("accept-language", "")[:2]),
        "path": request.scope["path"],
    }
    return answer(body, status.value)
