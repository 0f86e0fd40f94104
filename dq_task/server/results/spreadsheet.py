"""CSV in which no cell is a formula."""

import re
from collections.abc import Iterable, Iterator
from itertools import batched

from dq_task.error_rows import Values

_ROWS_AT_ONCE = 1000

_is_number = re.compile(r"-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?").fullmatch
# Spreadsheets skip some blanks and controls, and Chinese and Japanese ones also take the full-width signs.
_SIGN = r"[-+=@\uff0d\uff0b\uff1d\uff20]"
_SKIPPED = r"[\s\x00-\x1f\u200b\ufeff]"
# One that separates by semicolons or tabs, as Excel does in much of Europe, ignores our quotes and finds more cells.
_BREAK = r"[;\t\r\n]"
_FORMULA_START = re.compile(rf'^(?=[\t\r\n]|{_SKIPPED}*{_SIGN})|(?<={_BREAK})(?=(?:"|(?!{_BREAK}){_SKIPPED})*{_SIGN})')


def safe_csv(rows: Iterable[Values]) -> Iterator[bytes]:
    """Without the byte order mark, Excel would not read it as UTF-8."""
    yield "\ufeff".encode()
    for some in batched(rows, _ROWS_AT_ONCE, strict=False):
        yield "".join(",".join(map(_cell, row)) + "\r\n" for row in some).encode()


def _cell(value: str | None) -> str:
    if value is None or _is_number(value):
        return value or ""
    return '"' + _FORMULA_START.sub("'", value).replace('"', '""') + '"'
