"""The line of each part of a JSON text, which Python's parser does not keep."""

import json
import re

from dq_task.inputs.documents import MAX_DEPTH, MAX_VALUES, Location, MalformedError

_TOKEN = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|\r\n?|[][{},\n]|[^][{},"\s]+')


def json_lines(text: str) -> dict[Location, int]:
    """Raises MalformedError for a repeated key. What the parser refuses anyway only cuts the answer short."""
    lines: dict[Location, int] = {}
    at: list[str | int] = []
    line = 1
    for token in _TOKEN.finditer(text):
        mark = token[0][0]
        if len(at) > MAX_DEPTH or len(lines) > MAX_VALUES or (lines and not at):
            break
        if mark in "\r\n":
            line += 1
        elif token[2]:
            at[-1] = json.loads(token[1])
            if tuple(at) in lines:
                raise MalformedError(f"{at[-1]} is given twice", line)
            lines[tuple(at)] = line
            line += token[2].count("\n")
        elif mark in "]}":
            at.pop()
        elif mark != ",":
            lines.setdefault(tuple(at), line)
            if mark in "[{":
                at.append(0 if mark == "[" else "")
        elif isinstance(at[-1], int):
            at[-1] += 1
    return lines
