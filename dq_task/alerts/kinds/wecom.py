"""WeCom's group robot."""

from dq_task.alerts import robots
from dq_task.alerts.channel import Channel
from dq_task.alerts.message import Message
from dq_task.alerts.refusals import PAUSE_SECONDS

RATES = {60: 20}

_MOST_BYTES = 2048
_REFUSALS = {45009: robots.too_fast(PAUSE_SECONDS), 93000: robots.Refusal("its URL is not valid")}


def send(message: Message, channel: Channel) -> None:
    owners = robots.mentioned(message, channel)
    text = {
        "content": robots.plain_text(message, _MOST_BYTES),
        "mentioned_list": [owner.wecom for owner in owners if owner.wecom],
        "mentioned_mobile_list": [owner.mobile for owner in owners if owner.mobile and not owner.wecom],
    }
    robots.post(channel, {"msgtype": "text", "text": text}, ("errcode",), _REFUSALS)
