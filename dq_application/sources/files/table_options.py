"""What a reader's options may say about CSV files and sheets."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from dq_application.algebra.spellings import DATE_ORDERS, DECIMAL_MARKS
from dq_application.errors import QueryError

_CHOICES = {
    "date_order": DATE_ORDERS,
    "decimal_mark": DECIMAL_MARKS,
    "empty_rows": ("skip", "keep"),
    "quoted_empty": ("text", "missing"),
}


@dataclass(frozen=True)
class TableOptions:
    """What is left empty is found from the files."""

    header_line: int
    sep: str
    encoding: str
    sheet: str
    date_order: str
    decimal_mark: str
    empty_rows: str
    quoted_empty: str

    @classmethod
    def of(cls, written: Mapping[str, str]) -> TableOptions:
        chosen = {key: written.get(key, "").lower() for key in _CHOICES}
        for key, choices in _CHOICES.items():
            if chosen[key] not in ("", *choices):
                raise QueryError(f"`{key}` should be {' or '.join(choices)}")
        if not (header_line := written.get("header_line", "0")).isdecimal():
            raise QueryError("`header_line` should be a line's number")
        return cls(int(header_line), *(written.get(key, "") for key in ("sep", "encoding", "sheet")), **chosen)
