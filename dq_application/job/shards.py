"""Names that stand for many tables, such as `shop_{0..3}.orders_{00..15}`."""

from __future__ import annotations

import re
from collections import Counter
from itertools import product
from math import prod

from dq_application.errors import InvalidJobError

MOST_SHARDS = 1024
ALL_SHARDS = "dq_shards"
"""In the `sql` of a HiveReader whose name has a range, the table that holds all their rows."""

_RANGE = re.compile(r"(?:\$(?:->)?)?\{((?=[^{}]*(?:\.\.|,))[^{}]*)\}")
_NUMBERS = re.compile(r"\s*([0-9]{1,18})\s*\.\.\s*([0-9]{1,18})\s*")
_CHOICE = re.compile(r"""\s*(['"]?)([\w-]+)\1\s*""")
_COMMA_OUTSIDE_BRACES = re.compile(r",(?![^{}]*\})")


def is_sharded(name: str) -> bool:
    return bool(_RANGE.search(name))


def shard_names(name: str) -> list[str]:
    """Just `name`, if it has no range. Raises InvalidJobError."""
    if not is_sharded(name):
        return [name]
    names: list[str] = []
    for member in _COMMA_OUTSIDE_BRACES.split(name):
        pieces = _RANGE.split(member.strip())
        choices = [_choices(piece) if place % 2 else [piece] for place, piece in enumerate(pieces)]
        if len(names) + prod(map(len, choices)) > MOST_SHARDS:
            raise InvalidJobError(f"{name} names more tables than the limit of {MOST_SHARDS:,}")
        names += map("".join, product(*choices))
    ((commonest, times),) = Counter(names).most_common(1)
    if times > 1:
        raise InvalidJobError(f"{name} names {commonest} twice")
    return names


def without_ranges(name: str) -> str:
    """`shop.orders` for `shop_{0..3}.orders_{0..63}`: what a filter calls the table."""
    if not is_sharded(name):
        return name
    first = _COMMA_OUTSIDE_BRACES.split(name)[0].strip()
    return re.sub(r"(?<=\w)_?\0", "", _RANGE.sub("\0", first)).replace("\0", "shards")


def _choices(text: str) -> list[str]:
    if numbers := _NUMBERS.fullmatch(text):
        first, last = int(numbers[1]), int(numbers[2])
        if first > last:
            raise InvalidJobError(f"the range {{{text}}} must start at its lower end")
        width = len(numbers[1]) if numbers[1].startswith("0") else 0
        # One beyond the limit is enough to be refused.
        return [str(number).zfill(width) for number in range(first, min(last, first + MOST_SHARDS) + 1)]
    listed = [_CHOICE.fullmatch(choice) for choice in text.strip().removeprefix("[").removesuffix("]").split(",")]
    if not all(listed):
        raise InvalidJobError(f"the range {{{text}}} should look like {{0..63}}, {{00..15}} or {{a,b}}")
    return [choice[2] for choice in listed if choice]
