"""The chat robots of WeCom, DingTalk and Feishu, which answer HTTP 200 whatever happened."""

import hmac
import re
import time
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

from dq_task.alerts.message import Message
from dq_task.alerts.refusals import PAUSE_SECONDS, UndeliveredError
from dq_task.config_alerts import ChannelEntry, OwnerEntry

Request = tuple[dict[str, Any], dict[str, str]]
"""A body and the URL's further parameters."""

_MOST_MENTIONS = 20


@dataclass(frozen=True)
class Robot:
    request: Callable[[str, Sequence[OwnerEntry], str], Request]
    most_bytes: int
    rates: Mapping[int, int]
    """For a number of seconds, the most messages."""
    code_keys: tuple[str, ...]
    pauses: Mapping[int, int]
    """For each code that means "too fast", the seconds to wait."""
    meanings: Mapping[int, str]


def _wecom(text: str, owners: Sequence[OwnerEntry], _secret: str) -> Request:
    ids = [owner.wecom for owner in owners if owner.wecom]
    mobiles = [owner.mobile for owner in owners if owner.mobile and not owner.wecom]
    return {"msgtype": "text", "text": {"content": text, "mentioned_list": ids, "mentioned_mobile_list": mobiles}}, {}


def _dingtalk(text: str, owners: Sequence[OwnerEntry], secret: str) -> Request:
    ids = [owner.dingtalk for owner in owners if owner.dingtalk]
    mobiles = [owner.mobile for owner in owners if owner.mobile and not owner.dingtalk]
    content = "\n".join([text, *(f"@{who}" for who in (*ids, *mobiles))])
    body = {"msgtype": "text", "text": {"content": content}, "at": {"atUserIds": ids, "atMobiles": mobiles}}
    now = str(int(time.time() * 1000))
    return body, {"timestamp": now, "sign": _signature(secret, f"{now}\n{secret}")} if secret else {}


def _feishu(text: str, owners: Sequence[OwnerEntry], secret: str) -> Request:
    mentions = (f'<at user_id="{escape(owner.feishu)}"></at>' for owner in owners if owner.feishu)
    body = {"msg_type": "text", "content": {"text": "\n".join([text, *mentions])}}
    now = str(int(time.time()))
    # Unlike DingTalk, it takes the time and the secret for the key, and signs nothing.
    return body | ({"timestamp": now, "sign": _signature(f"{now}\n{secret}", "")} if secret else {}), {}


def _signature(key: str, text: str) -> str:
    return b64encode(hmac.digest(key.encode(), text.encode(), "sha256")).decode()


# DingTalk and Feishu take 20 KB in all, which leaves room for mentions.
ROBOTS = {
    "wecom": Robot(_wecom, 2048, {60: 20}, ("errcode",), {45009: PAUSE_SECONDS}, {93000: "its URL is not valid"}),
    "dingtalk": Robot(
        _dingtalk,
        16_000,
        {60: 20},
        ("errcode",),
        dict.fromkeys((130101, 410100), 10 * PAUSE_SECONDS),
        {310000: "the signature, a keyword or this address does not match its security settings"},
    ),
    "feishu": Robot(
        _feishu,
        16_000,
        {1: 5, 60: 100},
        ("code", "StatusCode"),
        {11232: PAUSE_SECONDS},
        {
            19021: "the secret or the clock is wrong",
            19022: "this address is not allowed",
            19024: "a keyword is missing",
        },
    ),
}


def send(message: Message, entry: ChannelEntry, owners: Sequence[OwnerEntry]) -> None:
    from dq_task.alerts.webhook import post_json

    robot = ROBOTS[entry.type]
    # Even in plain text, `<at …>` and `<@…>` would call people.
    text = re.sub(r"<(?=at\b|@)", "[", message.text(robot.most_bytes))
    response = post_json(entry, *robot.request(text, owners[:_MOST_MENTIONS], entry.secret))
    try:
        reply = response.json()
        code = int(next(reply[key] for key in robot.code_keys if key in reply))
    except ValueError, TypeError, StopIteration:
        raise UndeliveredError(f"the reply is not that of a {entry.type} robot") from None
    if code:
        meaning = "too many messages" if code in robot.pauses else robot.meanings.get(code)
        reason = f"{entry.type} refused it with error code {code}" + (f": {meaning}" if meaning else "")
        raise UndeliveredError(reason, robot.pauses.get(code, 0))
