"""Every hit of a search, or an error: part of an index would give a wrong measure."""

from collections.abc import Generator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from pydantic import Field

from dq_task.errors import Place
from dq_task.griffin.findings import RunError
from dq_task.griffin.parts import Milliseconds, Part, within, wrong
from dq_task.griffin.sinks.retrying import PassingError, with_retries
from dq_task.griffin.sinks.web import WebServer

_HEADER = "es.net.http.header."


class ClusterOptions(Part):
    es_nodes: str = "localhost"
    es_port: int = Field(default=9200, ge=1, le=65535)
    es_nodes_path_prefix: str = ""
    es_net_ssl: bool = False
    es_net_http_auth_user: str = ""
    es_net_http_auth_pass_: str = ""
    es_http_timeout: Milliseconds = Field(default=60_000, gt=0)
    es_http_retries: int = 3
    es_scroll_size: int = Field(default=1000, ge=1)
    es_scroll_keepalive: Milliseconds = Field(default=600_000, gt=0)


class Cluster:
    def __init__(self, options: ClusterOptions, given: Mapping[str, Any], place: Place) -> None:
        self._options = options
        self.header_options = {key for key in given if key.startswith(_HEADER)}
        headers = {key.removeprefix(_HEADER): str(given[key]) for key in self.header_options}
        try:
            self._nodes = [self._node(name.strip(), headers) for name in options.es_nodes.split(",")]
        except ValueError:
            raise wrong(within(place, "es.nodes"), "must be hosts, each with its port or not, or URLs") from None

    def read(self, path: str, body: object = None, query: str = "") -> dict[str, Any]:
        """From the first node that answers."""

        def ask_each() -> dict[str, Any]:
            for _ in self._nodes[1:]:
                with suppress(PassingError):
                    return ask()
                self._nodes.append(self._nodes.pop(0))
            return ask()

        ask = partial(self._ask, "GET" if body is None else "POST", path, body, query)
        return with_retries(ask_each, self._options.es_http_retries)

    def hits(self, indexes: str, query: dict[str, Any]) -> Generator[dict[str, Any]]:
        keep = f"{self._options.es_scroll_keepalive}ms"
        search = {"query": query, "size": self._options.es_scroll_size, "sort": ["_doc"]}
        page = self.read(f"/{indexes}/_search", search, f"scroll={keep}")
        try:
            total = _whole(page)["total"]
            total, count = total["value"] if isinstance(total, dict) else total, 0
            while hits := _whole(page)["hits"]:
                count += len(hits)
                yield from hits
                # Not tried again, since the page that was lost would be passed over.
                page = self._ask("POST", "/_search/scroll", {"scroll": keep, "scroll_id": page["_scroll_id"]})
            if count != total:
                raise RunError(f"Elasticsearch gave {count:,} of {total:,} documents")
        finally:
            with suppress(RunError, KeyError):
                self._ask("DELETE", "/_search/scroll", {"scroll_id": [page["_scroll_id"]]})

    def close(self) -> None:
        for node in self._nodes:
            node.session.close()

    def _ask(self, method: str, path: str, body: object, query: str = "") -> dict[str, Any]:
        node = self._nodes[0]
        pieces = (node.path, self._options.es_nodes_path_prefix, path)
        return node.ask(
            method, "".join(f"/{each.strip('/')}" for each in pieces if each.strip("/")), body, query
        ).checked()

    def _node(self, name: str, headers: Mapping[str, str]) -> WebServer:
        options = self._options
        parts = urlsplit(name if "://" in name else f"{'https' if options.es_net_ssl else 'http'}://{name}")
        if parts.port is None:
            parts = parts._replace(netloc=f"{parts.netloc}:{options.es_port}")
        node = WebServer(parts.geturl(), options.es_http_timeout / 1000, headers)
        if options.es_net_http_auth_user:
            node.log_in(options.es_net_http_auth_user, options.es_net_http_auth_pass_)
        return node


def _whole(page: dict[str, Any]) -> dict[str, Any]:
    if "hits" not in page:
        raise RunError("the answer to a search is not Elasticsearch's")
    shards = page["_shards"]
    if page.get("timed_out") or page.get("terminated_early"):
        raise RunError("Elasticsearch ended the search early, so its answer is partial")
    if shards.get("failed") or shards["successful"] < shards["total"]:
        raise RunError(f"only {shards['successful']} of Elasticsearch's {shards['total']} shards answered")
    return dict(page["hits"])
