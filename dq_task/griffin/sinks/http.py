"""Each document as the body of a request. On Elasticsearch it has an id, so that a revision replaces it."""

import logging
import re
from functools import partial
from typing import Annotated, Literal

from pydantic import BeforeValidator

from dq_task.griffin.documents import Document
from dq_task.griffin.parts import Milliseconds, Part, within, wrong
from dq_task.griffin.sinks.delivery import Delivery, Setting, Sink
from dq_task.griffin.sinks.retrying import with_retries
from dq_task.griffin.sinks.web import Reply, WebServer
from dq_task.text import digest

logger = logging.getLogger("dq_task")

_USUAL_SECONDS = 60
_INDEX_AND_TYPE = re.compile(r"(?P<prefix>.*)/(?P<index>[^/_][^/]*)/(?P<type>_doc|[^/_][^/]*)/?")
# From a server that has dropped types, and from an index that has another.
_TYPE_REFUSED = re.compile(r"no handler found|Incorrect HTTP method|more than 1 type|Invalid type: expecting")


class _Config(Part):
    api: str
    method: Annotated[Literal["post", "put"], BeforeValidator(lambda word: str(word).strip().lower())] = "post"
    connection_timeout: Annotated[Milliseconds, BeforeValidator(lambda written: written or 0)] = 0
    retry: int = 10


class HttpSink(Sink):
    def __init__(self, setting: Setting) -> None:
        self._name, self._config = setting.job_name, setting.read(_Config)
        seconds = max(self._config.connection_timeout, 0) / 1000 or _USUAL_SECONDS
        try:
            self._server = WebServer(self._config.api, seconds)
        except ValueError as error:
            raise wrong(within(setting.place, "api"), str(error)) from None
        self._address = _INDEX_AND_TYPE.fullmatch(self._server.path)
        self._type = "_doc" if self._address and self._address["type"] == "_doc" else ""
        """Once the server is known to be Elasticsearch."""

    def deliver(self, delivery: Delivery) -> None:
        with self._server.session:
            for document in delivery.documents:
                with_retries(partial(self._send, document), self._config.retry)

    def _send(self, document: Document) -> None:
        address = self._address
        if address and not self._type and _is_elasticsearch(self._server.ask("GET", f"{address['prefix']}/")):
            self._type = address["type"]
        reply = self._request(document)
        if address and self._type != "_doc" and _TYPE_REFUSED.search(str(reply.body.get("error"))):
            self._type = "_doc"
            reply = self._request(document)
        reply.checked()
        if address and not self._type:
            self._address = None
            if "_shards" in reply.body:
                logger.warning("%s hides its front page, so revisions will stand beside earlier documents", reply.host)

    def _request(self, document: Document) -> Reply:
        server, address = self._server, self._address
        if not (address and self._type):
            return server.ask(self._config.method, server.path, document, server.query)
        key = digest(self._name, document["tmst"], document.get("measure_name"))
        return server.ask("PUT", f"{address['prefix']}/{address['index']}/{self._type}/{key}", document, server.query)


def _is_elasticsearch(root: Reply) -> bool:
    """A login that may only write is refused its front page, but in Elasticsearch's own words."""
    return {"cluster_name", "version"} <= root.body.keys() or root.fault == "security_exception"


open_sink = HttpSink
