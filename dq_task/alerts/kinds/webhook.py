"""HTTP: the alert's facts as JSON, or a body of the user's own."""

from collections.abc import Callable, Mapping
from functools import partial, reduce
from operator import getitem
from typing import Any

from dq_task.alerts.channel import Channel
from dq_task.alerts.message import TEXT_BYTES, Message
from dq_task.alerts.posting import post_json, request, require_success
from dq_task.alerts.refusals import UndeliveredError
from dq_task.configuration.alerts import TEMPLATE_FIELD
from dq_task.inputs.documents import json_value
from dq_task.results import exact_json
from dq_task.rules.fields import Numeral


def send(message: Message, channel: Channel) -> None:
    entry, fields = channel.filled, _fields(message, channel)
    if entry.body is None:
        body = {**fields, **message.facts}
    else:
        body = json_value(_filled(entry.body, fields, partial(channel.config.text, f"{channel}.body")))
    if entry.send_as == "json":
        response = post_json(entry, body)
    else:
        pairs = {key: _as_text(value) for key, value in body.items()}
        is_form = entry.send_as == "form"
        response = request(entry, "POST", data=pairs) if is_form else request(entry, "GET", params=pairs)
    require_success(response)
    for path, wanted in entry.success.items():
        try:
            found = reduce(getitem, path.split("."), response.json())
        except ValueError, LookupError, TypeError:
            raise UndeliveredError(f"the reply is not JSON with a key {path}") from None
        if _as_text(found) != _as_text(wanted):
            raise UndeliveredError(f"the reply's {path} is not {_as_text(wanted)}")


def _fields(message: Message, channel: Channel) -> dict[str, str]:
    return {
        "title": message.title,
        "text": message.text(channel.entry.max_bytes or TEXT_BYTES),
        "status": message.status,
        "owners": ",".join(message.owners),
        "mobiles": ",".join(owner.mobile for owner in channel.owners_of(message) if owner.mobile),
    }


def _filled(template: Any, fields: Mapping[str, str], expand: Callable[[str], str]) -> Any:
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
