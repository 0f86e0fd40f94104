"""An alert, in one language and not yet cut to any channel's size."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, NamedTuple

from dq_task.results import exact_json
from dq_task.text import Phrase, one_line, shorten

NAME_LENGTH = 80
TEXT_BYTES = 16_000
"""For a channel that has no limit of its own."""

_LINE_LENGTH = 400
_ALWAYS_SHOWN = 2
"""The opening and the worst check, even if they must be cut."""
_STATUSES = {
    "blocked": "阻断",
    "error": "出错",
    "alert": "告警",
    "waived": "豁免",
    "recovered": "恢复",
    "succeeded": "成功",
    "test": "测试",
}
"""The worst first, each with its Chinese."""


class Outage(NamedTuple):
    """A fault that many runs may meet, such as a dead database."""

    key: str
    is_over: bool
    is_all: bool
    """The message has no other news."""


@dataclass(frozen=True)
class Message:
    status: str
    headline: str
    paragraphs: Sequence[str]
    language: str
    owners: Sequence[str] = ()
    facts: dict[str, Any] = field(default_factory=dict)
    """For a program that reads a webhook."""
    elsewhere: str = ""
    """Where to find the paragraphs that do not fit."""
    outage: Outage | None = None

    @property
    def title(self) -> str:
        return f"[dq {Phrase(self.status, _STATUSES[self.status]).say(self.language)}] {line(self.headline)}"

    @property
    def gist(self) -> str:
        """The title, the opening, and the worst check's name and verdict."""
        return "\n".join([self.title, self.paragraphs[0], *self.worst_check])

    @property
    def worst_check(self) -> list[str]:
        """Its name and its verdict."""
        return self.paragraphs[1].split("\n")[:2] if self.paragraphs[1:] else []

    def body(self, most_bytes: int) -> str:
        """As many paragraphs as fit, and a count of the others."""
        shown = list(self.paragraphs[:_ALWAYS_SHOWN])
        for paragraph in self.paragraphs[_ALWAYS_SHOWN:]:
            if _size("\n\n".join([*shown, paragraph]) + self._rest(len(shown) + 1)) > most_bytes:
                break
            shown.append(paragraph)
        text, rest = "\n\n".join(shown), self._rest(len(shown))
        # In a size as small as an SMS, the news itself matters more than the count.
        return _cut(text, most_bytes - _size(rest)) + rest if 2 * _size(rest) < most_bytes else _cut(text, most_bytes)

    def text(self, most_bytes: int) -> str:
        return _cut(f"{self.title}\n{self.body(most_bytes - _size(self.title) - 2)}".rstrip(), most_bytes)

    def noting(self, note: Phrase) -> Message:
        first, *others = self.paragraphs
        return replace(self, paragraphs=[f"{first}\n{note.say(self.language)}", *others])

    def to_json(self) -> str:
        return exact_json({**vars(self), "outage": None})

    @classmethod
    def from_json(cls, text: str) -> Message:
        return cls(**json.loads(text, parse_float=Decimal))

    def _rest(self, shown: int) -> str:
        count = len(self.paragraphs) - shown
        rest = Phrase(f"… and {count:,} more, in {self.elsewhere}", f"… 另有 {count:,} 项，见{self.elsewhere}")
        return f"\n\n{rest.say(self.language)}" if count else ""


def worst_first(messages: Sequence[Message]) -> list[Message]:
    return sorted(messages, key=lambda message: list(_STATUSES).index(message.status))


def summary_of(messages: Sequence[Message]) -> Message:
    """One message in place of many, the worst first."""
    ordered = worst_first(messages)
    worst, count = ordered[0], len(ordered)
    return Message(
        worst.status,
        Phrase(f"{count} delayed alerts", f"{count} 条延迟的告警").say(worst.language),
        [message.gist for message in ordered],
        worst.language,
        list(dict.fromkeys(owner for message in ordered for owner in message.owners)),
        {"delayed": [{"title": message.title, "status": message.status, **message.facts} for message in messages]},
        Phrase("the table dq_alert", "表 dq_alert").say(worst.language),
    )


def line(text: str, length: int = _LINE_LENGTH) -> str:
    return shorten(one_line(text), length)


def _size(text: str) -> int:
    """Inside JSON, since some vendors limit the whole request."""
    return len(json.dumps(text, ensure_ascii=False).encode()) - len('""')


def _cut(text: str, most_bytes: int) -> str:
    while text and (excess := _size(text) - most_bytes) > 0:
        text = text[: -max(excess // 6, 1)]
    return text
