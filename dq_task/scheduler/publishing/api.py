"""DolphinScheduler's REST conventions: the token, errors inside HTTP 200, pages, and answers that get lost."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests

from dq_task.errors import InputError
from dq_task.text import one_line, shorten

TOKEN_VARIABLE = "DQ_SCHEDULER_TOKEN"
RETRY_SECONDS = (1, 2, 4, 8)
_PAGE = 100

Record = dict[str, Any]


class SchedulerError(Exception):
    """The scheduler refused, or could not be asked."""


class RefusalError(SchedulerError):
    def __init__(self, message: str, code: int) -> None:
        super().__init__(message)
        self.code = code


class UnknownPathError(SchedulerError):
    """Some releases say so with 404, and others with their web page under 200."""


class _NoAnswerError(SchedulerError):
    """The call may or may not have had its effect."""


def read_token(file: str | None) -> str:
    try:
        text = Path(file).expanduser().read_text("utf-8-sig", "replace") if file else os.environ.get(TOKEN_VARIABLE, "")
    except RuntimeError:
        raise InputError("--token-file: there is no such user's home folder") from None
    except OSError as error:
        # Not by name, in case the token itself was given.
        raise InputError(f"--token-file: the file cannot be read: {error.strerror}") from None
    token = text.strip()
    if not token and not file:
        raise InputError(f"put the scheduler's token in {TOKEN_VARIABLE}, or name a file that holds it: --token-file")
    if not re.fullmatch("[!-~]+", token):
        raise InputError(f"{file or TOKEN_VARIABLE} should hold the token and nothing else")
    return token


class Api:
    def __init__(self, url: str, token: str, timeout: float) -> None:
        self.url, self._token, self._timeout = _base_url(url), token, timeout

    def get(self, path: str, **fields: Any) -> Any:
        for pause in RETRY_SECONDS:
            with suppress(_NoAnswerError):
                return self._call("GET", path, fields)
            time.sleep(pause)
        return self._call("GET", path, fields)

    def listing(self, path: str, **fields: Any) -> Iterator[Record]:
        """Goes by `total`: a page's `pageNo` is a row offset, and its `totalPage` is not always filled in."""
        seen = 0
        for number in count(1):
            page = self.get(path, **fields, pageNo=number, pageSize=_PAGE)
            if not isinstance(page, dict) or "totalList" not in page or not isinstance(page.get("total"), int):
                raise self.misshapen(path, "a page of a list")
            records = page["totalList"] or []
            yield from records
            seen += len(records)
            if not records or seen >= page["total"]:
                return

    def misshapen(self, path: str, expected: str) -> SchedulerError:
        return SchedulerError(f"GET {self.url}{path}: the answer is not {expected}. Check --url and --release")

    def named(self, path: str, name: str) -> Record | None:
        """The search is a LIKE, in which `%` and `\\` do not find themselves, over descriptions too."""
        words = max(re.split(r"[%\\]", name), key=len)
        return next((record for record in self.listing(path, searchVal=words) if record.get("name") == name), None)

    def change(self, method: str, path: str, fields: Record, is_done: Callable[[], object], once: bool = False) -> None:
        """With no answer, look whether it was done before sending it again, which under `once` never happens."""
        try:
            self._call(method, path, fields)
            return
        except _NoAnswerError as error:
            failure: SchedulerError = error
        for pause in RETRY_SECONDS:
            time.sleep(pause)
            if is_done():
                return
            if not once and isinstance(failure, _NoAnswerError):
                try:
                    self._call(method, path, fields)
                    return
                except SchedulerError as error:  # a refusal may only mean that the first call got there after all
                    failure = error
        if not is_done():
            raise failure

    def _call(self, method: str, path: str, fields: Record) -> Any:
        call = f"{method} {self.url}{path}"
        try:
            reply = requests.request(
                method,
                self.url + path,
                params=fields if method == "GET" else None,
                data=None if method == "GET" else fields,
                headers={"token": self._token, "Accept": "application/json"},
                timeout=self._timeout,
                allow_redirects=False,  # the token would go along to any host
            )
        except requests.exceptions.SSLError:
            raise SchedulerError(f"{call}: TLS failed. For a private authority, set REQUESTS_CA_BUNDLE") from None
        except requests.Timeout:
            raise _NoAnswerError(f"{call}: no answer in {self._timeout:g} seconds") from None
        except requests.RequestException as error:
            raise _NoAnswerError(f"{call}: no answer: {type(error).__name__}") from None
        return self._data(call, reply)

    def _data(self, call: str, reply: requests.Response) -> Any:
        status, body = reply.status_code, None
        with suppress(ValueError):
            body = reply.json()
        if status == 401:
            raise SchedulerError(f"{call}: the token was refused. It is wrong or expired, or its user is disabled")
        if 300 <= status < 400:
            place = self._quote(reply.headers.get("Location", "").partition("?")[0])
            raise SchedulerError(f"{call}: redirected to {place}, which dq does not follow. Give the final --url")
        if status >= 500 or status == 429:
            raise _NoAnswerError(f"{call}: HTTP {status}")
        if status != 404 and isinstance(body, dict) and isinstance(code := body.get("code"), int):
            if code or not reply.ok:
                raise RefusalError(f"{call}: {self._quote(str(body.get('msg')))} (code {code})", code)
            return body.get("data")
        if reply.ok or status == 404:
            raise UnknownPathError(
                f"{call}: HTTP {status}, but not from the scheduler's API. Check --url, --release and any proxy"
            )
        raise SchedulerError(f"{call}: HTTP {status}")

    def _quote(self, text: str) -> str:
        return shorten(one_line(text.replace(self._token, "***")), 300)


def _base_url(url: str) -> str:
    """The address in a browser's bar will do. No complaint repeats it, in case it holds a secret."""
    try:
        parts = urlsplit(url.strip())
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address:
        raise InputError("--url: write it as http://HOST:12345/dolphinscheduler")
    if "@" in parts.netloc or parts.query:
        raise InputError(f"--url: leave out the login and the query. The token goes in {TOKEN_VARIABLE}")
    path = re.sub("/ui(/.*)?$", "", parts.path).rstrip("/")
    return f"{parts.scheme}://{parts.netloc}{path or '/dolphinscheduler'}"
