"""Takes tokens, and complains in DolphinScheduler's envelope."""

from fastapi import Request, Response

from dq_task.server.dolphinscheduler.calls import code_for, envelope
from dq_task.server.entrance import Entrance, app_with_routes, token_in
from dq_task.server.refusals import NotSignedInError
from dq_task.server.workflows.codes import Status
from dq_task.text import Phrase

_PREFIXES = {"/dolphinscheduler": __package__, "/ds": f"{__package__}.wrapper"}


def dolphinscheduler_entrances() -> list[Entrance]:
    return [
        Entrance(prefix, app_with_routes(package, prefix), token_in, _complain) for prefix, package in _PREFIXES.items()
    ]


def _complain(request: Request, error: Exception, status: int, words: Phrase) -> Response:
    """A call's refusal is in the body alone. A request that reached no call keeps its HTTP status."""
    if isinstance(error, NotSignedInError):
        return Response(status_code=status)
    fault = getattr(request.state, "fault", None)
    language = (request.headers.get("language") or request.cookies.get("language", ""))[:2]
    code = code_for(error, status, fault or Status.BAD_PARAMETER.value)
    return envelope(code, words.say(language), status=200 if fault else status)
