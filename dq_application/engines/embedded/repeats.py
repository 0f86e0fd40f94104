"""Finds the numbers that repeat among very many. NumPy sorts them several times faster than DuckDB."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

BYTES_FOR_A_NUMBER = 24
"""DuckDB's copy, NumPy's, and what is made of that."""


def repeated(numbers: NDArray[np.int64]) -> NDArray[np.int64]:
    """Each once. `numbers` may be left sorted."""
    if (numbers[1:] > numbers[:-1]).all():  # ids are often stored in order
        return numbers[:0]
    numbers.sort()
    is_repeat = numbers[1:] == numbers[:-1]
    is_repeat[1:] &= ~is_repeat[:-1]
    repeats: NDArray[np.int64] = numbers[1:][is_repeat]
    return repeats
