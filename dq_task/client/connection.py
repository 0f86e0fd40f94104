"""Requests to one server. No redirect is followed and no proxy is asked, so the token goes nowhere else."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from itertools import count
from pathlib import Path
from ssl import SSLCertVerificationError
from typing import Any
from urllib.parse import urlencode, urlsplit

from dq_task.errors import InputError, UnreadableError

TOKEN_VARIABLE = "DQ_TOKEN"

_SECONDS_TO_CONNECT = 5
_GATEWAY_FAULTS = (408, 502, 503, 504)


class NoAnswerError(UnreadableError):
    """The request may or may not have arrived, and another may fare better."""


class RefusedError(UnreadableError):
    """By the server itself, in its own words."""

    def __init__(self, status: int, words: str) -> None:
        super().__init__(words)
        self.status = status


@dataclass(frozen=True)
class RemoteServer:
    url: str
    token: str = field(repr=False)

    @classmethod
    def at(cls, url: str, token_file: str | None = None) -> RemoteServer:
        try:
            parts = urlsplit(url)
            is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_usable = False
        if not is_usable or not re.fullmatch(r"[!-~]+", url) or re.search("[@?#]", url):
            raise InputError("--server: write an address such as https://dq.example.com, with no login or query in it")
        return cls(url.rstrip("/"), _token(token_file))

    def ask(
        self,
        method: str,
        path: str,
        body: object = None,
        query: Mapping[str, object] | None = None,
        headers: Mapping[str, str] | None = None,
        seconds: float = 60,
    ) -> Any:
        """The JSON of a success. `path` is under /api."""
        parts = urlsplit(self.url)
        kind = HTTPSConnection if parts.scheme == "https" else HTTPConnection
        target = f"{parts.path}/api{path}?{urlencode(query or {})}"
        sent: dict[str, str | bytes] = {
            "token": self.token.encode(errors="surrogateescape"),
            "content-type": "application/json",
        }
        try:
            with closing(kind(parts.netloc, timeout=min(seconds, _SECONDS_TO_CONNECT))) as connection:
                connection.connect()
                connection.sock.settimeout(seconds)
                connection.request(
                    method, target, None if body is None else json.dumps(body), {**sent, **(headers or {})}
                )
                answer = connection.getresponse()
                return self._understood(answer.status, answer.read())
        except SSLCertVerificationError as error:
            advice = "name its authority's certificate in SSL_CERT_FILE"
            raise UnreadableError(f"{self.url} is not trusted: {error.verify_message}; {advice}") from None
        except (OSError, HTTPException, UnicodeError) as error:
            why = getattr(error, "strerror", None) or type(error).__name__
            raise NoAnswerError(f"no answer from {self.url}: {why}") from None

    def all_of(self, path: str) -> Iterator[Any]:
        for page in count(1):
            answer = self.ask("GET", path, query={"page": page, "size": 200})
            yield from answer["items"]
            if not answer["has_more"]:
                return

    def _understood(self, status: int, content: bytes) -> Any:
        try:
            answer = json.loads(content)
        except ValueError:
            answer = None
        if isinstance(answer, dict) and 200 <= status < 300:
            return answer
        if 300 <= status < 400:
            raise UnreadableError(f"{self.url} redirects, and the token is not sent on: give the final address")
        if isinstance(answer, dict) and list(answer) == ["error"] and status not in _GATEWAY_FAULTS:
            raise RefusedError(status, str(answer["error"]))
        start = f"{self.url} answered with HTTP {status}"
        if status in _GATEWAY_FAULTS or status in (429, 500):  # a bare 500 ends a wait when the server shuts down
            raise NoAnswerError(f"{start}: the server or a proxy before it is failing")
        words = "a proxy finds the request too large" if status == 413 else "this is not the answer of a dq server"
        raise UnreadableError(f"{start}: {words}")


def _token(file: str | None) -> str:
    try:
        token = Path(file).read_text("utf-8-sig", "surrogateescape") if file else os.environ.get(TOKEN_VARIABLE, "")
    except OSError as error:  # without the name, which may be a token that was given by mistake
        raise InputError(f"--token-file: it cannot be read: {error.strerror}") from None
    if not re.fullmatch(r"[^\x00-\x1f\x7f]+", token.strip()):
        raise InputError(f"--server needs a token, on one line: give it in {TOKEN_VARIABLE}, or with --token-file")
    return token.strip()
