"""JSON over HTTP. A message names only the host, since any other part of a URL may hold a secret."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlsplit

import requests

from dq_task.griffin.findings import RunError
from dq_task.griffin.sinks.retrying import PassingError
from dq_task.results import exact_json


@dataclass(frozen=True)
class Reply:
    host: str
    status: int
    body: dict[str, Any]
    """Empty unless it is a JSON object."""

    @property
    def is_ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def fault(self) -> str:
        """Elasticsearch's name for it. Its reasons are left out, since they quote values."""
        error = self.body.get("error")
        name = str(error.get("type")) if isinstance(error, dict) else ""
        return name if re.fullmatch(r"[a-z_]{1,60}_exception", name) else ""

    def checked(self) -> dict[str, Any]:
        if self.is_ok:
            return self.body
        detail = "a redirect, which is not followed" if 300 <= self.status < 400 else self.fault
        may_pass = self.status >= 500 or self.status in (408, 429)
        complaint = f"{self.host} answers HTTP {self.status}{detail and f', {detail}'}"
        raise (PassingError if may_pass else RunError)(complaint)


class WebServer:
    def __init__(self, url: str, seconds: float, headers: Mapping[str, str] = {}) -> None:
        """Raises ValueError. It does not connect."""
        try:
            parts = urlsplit(url.strip())
            # A bare `/`, `?` or `#` in a password would make the login look like a host.
            is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_sound = False
        if not is_sound or (parts.username is None and re.match(r"[^/]*//[^/?#]*:\d*[?#].*@", url)):
            raise ValueError("must be an http or https URL, with any / ? or # of a password written as %2F %3F %23")
        self.host, self.path, self.query = parts.netloc.rpartition("@")[2], parts.path, parts.query
        self._origin, self._seconds, self.session = f"{parts.scheme}://{self.host}", seconds, requests.Session()
        self.session.headers.update({"Content-Type": "application/json", **headers})
        if parts.username is not None:
            self.log_in(unquote(parts.username), unquote(parts.password or ""))

    def log_in(self, user: str, password: str) -> None:
        self.session.auth = requests.auth.HTTPBasicAuth(user.encode(), password.encode())

    def ask(self, method: str, path: str, body: object = None, query: str = "") -> Reply:
        try:
            answer = self.session.request(
                method,
                self._origin + path,
                params=query,
                data=None if body is None else exact_json(body).encode(),
                timeout=self._seconds,
                allow_redirects=False,
            )
        except requests.Timeout:
            raise PassingError(f"{self.host} gave no answer in {self._seconds:g} s") from None
        except requests.exceptions.SSLError:
            raise RunError(f"the TLS handshake with {self.host} failed") from None
        except ValueError:
            raise RunError(f"the URL or a header for {self.host} is not valid") from None
        except requests.RequestException:
            raise PassingError(f"the connection to {self.host} failed") from None
        try:
            found = answer.json()
        except ValueError:
            found = None
        return Reply(self.host, answer.status_code, found if isinstance(found, dict) else {})
