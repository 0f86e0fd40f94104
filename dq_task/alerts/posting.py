"""One HTTP request to a channel's URL."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote_to_bytes, urlsplit

import requests
from requests.auth import HTTPBasicAuth

from dq_task.alerts.refusals import PAUSE_SECONDS, TIMEOUT_SECONDS, UndeliveredError, no_answer
from dq_task.configuration.alerts import ChannelEntry
from dq_task.results import exact_json


def post_json(
    entry: ChannelEntry, body: Mapping[str, Any], query: Mapping[str, str] | None = None
) -> requests.Response:
    headers = {"Content-Type": "application/json; charset=utf-8"}
    return request(entry, "POST", headers, data=exact_json(body).encode(), params=query)


def request(entry: ChannelEntry, method: str, headers: Mapping[str, str] = {}, **content: Any) -> requests.Response:
    try:
        return requests.request(
            method,
            entry.url,
            headers={**headers, **entry.headers},
            auth=_login_of_the_url,
            timeout=TIMEOUT_SECONDS,
            allow_redirects=False,  # a POST would become a GET, which succeeds and delivers nothing
            **content,
        )
    except requests.Timeout:
        raise no_answer() from None
    except requests.exceptions.SSLError:
        raise UndeliveredError("the TLS handshake failed; for a private authority, set REQUESTS_CA_BUNDLE") from None
    except requests.exceptions.ProxyError:
        raise UndeliveredError("the proxy that the environment names could not be used") from None
    except ValueError:
        raise UndeliveredError("its URL or one of its headers is not valid") from None
    except requests.RequestException:
        raise UndeliveredError("the connection failed") from None


def require_success(response: requests.Response) -> None:
    if not 200 <= response.status_code < 300:
        pause = PAUSE_SECONDS if response.status_code == requests.codes.too_many_requests else 0
        raise UndeliveredError(f"the answer was HTTP {response.status_code}", pause)


def _login_of_the_url(prepared: requests.PreparedRequest) -> requests.PreparedRequest:
    """Left to itself, requests would send a login from ~/.netrc, in place of the URL's and of `headers`."""
    url = urlsplit(str(prepared.url))
    if url.username is not None:
        prepared.prepare_auth(HTTPBasicAuth(unquote_to_bytes(url.username), unquote_to_bytes(url.password or "")))
    return prepared
