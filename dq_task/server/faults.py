"""Puts whatever ended a request into a status and words that are safe to show."""

import logging
from json import JSONDecodeError

from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from dq_task.crashes import describe_crash
from dq_task.errors import InputError, UnreadableError, field_name
from dq_task.server.refusals import OutOfReachError, RefusalError
from dq_task.store.errors import StoreError
from dq_task.text import Phrase

logger = logging.getLogger("dq_task")


def explained(error: Exception) -> tuple[int, Phrase]:
    match error:
        case RefusalError():
            return error.status, error.words
        case RequestValidationError(body=bytes()):  # FastAPI parses only what is declared to be JSON
            return 422, _untranslated("send the body with the header Content-Type: application/json")
        case RequestValidationError(__cause__=JSONDecodeError() as fault):
            return 422, _untranslated(f"the body is not JSON: {fault}")
        case RequestValidationError() | ValidationError():  # without the input, which may be a password
            skipped = int(isinstance(error, RequestValidationError))
            parts = (
                (field_name(each["loc"][skipped:]), each["msg"].removeprefix("Value error, "))
                for each in error.errors()
            )
            return 422, _untranslated("; ".join(": ".join(filter(None, part)) for part in parts))
        case InputError():
            return 422, _untranslated(str(error))
        case UnreadableError():
            return OutOfReachError.status, _untranslated(str(error))
        case HTTPException():
            return error.status_code, _untranslated(error.detail)
        case ClientDisconnect():
            return 400, _untranslated("the request was broken off")
        case StoreError():
            logger.warning("the store failed: %s", error)
            return 503, Phrase("the store failed; the server's log says why", "结果库出错，原因见服务日志")
    logger.error("%s", complaint := describe_crash(error))
    return 500, _untranslated(complaint)


def _untranslated(words: str) -> Phrase:
    return Phrase(words, words)
