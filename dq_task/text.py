"""Small helpers for text that people read."""

import hashlib
import json
import re
from typing import NamedTuple

# Control characters, bidirectional overrides, and what neither UTF-8 nor XML can carry.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


class Phrase(NamedTuple):
    """The same thing in each language that alerts speak."""

    english: str
    chinese: str

    def say(self, language: str) -> str:
        return self.chinese if language == "zh" else self.english


def printable(text: str) -> str:
    """`text` on one line, with anything that could steer a terminal written as an escape."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str) -> str:
    return printable(re.sub(r"(?<![ \t])[ \t]*[\r\n]\s*", " ", text.strip()))


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def url_without_secrets(url: str) -> str:
    """Less its login and its query, even if a password holds a bare / ? or #."""
    scheme, mark, rest = url.partition("://")
    login, _, place = rest.rpartition("@")
    # After a ?, the @ may as well be inside the query.
    return scheme + mark + ("…" if "?" in login else place.partition("?")[0])


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def digest(*values: object) -> str:
    """32 characters that stand for JSON values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]
