"""Sends a channel a test message, past the store: one that fails is not kept."""

from dq_task.alerts.channel import Channel
from dq_task.alerts.message import Message
from dq_task.caller import caller
from dq_task.doctor.findings import Finding, State
from dq_task.text import Phrase

_HEADLINE = Phrase("Alerts reach this channel", "告警可以送达此渠道")


def try_channel(channel: Channel) -> Finding:
    entry, sender = channel.filled, caller()
    paragraph = Phrase(
        f"{sender} ran `dq doctor --alerts` to try {channel}. No check has failed.",
        f"{sender} 运行了 `dq doctor --alerts` 来测试 {channel}。没有检查失败。",
    )
    channel.send(Message("test", _HEADLINE.say(entry.language), [paragraph.say(entry.language)], entry.language))
    return Finding(State.OK, f"the {entry.type} channel took a test message")
