"""Operations in Python, with Spark's results: for constants, and for what DuckDB computes otherwise."""

from __future__ import annotations

import json
import math
import operator
import re
from collections.abc import Callable, Sequence
from datetime import tzinfo
from decimal import ROUND_HALF_EVEN, Decimal
from typing import Any

from dq_application.algebra.casts import EXACT, cast_value, to_decimal, wrapped_around
from dq_application.algebra.json_paths import get_json_object
from dq_application.algebra.spellings import respelled
from dq_application.algebra.types import TEXT, Kind, Type
from dq_application.errors import QueryError, UnsupportedError

COMPARISONS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_WHOLE_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_ARITHMETIC = {"+": EXACT.add, "-": EXACT.subtract, "*": EXACT.multiply, "/": EXACT.divide, "%": EXACT.remainder}


def evaluator(op: str, types: Sequence[Type], result: Type, zone: tzinfo) -> Callable[..., Any] | None:
    """The function for `op` on values of `types` that are not NULL, where there is one."""
    if op == "cast":
        return lambda value: cast_value(value, types[0], result, zone)
    if op == "respelled":
        return lambda *texts: cast_value(respelled(*texts), TEXT, result, zone)
    if op in COMPARISONS and not types[0].is_float:
        return COMPARISONS[op]
    if op in _ARITHMETIC and result.kind is Kind.DECIMAL:
        return lambda a, b: None if op in "/%" and not b else to_decimal(_ARITHMETIC[op](a, b), result)
    if op in _WHOLE_ARITHMETIC and result.is_integer:
        return lambda a, b: wrapped_around(_WHOLE_ARITHMETIC[op](a, b), result)
    if op == "bround":
        return lambda value, _: value.quantize(Decimal(1).scaleb(-result.scale), ROUND_HALF_EVEN, EXACT)
    if op == "/":
        return lambda a, b: a / b if b else None
    return _OTHERS.get(op)


def _round_double(value: float, places: int, rounding: str | None = None) -> float:
    if not math.isfinite(value) or abs(value) > 1e100:
        return value
    return float(Decimal(repr(value)).quantize(Decimal(1).scaleb(-places), rounding, EXACT)) + 0.0


def _like(text: str, pattern: str) -> bool:
    wildcards = {"%": ".*", "_": "."}
    regex = "".join(wildcards.get(piece, re.escape(piece[-1])) for piece in re.findall(r"\\?.", pattern, re.DOTALL))
    return re.fullmatch(regex, text, re.DOTALL) is not None


def _substring_index(text: str, delimiter: str, count: int) -> str:
    if not delimiter or not count:
        return ""
    if count < 0:
        return _substring_index(text[::-1], delimiter[::-1], -count)[::-1]
    end = -1
    for _ in range(count):
        # Delimiters may overlap.
        if (end := text.find(delimiter, end + 1)) < 0:
            return text
    return text[:end]


def _split_part(text: str, delimiter: str, number: int) -> str:
    if not number:
        raise QueryError("split_part counts parts from 1, or from -1 at the end")
    parts = text.split(delimiter) if delimiter else [text]
    return parts[number - (number > 0)] if abs(number) <= len(parts) else ""


def _split_item(text: str, pattern: str, index: int) -> str | None:
    parts = _compiled(pattern).split(text)
    return parts[index] if 0 <= index < len(parts) else None


def _compiled(pattern: str) -> re.Pattern[str]:
    from dq_application.sql.regex_flavors import compile_pattern

    return compile_pattern(pattern)


def _regexp_extract(text: str, pattern: str, group: int) -> str:
    match = _compiled(pattern).search(text)
    return _group(match, group) if match else ""


def _regexp_replace(text: str, pattern: str, replacement: str) -> str:
    regex, pieces, position, searched = _compiled(pattern), [], 0, 0
    # After an empty match Java moves on by a character, where Python's sub would try again in place.
    while searched <= len(text) and (match := regex.search(text, searched)):
        pieces += [text[position : match.start()], _expanded(replacement, match)]
        if not match[0] and replacement and _matches_inside_a_character(regex, text, match.end()):
            raise UnsupportedError("replacing a match between the two halves of an emoji")
        position, searched = match.end(), max(match.end(), match.start() + 1)
    return "".join(pieces) + text[position:]


def _matches_inside_a_character(regex: re.Pattern[str], text: str, position: int) -> bool:
    """Java moves on by half of a character beyond U+FFFF, and Spark shows each half that it leaves as `?`."""
    is_in_halves = text[position : position + 1] > "\uffff"
    return is_in_halves and bool(regex.match(f"{text[:position]}\ud83d\ude00{text[position + 1 :]}", position + 1))


def _expanded(replacement: str, match: re.Match[str]) -> str:
    def filled(piece: re.Match[str]) -> str:
        escaped, digits = piece.groups()
        if digits:
            # Java reads digits for as long as they name a group.
            length = max([1, *(n for n in range(1, len(digits) + 1) if int(digits[:n]) <= match.re.groups)])
            return _group(match, int(digits[:length])) + digits[length:]
        if escaped:
            return escaped
        if piece[0] == "${":
            raise UnsupportedError("a group's name in a replacement")
        raise QueryError("in a replacement, $ comes before a group's number; write \\$ and \\\\ for the characters")

    return re.sub(r"\\(.)|\$([0-9]{1,9})|\$\{?|\\", filled, replacement, flags=re.DOTALL)


def _group(match: re.Match[str], number: int) -> str:
    if not 0 <= number <= match.re.groups:
        raise QueryError(f"the regular expression has no group {number}")
    return match[number] or ""


_OTHERS: dict[str, Callable[..., Any]] = {
    "like": _like,
    "lower": str.lower,
    "upper": str.upper,
    "reverse": lambda text: text[::-1],
    "substring_index": _substring_index,
    "split_part": _split_part,
    "split_item": _split_item,
    "split_size": lambda text, pattern: len(_compiled(pattern).split(text)),
    "round_double": _round_double,
    "bround_double": lambda value, places: _round_double(value, places, ROUND_HALF_EVEN),
    "split_as_json": lambda text, pattern: json.dumps(_compiled(pattern).split(text)),
    "get_json_object": get_json_object,
    "rlike": lambda text, pattern: _compiled(pattern).search(text) is not None,
    "regexp_extract": _regexp_extract,
    "regexp_replace": _regexp_replace,
}
