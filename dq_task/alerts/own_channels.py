"""A type of channel that an installed package adds: a function of the alert and the channel's `options`."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from dq_application.entry_points import CHANNELS, PluginError, installed
from dq_task.alerts.message import TEXT_BYTES, Message
from dq_task.alerts.refusals import UndeliveredError
from dq_task.crashes import describe_crash

if TYPE_CHECKING:
    from dq_task.alerts.channel import Channel


@dataclass(frozen=True)
class Alert:
    title: str
    text: str
    """The whole message in plain text, starting with the title."""
    status: str
    """blocked, error, alert, waived, recovered, succeeded or test."""
    owners: tuple[str, ...]
    facts: Mapping[str, Any]
    """What a webhook is sent about the run and its checks."""


def send(message: Message, channel: Channel) -> None:
    entry = channel.filled
    text = message.text(entry.max_bytes or TEXT_BYTES)
    options = {key: channel.config.text(f"{channel}.options.{key}", value) for key, value in entry.options.items()}
    _call(entry.type, Alert(message.title, text, message.status, tuple(message.owners), message.facts), options)


def _call(kind: str, alert: Alert, options: Mapping[str, str]) -> None:
    plugin = installed(CHANNELS)[kind]
    try:
        function = plugin.load()
        inspect.signature(function).bind(alert, **options)
    except PluginError as error:
        raise UndeliveredError(str(error)) from None
    except TypeError as error:
        raise UndeliveredError(f"{plugin} cannot be called with these `options`: {error}") from None
    if inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function):
        raise UndeliveredError(f"{plugin} must be a plain function")
    try:
        outcome = function(alert, **options)
    except UndeliveredError:
        raise
    except (Exception, SystemExit) as error:
        raise UndeliveredError(f"{plugin} failed: {describe_crash(error)}") from None
    if outcome is False:
        raise UndeliveredError(f"{plugin} answered False")
