"""`get_json_object`, which reads and writes JSON as Spark's Jackson does."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator, Sequence
from datetime import timezone
from functools import lru_cache
from typing import Any, NoReturn

from dq_application.algebra.casts import cast_value
from dq_application.algebra.types import DOUBLE, TEXT
from dq_application.errors import UnsupportedError

_STEP = re.compile(r"\.([^.\[\s*][^.\[]*)|\['([^'?\s*][^'?]*)'\]|\[([0-9]{1,9})\]")
_QUOTED = re.compile(r"""(["'])((?:\\.|(?!\1)[^\\])*)\1""", re.DOTALL)
_SHORT_ESCAPES = {"\b": "b", "\t": "t", "\n": "n", "\f": "f", "\r": "r", '"': '"', "\\": "\\"}


class _Members(list[tuple[str, Any]]):
    """An object, whose keys may repeat."""


@lru_cache(maxsize=256)
def steps_of(path: str) -> tuple[str | int, ...]:
    if not re.fullmatch(rf"\$(?:{_STEP.pattern})*", path):
        raise UnsupportedError(f"the JSON path {path}")
    return tuple(name or quoted or int(index) for name, quoted, index in _STEP.findall(path))


def get_json_object(text: str, path: str) -> str | None:
    try:
        for value in _found(_parsed(text), steps_of(path)):
            # Arrow would refuse half of a surrogate pair.
            return (value if isinstance(value, str) else _written(value)).encode(errors="replace").decode()
    except (ValueError, RecursionError):
        pass
    return None


def _parsed(text: str) -> Any:
    """Single quotes will do, and what follows the first value is not looked at."""
    text = (_QUOTED.sub(_in_double_quotes, text) if "'" in text else text).lstrip(" \t\r\n")
    value, end = _DECODER.raw_decode(text)
    is_word = value is None or isinstance(value, bool)
    if not isinstance(value, (str, list)) and re.match(r"\w" if is_word else r"[^ \t\r\n]", text[end:]):
        raise ValueError
    return value


def _in_double_quotes(string: re.Match[str]) -> str:
    respelled = {"\\'": "'", '"': '\\"'}
    return '"' + re.sub(r'\\.|"', lambda piece: respelled.get(piece[0], piece[0]), string[2]) + '"'


def _refuse(_: str) -> NoReturn:
    raise ValueError


_DECODER = json.JSONDecoder(object_pairs_hook=_Members, parse_constant=_refuse, strict=False)


def _found(value: Any, steps: Sequence[str | int]) -> Iterator[Any]:
    if not steps:
        yield value
    elif isinstance(value, _Members):
        for key, member in value:
            if key == steps[0] and member is not None:
                yield from _found(member, steps[1:])
    elif isinstance(value, list) and isinstance(steps[0], int) and steps[0] < len(value):
        yield from _found(value[steps[0]], steps[1:])


def _written(value: Any) -> str:
    if isinstance(value, _Members):
        return "{" + ",".join(f"{_written(key)}:{_written(member)}" for key, member in value) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(_written, value))}]"
    if isinstance(value, str):
        return '"' + re.sub('[\0-\x1f"\\\\\ud800-\udfff\U00010000-\U0010ffff]', _escaped, value) + '"'
    if isinstance(value, float):
        digits = cast_value(value, DOUBLE, TEXT, timezone.utc)
        return str(digits) if math.isfinite(value) else f'"{digits}"'
    return json.dumps(value)


def _escaped(character: re.Match[str]) -> str:
    if character[0] in _SHORT_ESCAPES:
        return "\\" + _SHORT_ESCAPES[character[0]]
    units = character[0].encode("utf-16-be", "surrogatepass").hex(" ", 2).upper().split()
    return "".join(f"\\u{unit}" for unit in units)
