"""Lines up cells for a terminal, where colours take no room and a Chinese character takes two."""

from collections.abc import Collection, Sequence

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
    if (plain := unstyle(cell)).isascii():  # most runs then need not load Rich
        return len(plain)
    from rich.cells import cell_len

    return cell_len(plain)
