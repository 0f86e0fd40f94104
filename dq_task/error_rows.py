"""Reads back the error rows of a check."""

import io
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice

from dq_application.errors import ApplicationError
from dq_application.job.locations import Location
from dq_application.job.model import MASK
from dq_application.sources.files.csv_records import records, values
from dq_application.sources.files.stores import Entry, Store, store_for
from dq_task.configuration.config import Config
from dq_task.text import printable

Row = list[str]
Values = list[str | None]

_MOST_BYTES = 4_000_000
_LONGEST_VALUE = 144
_SIDES = ("", "source_", "target_")
"""A diff shows a column once for each table."""


def first_rows(folder: str, most_rows: int, storage: Mapping[str, str], sensitive: Collection[str] = ()) -> list[Row]:
    """After a header, as text for people.

    `storage` are the Spark settings that lead to a remote folder; out of reach, it has no rows.
    """
    try:
        rows = list(islice(_masked(_sample(folder, storage), sensitive), most_rows + 1))
    except OSError, ApplicationError:
        return []
    return [list(map(_cell, row)) for row in rows] if len(rows) > 1 else []


def all_rows(folder: str, storage: Mapping[str, str], sensitive: Collection[str]) -> Generator[Values]:
    """A header, and then each row as it is. Raises OSError or ApplicationError, or ValueError for a damaged file."""

    def rows() -> Iterator[Values]:
        store, header_seen = store_for(folder, storage), False
        for part in _parts(store, folder):
            with io.TextIOWrapper(store.open(part), "utf-8", "replace", newline="") as lines:
                for record in islice(records(lines, ","), int(header_seen), None):
                    header_seen = True
                    yield values(record, ",")

    return _masked(rows(), sensitive)


def storage_of(config: Config, datasource: str, folder: str) -> dict[str, str]:
    """The settings that lead to the error rows of a check on that datasource."""
    from dq_task.launchers.cluster import ClusterSettings

    source = config.entries.datasources.get(datasource)
    return ClusterSettings(config, source.cluster if source else "").storage() if "://" in folder else {}


def _masked(rows: Iterable[Values], sensitive: Collection[str]) -> Generator[Values]:
    """A column may have been declared sensitive only after its rows were written."""
    names = {side + name.lower() for name in sensitive for side in _SIDES}
    is_hidden: list[bool] = []
    for row in rows:
        if is_hidden:
            yield [
                MASK if hidden and value is not None else value for hidden, value in zip(is_hidden, row, strict=False)
            ]
        else:
            is_hidden = [(name or "").lower() in names for name in row]
            yield row


def _parts(store: Store, folder: str) -> list[Entry]:
    found = sorted(store.entries(Location.of(folder).url), key=lambda entry: entry.name)
    return [entry for entry in found if entry.name.startswith("part-") and entry.name.endswith(".csv")]


def _sample(folder: str, storage: Mapping[str, str]) -> Iterator[Values]:
    """The header, once, and then the rows."""
    store, header_seen = store_for(folder, storage), False
    for part in _parts(store, folder):
        with store.open(part) as file:
            text = file.read(_MOST_BYTES).decode(errors="replace")
        yield from islice(_parse(text, is_cut=part.size > _MOST_BYTES), int(header_seen), None)
        header_seen = header_seen or bool(text)


def _parse(text: str, is_cut: bool) -> Iterator[Values]:
    found = list(records(io.StringIO(text, newline=""), ","))
    with suppress(ValueError):  # a sample may as well end here
        for record in found[:-1] if is_cut else found:
            yield values(record, ",")


def _cell(value: str | None) -> str:
    if value is None:
        return "NULL"
    text = printable(value[:_LONGEST_VALUE])
    return f'"{text}"' if text in ("", "NULL") or text != text.strip() else text
