"""One MongoDB document for each name and time, and for each of master's measures."""

import warnings
from decimal import Decimal
from functools import partial
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from dq_task.griffin.documents import Document
from dq_task.griffin.findings import RunError
from dq_task.griffin.parts import Milliseconds, Part, within, wrong
from dq_task.griffin.sinks.delivery import Delivery, Setting, Sink
from dq_task.griffin.sinks.retrying import PassingError, with_retries

_USUAL_SECONDS = 10
_WRONG_URL = "is not a MongoDB address that can be used. Any @ : / or % of a password must be percent-encoded"


class _Config(Part):
    url: str = Field(min_length=1)
    database: str = Field(pattern=r'^[^ .$/\\"\x00]+$')
    collection: str = Field(pattern=r"^[^.$\x00]+(\.[^.$\x00]+)*$")
    over_time: Annotated[Milliseconds, BeforeValidator(lambda written: written or 0)] = 0
    retry: int = 10


class MongoSink(Sink):
    def __init__(self, setting: Setting) -> None:
        self._name, self._config = setting.job_name, setting.read(_Config)
        try:
            from pymongo.errors import PyMongoError
        except ImportError:
            raise wrong(setting.place, "MongoDB needs an extra: pip install 'dq-task[mongodb]'") from None
        try:
            self._client().close()
        except PyMongoError, ValueError, OSError, UserWarning:  # their words may quote the password
            raise wrong(within(setting.place, "url"), _WRONG_URL) from None

    def deliver(self, delivery: Delivery) -> None:
        if delivery.documents:
            with self._client() as client:
                collection = client[self._config.database][self._config.collection]
                for document in delivery.documents:
                    with_retries(partial(self._upsert, collection, document), self._config.retry)

    def _client(self) -> Any:
        from pymongo import MongoClient

        url = self._config.url.strip()
        limit = self._config.over_time if self._config.over_time > 0 else _USUAL_SECONDS * 1000
        with warnings.catch_warnings(action="error", category=UserWarning):  # else a misspelt `tls` is only a warning
            return MongoClient(url if "://" in url else f"mongodb://{url}", connect=False, timeoutMS=limit)

    def _upsert(self, collection: Any, document: Document) -> None:
        from bson.errors import BSONError
        from bson.int64 import Int64
        from pymongo.errors import ConnectionFailure, PyMongoError

        key = {"metricName": self._name, "timestamp": Int64(document["tmst"])}
        if "measure_name" in document:
            key["measureName"] = document["measure_name"]
        try:
            collection.update_one(key, {"$set": {"value": _for_bson(document)}}, upsert=True)
        except PyMongoError as error:
            if isinstance(error, ConnectionFailure) or error.timeout:
                raise PassingError(f"MongoDB cannot be reached: {type(error).__name__}") from None
            raise RunError(f"MongoDB refuses: {_cause(error)}") from None
        except BSONError as error:
            raise RunError(f"MongoDB cannot hold the document: {type(error).__name__}") from None


def _cause(error: Exception) -> str:
    """Not its words, which quote values. A write that is refused has a number, but no name."""
    details = getattr(error, "details", None) or {}
    number = f", code {details['code']}" if "code" in details else ""
    return details.get("codeName") or f"{type(error).__name__}{number}"


def _for_bson(value: Any) -> Any:
    from bson.decimal128 import Decimal128, create_decimal128_context

    match value:
        case dict():
            return {str(key): _for_bson(item) for key, item in value.items()}
        case list() | tuple():
            return list(map(_for_bson, value))
        case Decimal():
            return Decimal128(create_decimal128_context().create_decimal(value))
        case int() if not -(2**63) <= value < 2**63:
            return _for_bson(Decimal(value))
    return value


open_sink = MongoSink
