"""The routes. A run's HTTP status follows its exit status, so that a scheduler's HTTP node can be the gate."""

import hmac
import re
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from anyio import CapacityLimiter, to_thread
from fastapi import FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict

from dq_application import __version__
from dq_task.config import Config, load_config
from dq_task.crashes import describe_crash
from dq_task.errors import InputError
from dq_task.inputs.documents import MAX_BYTES
from dq_task.inputs.parameters import split_parameters
from dq_task.results import ExitStatus, exact_json
from dq_task.runner.execution import run

RUNS_AT_ONCE = 4

_HEALTH = "/api/health"
_HTTP_STATUSES = {
    ExitStatus.OK: 200,
    ExitStatus.BLOCKED: 409,
    ExitStatus.WRONG_INPUT: 422,
    ExitStatus.COULD_NOT_RUN: 502,
}


class RunOptions(BaseModel):
    """Those of `dq run`. `file` names a file beside dq.yaml, in place of a body."""

    model_config = ConfigDict(extra="forbid")

    file: str | None = None
    p: list[str] = []
    check: list[str] = []
    tag: list[str] = []
    skip_check: list[str] = []
    skip_tag: list[str] = []
    time: str | None = None
    biz_date: str | None = None
    engine: Literal["auto", "embedded", "spark"] = "auto"
    error_rows: int | None = None
    observe: bool = False
    workflow_id: str | None = None
    workflow_instance_id: str | None = None
    task_instance_id: str | None = None


def create_app(config_path: str | None, token: str) -> FastAPI:
    app = FastAPI(title="dq", version=__version__, openapi_url="/api/openapi.json", docs_url=None, redoc_url=None)
    runs = CapacityLimiter(RUNS_AT_ONCE)

    @app.middleware("http")
    async def require_token(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        given = request.headers.get("token") or re.sub("(?i)^bearer +", "", request.headers.get("authorization", ""))
        if request.scope["path"] == _HEALTH or hmac.compare_digest(given.encode("latin-1"), token.encode()):
            return await answer(request)
        return _json({"error": "send the token in a `token` header, or as a bearer"}, 401)

    @app.exception_handler(RequestValidationError)
    async def wrong_option(_request: Request, error: RequestValidationError) -> Response:
        complaints = (f"{detail['loc'][-1]}: {detail['msg']}" for detail in error.errors())
        return _no_verdict("; ".join(complaints), ExitStatus.WRONG_INPUT)

    @app.get(_HEALTH)
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.post("/api/run")
    async def run_checks(request: Request, options: Annotated[RunOptions, Query()]) -> Response:
        """Run the suite or task form in the body, and answer as `dq run --format json` does."""
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BYTES:  # enough for the reader to refuse it
                break
        return await to_thread.run_sync(partial(_run, config_path, options, bytes(body)), limiter=runs)

    return app


def _run(config_path: str | None, options: RunOptions, body: bytes) -> Response:
    try:
        config = load_config(config_path)
        source = body if options.file is None else _named_file(config, options.file, body)
        passed_on = options.model_dump(exclude={"file", "p"})
        for key in ("check", "tag", "skip_check", "skip_tag"):
            passed_on[f"{key}s"] = passed_on.pop(key)
        result = run(source, config=config, parameters=split_parameters(options.p), **passed_on)
    except InputError as error:
        return _no_verdict(str(error), ExitStatus.WRONG_INPUT)
    except Exception as error:
        return _no_verdict(describe_crash(error), ExitStatus.COULD_NOT_RUN)
    return _json(result.to_dict(), _HTTP_STATUSES[ExitStatus(result.exit_status)])


def _named_file(config: Config, name: str, body: bytes) -> Path:
    if body.strip() not in (b"", b"{}"):  # an HTTP node with no body of its own sends {}
        raise InputError("give either `file` or a body, not both")
    path = Path(name)
    if path.is_absolute() or ".." in path.parts or path.suffix.lower() not in (".yaml", ".yml", ".json"):
        raise InputError("file: should be a .yaml or .json file under the folder of dq.yaml")
    return config.file.parent / path


def _no_verdict(complaint: str, status: ExitStatus) -> Response:
    return _json({"exit_status": status.value, "error": complaint}, _HTTP_STATUSES[status])


def _json(value: object, status: int) -> Response:
    return Response(exact_json(value), status, media_type="application/json")
