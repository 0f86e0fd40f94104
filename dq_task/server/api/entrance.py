"""Takes tokens, and complains in JSON."""

from fastapi import Request, Response

from dq_application import __version__
from dq_task.results import ExitStatus
from dq_task.server.api.answers import exact
from dq_task.server.entrance import Entrance, app_with_routes, token_in
from dq_task.text import Phrase

_PREFIX = "/api"


def api_entrance() -> Entrance:
    app = app_with_routes(__package__, _PREFIX, f"{_PREFIX}/openapi.json")
    app.version = __version__
    app.openapi().setdefault("components", {})["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    app.openapi()["security"] = [{"token": []}]
    return Entrance(_PREFIX, app, token_in, _complain, (f"{_PREFIX}/health", f"{_PREFIX}/login"))


def _complain(request: Request, _error: Exception, status: int, words: Phrase) -> Response:
    if request.scope["path"] != f"{_PREFIX}/run":
        return exact({"error": words.english}, status)
    exit_status = ExitStatus.COULD_NOT_RUN if status >= 429 else ExitStatus.WRONG_INPUT
    return exact({"exit_status": exit_status.value, "error": words.english}, status)
