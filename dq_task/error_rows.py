"""Reads back the first few error rows of a check, as text for people."""

import io
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice

from dq_application.errors import ApplicationError
from dq_application.job.locations import Location
from dq_application.sources.files.csv_records import records, values
from dq_application.sources.files.stores import store_for
from dq_task.text import printable

Row = list[str]

_MOST_BYTES = 4_000_000
_LONGEST_VALUE = 144


def first_rows(folder: str, most_rows: int, storage: Mapping[str, str]) -> list[Row]:
    """After a header. `storage` are the Spark settings that lead to a remote folder; out of reach, it has no rows."""
    try:
        rows = list(islice(_rows(folder, storage), most_rows + 1))
    except OSError, ApplicationError:
        return []
    return rows if len(rows) > 1 else []


def _rows(folder: str, storage: Mapping[str, str]) -> Iterator[Row]:
    """The header, once, and then the rows."""
    store, header_seen = store_for(folder, storage), False
    for part in sorted(store.entries(Location.of(folder).url), key=lambda entry: entry.name):
        if part.name.startswith("part-") and part.name.endswith(".csv"):
            with store.open(part) as file:
                text = file.read(_MOST_BYTES).decode(errors="replace")
            yield from islice(_parse(text, is_cut=part.size > _MOST_BYTES), int(header_seen), None)
            header_seen = header_seen or bool(text)


def _parse(text: str, is_cut: bool) -> Iterator[Row]:
    found = list(records(io.StringIO(text, newline=""), ","))
    with suppress(ValueError):  # a sample may as well end here
        for record in found[:-1] if is_cut else found:
            yield list(map(_cell, values(record, ",")))


def _cell(value: str | None) -> str:
    if value is None:
        return "NULL"
    text = printable(value[:_LONGEST_VALUE])
    return f'"{text}"' if text in ("", "NULL") or text != text.strip() else text
