"""The custom robot of Feishu, or Lark."""

import time
from html import escape

from dq_task.alerts import robots
from dq_task.alerts.channel import Channel
from dq_task.alerts.message import Message
from dq_task.alerts.refusals import PAUSE_SECONDS

RATES = {1: 5, 60: 100}

_MOST_BYTES = 16_000  # it takes 20 KB in all, which leaves room for mentions
_REFUSALS = {
    9499: robots.Refusal("too many messages, or one that it cannot read", PAUSE_SECONDS),
    11232: robots.too_fast(PAUSE_SECONDS),
    19007: robots.Refusal("the robot is not enabled"),
    19021: robots.Refusal("the secret or the clock is wrong"),
    19022: robots.Refusal("this address is not allowed"),
    19024: robots.Refusal("a keyword is missing"),
}


def send(message: Message, channel: Channel) -> None:
    owners, secret, now = robots.mentioned(message, channel), channel.filled.secret, str(int(time.time()))
    mentions = (f'<at user_id="{escape(owner.feishu)}"></at>' for owner in owners if owner.feishu)
    body = {"msg_type": "text", "content": {"text": "\n".join([robots.plain_text(message, _MOST_BYTES), *mentions])}}
    if secret:  # unlike DingTalk, it takes the time and the secret for the key, and signs nothing
        body |= {"timestamp": now, "sign": robots.signature(f"{now}\n{secret}", "")}
    robots.post(channel, body, ("code", "StatusCode"), _REFUSALS)
