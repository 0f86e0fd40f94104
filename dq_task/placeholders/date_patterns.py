"""The syntax of Java's DateTimeFormatter patterns."""

import re
from typing import NamedTuple

# Not the calendar module's, which follow the locale.
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)

_PIECE = re.compile(r"(?P<letter>[A-Za-z])(?P=letter)*|'(?P<quoted>(?:[^']|'')*)'|.", re.DOTALL)


class Piece(NamedTuple):
    """A field such as `MM`, a bracket around an optional section, or else literal text, which has no symbol."""

    symbol: str
    text: str


def split_pattern(pattern: str) -> list[Piece]:
    pieces, depth = [], 0
    for match in _PIECE.finditer(pattern):
        text = match[0]
        depth += (text == "[") - (text == "]")
        if text == "'":
            raise ValueError("the date pattern has a quote that is never closed")
        if text in "#{}" or depth < 0:
            raise ValueError(f"{text} must be in single quotes in a date pattern")
        if match["quoted"] is not None:
            pieces.append(Piece("", match["quoted"].replace("''", "'") or "'"))
        else:
            pieces.append(Piece(match["letter"] or (text if text in "[]" else ""), text))
    return pieces + [Piece("]", "]")] * depth
