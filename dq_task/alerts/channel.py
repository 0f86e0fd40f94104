"""One channel of one group, as dq.yaml has it."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from types import ModuleType

from dq_task.alerts.message import Message
from dq_task.alerts.refusals import UndeliveredError
from dq_task.configuration.alerts import ChannelEntry, OwnerEntry
from dq_task.configuration.config import Config
from dq_task.crashes import describe_crash
from dq_task.errors import InputError
from dq_task.text import digest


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

    @property
    def rates(self) -> Mapping[int, int]:
        """For a number of seconds, the most messages that its service takes."""
        return getattr(self._kind, "RATES", {})

    def owners_of(self, message: Message) -> list[OwnerEntry]:
        return list(map(self.config.owner, message.owners))

    def send(self, message: Message) -> None:
        """Raises only UndeliveredError."""
        try:
            self._kind.send(message, self)
        except UndeliveredError:
            raise
        except Exception as error:
            raise UndeliveredError(str(error) if isinstance(error, InputError) else describe_crash(error)) from None

    @property
    def _kind(self) -> ModuleType:
        return import_module(".own_channels" if self.entry.is_plugin else f".kinds.{self.entry.type}", __package__)


def channels_of(config: Config) -> Iterator[Channel]:
    for group, entries in config.entries.alerts.items():
        seen: Counter[str] = Counter()
        for position, entry in enumerate(entries):
            seen[entry.type] += 1
            yield Channel(
                config, group, position, digest(str(config.file.resolve()), group, entry.type, seen[entry.type])
            )
