"""What the chat robots share. They tell of a refusal in their reply, mostly under HTTP 200."""

import hmac
import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from dq_task.alerts.channel import Channel
from dq_task.alerts.message import Message
from dq_task.alerts.posting import post_json, require_success
from dq_task.alerts.refusals import UndeliveredError
from dq_task.configuration.alerts import OwnerEntry

_MOST_MENTIONS = 20


class Refusal(NamedTuple):
    meaning: str
    pause: int = 0


def too_fast(pause: int) -> Refusal:
    return Refusal("too many messages", pause)


def plain_text(message: Message, most_bytes: int) -> str:
    """Even in plain text, `<at …>` and `<@…>` would call people."""
    return re.sub(r"<(?=at\b|@)", "[", message.text(most_bytes))


def mentioned(message: Message, channel: Channel) -> list[OwnerEntry]:
    return channel.owners_of(message)[:_MOST_MENTIONS]


def signature(key: str, text: str) -> str:
    return b64encode(hmac.digest(key.encode(), text.encode(), "sha256")).decode()


def post(
    channel: Channel,
    body: Mapping[str, Any],
    code_keys: Sequence[str],
    refusals: Mapping[int, Refusal],
    query: Mapping[str, str] | None = None,
) -> None:
    """The first of `code_keys` that the reply has must be 0. `refusals` explains some of the other codes."""
    response, vendor = post_json(channel.filled, body, query), channel.entry.type
    try:
        reply = response.json()
        code = int(next(reply[key] for key in code_keys if key in reply))
    except ValueError, TypeError, StopIteration:
        code = None
    if code and code in refusals:
        meaning, pause = refusals[code]
        raise UndeliveredError(f"{vendor} refused it with error code {code}: {meaning}", pause)
    require_success(response)
    if code is None:
        raise UndeliveredError(f"the reply is not that of a {vendor} robot")
    if code:
        raise UndeliveredError(f"{vendor} refused it with error code {code}")
