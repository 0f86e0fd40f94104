"""DingTalk's custom robot."""

import time

from dq_task.alerts import robots
from dq_task.alerts.channel import Channel
from dq_task.alerts.message import Message
from dq_task.alerts.refusals import PAUSE_SECONDS

RATES = {60: 20}

_MOST_BYTES = 16_000  # it takes 20,000 in all, which leaves room for mentions
_REFUSALS = {
    **dict.fromkeys((130101, 410100, 660026), robots.too_fast(10 * PAUSE_SECONDS)),
    90030: robots.Refusal("the quota of webhook calls is used up", 10 * PAUSE_SECONDS),
    310000: robots.Refusal("the signature, a keyword or this address does not match its security settings"),
}


def send(message: Message, channel: Channel) -> None:
    owners, secret, now = robots.mentioned(message, channel), channel.filled.secret, str(int(time.time() * 1000))
    ids = [owner.dingtalk for owner in owners if owner.dingtalk]
    mobiles = [owner.mobile for owner in owners if owner.mobile and not owner.dingtalk]
    content = "\n".join([robots.plain_text(message, _MOST_BYTES), *(f"@{who}" for who in (*ids, *mobiles))])
    body = {"msgtype": "text", "text": {"content": content}, "at": {"atUserIds": ids, "atMobiles": mobiles}}
    query = {"timestamp": now, "sign": robots.signature(secret, f"{now}\n{secret}")} if secret else {}
    robots.post(channel, body, ("errcode",), _REFUSALS, query)
