"""Any service for which Apprise has a URL."""

from apprise import Apprise, AppriseAsset, NotifyBase, NotifyFormat, NotifyType, OverflowMode

from dq_task.alerts.channel import Channel
from dq_task.alerts.message import TEXT_BYTES, Message
from dq_task.alerts.refusals import UndeliveredError

_LEAST_BYTES = 60
_TYPES = {
    "blocked": NotifyType.FAILURE,
    "error": NotifyType.FAILURE,
    "recovered": NotifyType.SUCCESS,
    "succeeded": NotifyType.SUCCESS,
}


def send(message: Message, channel: Channel) -> None:
    apprise = Apprise(asset=AppriseAsset(async_mode=False))
    if not apprise.add(channel.filled.url):
        raise UndeliveredError("Apprise does not know this URL; for plain HTTP, use {type: webhook, url: …}")
    most_bytes = TEXT_BYTES
    service: NotifyBase
    for service in apprise:
        # By default Apprise passes on a text of any size, which the service would refuse at every try.
        if service.overflow_mode == OverflowMode.UPSTREAM:
            service.overflow_mode = OverflowMode.TRUNCATE
            most_bytes = min(most_bytes, service.body_maxlen - len(f"{message.title}\r\n".encode()))
    body, type_ = message.body(max(most_bytes, _LEAST_BYTES)), _TYPES.get(message.status, NotifyType.WARNING)
    if not apprise.notify(body, message.title, notify_type=type_, body_format=NotifyFormat.TEXT):
        raise UndeliveredError("the service refused it or could not be reached")
