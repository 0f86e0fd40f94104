"""One channel of one group, as dq.yaml has it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from dq_task.alerts.message import Message
from dq_task.alerts.refusals import UndeliveredError
from dq_task.config import Config
from dq_task.config_alerts import ChannelEntry
from dq_task.crashes import describe_crash
from dq_task.errors import InputError
from dq_task.text import digest

TEXT_BYTES = 16_000


@dataclass(frozen=True, eq=False)
class Channel:
    config: Config
    group: str
    position: int
    key: str
    """Under which the store keeps its alerts. It outlasts a repair of the URL, and no other file's channel has it."""

    def __str__(self) -> str:
        return f"alerts.{self.group}[{self.position}]"

    @property
    def entry(self) -> ChannelEntry:
        """With no secret read yet."""
        return self.config.entries.alerts[self.group][self.position]

    @cached_property
    def filled(self) -> ChannelEntry:
        return self.config.channel(self.group, self.position)

    def send(self, message: Message) -> None:
        """Raises only UndeliveredError."""
        try:
            self._send(message)
        except UndeliveredError:
            raise
        except Exception as error:
            raise UndeliveredError(str(error) if isinstance(error, InputError) else describe_crash(error)) from None

    def _send(self, message: Message) -> None:
        from dq_task.alerts import mail, own_channels, robots, webhook

        entry, owners = self.filled, list(map(self.config.owner, message.owners))
        if entry.type in robots.ROBOTS:
            robots.send(message, entry, owners)
        elif entry.type == "email":
            mail.send(message, entry, owners, TEXT_BYTES * 10)
        elif entry.type == "webhook":
            fields = webhook.fields_of(message, owners, entry.max_bytes or TEXT_BYTES)
            webhook.send(message, entry, fields, lambda text: self.config.text(f"{self}.body", text))
        elif entry.is_plugin:
            text = message.text(entry.max_bytes or TEXT_BYTES)
            alert = own_channels.Alert(message.title, text, message.status, tuple(message.owners), message.facts)
            options = {key: self.config.text(f"{self}.options.{key}", value) for key, value in entry.options.items()}
            own_channels.send(entry.type, alert, options)
        else:
            _send_with_apprise(message, entry)


def channels_of(config: Config) -> Iterator[Channel]:
    for group, entries in config.entries.alerts.items():
        seen: Counter[str] = Counter()
        for position, entry in enumerate(entries):
            seen[entry.type] += 1
            yield Channel(
                config, group, position, digest(str(config.file.resolve()), group, entry.type, seen[entry.type])
            )


def _send_with_apprise(message: Message, entry: ChannelEntry) -> None:
    from apprise import Apprise, AppriseAsset, NotifyFormat, NotifyType

    apprise = Apprise(asset=AppriseAsset(async_mode=False))
    if not apprise.add(entry.url):
        raise UndeliveredError("Apprise does not know this URL; for plain HTTP, use {type: webhook, url: …}")
    kinds = {"blocked": NotifyType.FAILURE, "error": NotifyType.FAILURE, "recovered": NotifyType.SUCCESS}
    kinds["succeeded"] = NotifyType.SUCCESS
    kind = kinds.get(message.status, NotifyType.WARNING)
    if not apprise.notify(message.body(TEXT_BYTES), message.title, notify_type=kind, body_format=NotifyFormat.TEXT):
        raise UndeliveredError("the service refused it or could not be reached")
