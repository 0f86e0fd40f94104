"""Splits CSV text in Python. The csv module cannot tell NULL, which is nothing, from empty text, which is `""`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

_INSIDE_QUOTES = r'[^"]*(?:""[^"]*)*'


def records(lines: Iterable[str], separator: str, is_spaced: bool = False) -> Iterator[str]:
    """Each without its line end. Those inside quotes stay as they are. With `is_spaced`, spaces may lead a quote."""
    sep, lead = re.escape(separator), " *(?! )" * is_spaced
    value = rf'{lead}(?:"{_INSIDE_QUOTES}"|[^"{sep}][^{sep}]*|)'
    leaves_open = re.compile(rf'(?:{value}{sep})*{lead}"{_INSIDE_QUOTES}').fullmatch
    unfinished: list[str] = []
    for line in lines:
        is_open = leaves_open('"' * bool(unfinished) + line) if '"' in line else unfinished
        if is_open:
            unfinished.append(line)
        else:
            yield "".join(unfinished) + line.rstrip("\r\n")
            unfinished = []
    if unfinished:
        yield "".join(unfinished)


def without_leading_spaces(record: str, separator: str) -> str:
    sep = re.escape(separator)
    return re.sub(rf'[ \t]*((?:"{_INSIDE_QUOTES}")?[^{sep}]*)', r"\1", record)


def values(record: str, separator: str) -> list[str | None]:
    """Raises ValueError for a quote out of place."""
    if '"' not in record:
        return [value or None for value in record.split(separator)]
    sep = re.escape(separator)
    value_at = re.compile(rf'(?:"({_INSIDE_QUOTES})"|([^"{sep}][^{sep}]*)|)({sep}|\Z)').match
    found: list[str | None] = []
    position = 0
    while match := value_at(record, position):
        quoted, plain, goes_on = match.groups()
        found.append(plain if quoted is None else quoted.replace('""', '"'))
        if not goes_on:
            return found
        position = match.end()
    raise ValueError("has a quote out of place")
