"""Lines up cells for a terminal, where colours take no room and a Chinese character takes two."""

from collections.abc import Collection, Sequence
from unicodedata import combining, east_asian_width

from click import unstyle


def aligned(rows: Sequence[Sequence[str]], to_the_right: Collection[int] = ()) -> list[str]:
    widths = [max(map(width_of, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            padded(cell, widths[position], position in to_the_right) for position, cell in enumerate(row)
        ).rstrip()
        for row in rows
    ]


def padded(cell: str, width: int, to_the_right: bool = False) -> str:
    gap = " " * (width - width_of(cell))
    return gap + cell if to_the_right else cell + gap


def width_of(cell: str) -> int:
    """Rich could tell, but would take longer to load than a run has to spare."""
    if (plain := unstyle(cell)).isascii():
        return len(plain)
    return sum(2 if east_asian_width(each) in "WF" else 1 for each in plain if not combining(each))
