"""Writes values into YAML so that they are read back as the text that they are."""

import re
from collections.abc import Mapping
from decimal import Decimal

from dq_task.printing.scheduler_log import json_without_orders, without_orders

_PLAIN = re.compile(r"[^\W\d][\w./-]*")
# Other readers of YAML, such as an editor's, know more of these than ours does.
_WORDS = ("null", "true", "false", "yes", "no", "on", "off", "y", "n")
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}


class Bare(str):
    """Text of our own, such as `actual > 0`, which needs no quotes."""


def yaml_value(value: object) -> str:
    """On one line, fit to stand inside braces, and with nothing that a scheduler's log would take for an order."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{yaml_value(key)}: {yaml_value(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(yaml_value, value))}]"
    if isinstance(value, int | Decimal):
        return format(Decimal(value), "f")
    text = str(value)
    if without_orders(text) != text:  # only double quotes have escapes, which are JSON's
        return json_without_orders(_in_double_quotes(text))
    if isinstance(value, Bare) or (_PLAIN.fullmatch(text) and text.lower() not in _WORDS):
        return text
    if text.isprintable() and ("'" not in text or re.search(r'["\\]', text)):
        return "'" + text.replace("'", "''") + "'"
    return _in_double_quotes(text)


def has_placeholder(text: str) -> bool:
    """No quotes keep a suite from filling one in."""
    return "${" in text or "$[" in text


def regex_for(text: str) -> str:
    """A Java regex for just this text, in which nothing is taken for a placeholder."""
    return re.sub(r"[\\^$.|?*+()\[\]{}]", r"\\\g<0>", text)


def _in_double_quotes(text: str) -> str:
    return '"' + "".join(map(_escaped, text)) + '"'


def _escaped(character: str) -> str:
    if character in _ESCAPES or character.isprintable():
        return _ESCAPES.get(character, character)
    return f"\\u{ord(character):04x}" if ord(character) < 0x10000 else f"\\U{ord(character):08x}"
