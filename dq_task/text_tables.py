"""Lines up cells for a terminal, where colours take no room and a Chinese character takes two."""

from collections.abc import Collection, Sequence

from click import unstyle
from rich.cells import cell_len


def aligned(rows: Sequence[Sequence[str]], to_the_right: Collection[int] = ()) -> list[str]:
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]

    def padded(position: int, cell: str) -> str:
        gap = " " * (widths[position] - _width(cell))
        return gap + cell if position in to_the_right else cell + gap

    return ["  ".join(padded(position, cell) for position, cell in enumerate(row)).rstrip() for row in rows]


def _width(cell: str) -> int:
    return cell_len(unstyle(cell))
