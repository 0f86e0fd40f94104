"""HTTP: the alert's facts as JSON, or a body of the user's own."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from operator import getitem
from typing import Any

import requests

from dq_task.alerts.message import Message
from dq_task.alerts.refusals import PAUSE_SECONDS, TIMEOUT_SECONDS, UndeliveredError, no_answer
from dq_task.config_alerts import TEMPLATE_FIELD, ChannelEntry, OwnerEntry
from dq_task.inputs.documents import json_value
from dq_task.results import exact_json
from dq_task.rules.fields import Numeral

Expand = Callable[[str], str]


def fields_of(message: Message, owners: Sequence[OwnerEntry], most_bytes: int) -> dict[str, str]:
    return {
        "title": message.title,
        "text": message.text(most_bytes),
        "status": message.status,
        "owners": ",".join(message.owners),
        "mobiles": ",".join(owner.mobile for owner in owners if owner.mobile),
    }


def send(message: Message, entry: ChannelEntry, fields: Mapping[str, str], expand: Expand) -> None:
    body = {**fields, **message.facts} if entry.body is None else json_value(_filled(entry.body, fields, expand))
    if entry.send_as == "json":
        response = post_json(entry, body)
    else:
        pairs = {key: _as_text(value) for key, value in body.items()}
        response = (
            _request(entry, "POST", data=pairs) if entry.send_as == "form" else _request(entry, "GET", params=pairs)
        )
    for path, wanted in entry.success.items():
        try:
            found = reduce(getitem, path.split("."), response.json())
        except ValueError, LookupError, TypeError:
            raise UndeliveredError(f"the reply is not JSON with a key {path}") from None
        if _as_text(found) != _as_text(wanted):
            raise UndeliveredError(f"the reply's {path} is not {_as_text(wanted)}")


def post_json(
    entry: ChannelEntry, body: Mapping[str, Any], query: Mapping[str, str] | None = None
) -> requests.Response:
    headers = {"Content-Type": "application/json; charset=utf-8"}
    return _request(entry, "POST", headers, data=exact_json(body).encode(), params=query)


def _filled(template: Any, fields: Mapping[str, str], expand: Expand) -> Any:
    """Value by value, so that no text needs escaping, and none is searched again once it is in place."""
    if isinstance(template, dict):
        return {key: _filled(value, fields, expand) for key, value in template.items()}
    if isinstance(template, list):
        return [_filled(value, fields, expand) for value in template]
    if not isinstance(template, str) or isinstance(template, Numeral):
        return template
    pieces = TEMPLATE_FIELD.split(template)
    return "".join(fields[piece] if position % 2 else expand(piece) for position, piece in enumerate(pieces))


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else exact_json(value)


def _request(entry: ChannelEntry, method: str, headers: Mapping[str, str] = {}, **content: Any) -> requests.Response:
    try:
        # Following a redirect would turn a POST into a GET, which succeeds and delivers nothing.
        response = requests.request(
            method,
            entry.url,
            headers={**headers, **entry.headers},
            timeout=TIMEOUT_SECONDS,
            allow_redirects=False,
            **content,
        )
    except requests.Timeout:
        raise no_answer() from None
    except requests.exceptions.SSLError:
        raise UndeliveredError("the TLS handshake failed") from None
    except ValueError:
        raise UndeliveredError("its URL or one of its headers is not valid") from None
    except requests.RequestException:
        raise UndeliveredError("the connection failed") from None
    if not 200 <= response.status_code < 300:
        pause = PAUSE_SECONDS if response.status_code == requests.codes.too_many_requests else 0
        raise UndeliveredError(f"the answer was HTTP {response.status_code}", pause)
    return response
