"""Builds values from YAML's events, since its loaders read `no` as false, 010 as 8 and 12:30 as 750."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from dq_task.inputs.documents import MAX_DEPTH, MAX_VALUES, TOO_DEEP, TOO_MANY, Location, MalformedError
from dq_task.rules.fields import Numeral

_NUMERAL = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_WORDS = {"": None, "~": None, "null": None, "Null": None, "NULL": None, "true": True, "false": False}
_SLIPS = {
    "```": "remove the lines of ``` that were copied with it",
    r" *\t": "this line is indented with a tab; use spaces",
    r"[ -]*(\w+:)?[\xa0\u3000]": "this line has a no-break or full-width space; type a plain one",
    r"[ -]*\w+：": "this line has a full-width colon; type a plain one, and a space after it",
}


def parse_yaml(text: str) -> tuple[Any, dict[Location, int]]:
    """The one document's value, and the line of each part of it."""
    builder = _Builder(yaml.parse(text, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader)))
    try:
        return builder.document(), builder.lines
    except yaml.MarkedYAMLError as error:
        raise _malformed(error, text) from None
    except yaml.YAMLError:
        raise MalformedError("this is not valid YAML: it holds a control character") from None


def _malformed(error: yaml.MarkedYAMLError, text: str) -> MalformedError:
    """The parser may trip over a slip only on the line after it."""
    if "nesting depth" in (error.problem or ""):  # the scanner reads ahead, and may meet its own limit first
        return MalformedError(TOO_DEEP)
    number, lines = error.problem_mark.line + 1 if error.problem_mark else 0, text.splitlines()
    for at in (at for at in (number, number - 1) if 0 < at <= len(lines)):
        for pattern, slip in _SLIPS.items():
            if re.match(pattern, lines[at - 1]):
                return MalformedError(f"this is not valid YAML: {slip}", at)
    advice = "Indent with spaces, and put single quotes around a value that holds any of : , # [ ] { } \\"
    return MalformedError(f"this is not valid YAML: {error.problem}. {advice}", number or None)


class _Builder:
    def __init__(self, events: Iterator[Any]) -> None:
        self.events = events
        self.anchors: dict[str, Any] = {}
        self.lines: dict[Location, int] = {}
        self.merged_keys = 0

    def document(self) -> Any:
        found = None
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                value = self._value(next(self.events), ())
                if found is not None and value is not None:
                    raise MalformedError("a file may hold only one YAML document", _line(event))
                found = found if value is None else value
        return found

    def _value(self, event: Any, location: Location) -> Any:
        self.lines.setdefault(location, _line(event))
        if len(location) > MAX_DEPTH:
            raise MalformedError(TOO_DEEP, _line(event))
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise MalformedError(f"*{event.anchor} refers to no earlier anchor", _line(event))
            return self.anchors[event.anchor]
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise MalformedError("YAML tags are not read; put quotes around a value that starts with !", _line(event))
        value: Any
        if isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(location)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, (*location, index)) for index, item in enumerate(self._members())]
        else:
            value = _scalar(event)
        if event.anchor:
            self.anchors[event.anchor] = value
        return value

    def _mapping(self, location: Location) -> dict[str, Any]:
        values: dict[str, Any] = {}
        merges = False
        for key in self._members():
            if not isinstance(key, yaml.ScalarEvent):
                raise MalformedError("a key must be text; put quotes around a value that starts with {", _line(key))
            if key.value in values:
                raise MalformedError(f"{key.value} is given twice", _line(key))
            merges |= key.value == "<<" and not key.style
            self.lines[(*location, key.value)] = _line(key)
            values[key.value] = self._value(next(self.events), (*location, key.value))
        merged = values.pop("<<") if merges else []
        for other in merged if isinstance(merged, list) else [merged]:
            if not isinstance(other, dict):
                raise MalformedError("<< merges only mappings", self.lines[(*location, "<<")])
            self.merged_keys += len(other) + len(values)
            if self.merged_keys > MAX_VALUES:
                raise MalformedError(TOO_MANY)
            values = {**other, **values}
        return values

    def _members(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event


def _scalar(event: Any) -> Any:
    if event.style or event.tag:
        return event.value
    return Numeral(event.value) if _NUMERAL.fullmatch(event.value) else _WORDS.get(event.value, event.value)


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
