"""Spark infers the types of the keys in folders' names, so that `hour=07` is the number 7."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date

from dq_application.errors import ApplicationError
from dq_application.sources.files.tables import FileTable
from dq_task.compiler.views import select
from dq_task.griffin.connectors.paths import files_at
from dq_task.griffin.draft import Draft
from dq_task.griffin.queries import named
from dq_task.rules.trees import cast, column


def with_typed_keys(draft: Draft, view: str, urls: Iterable[str]) -> str:
    tables = []
    for url in urls:
        with suppress(ApplicationError, OSError):  # the engine will say why, unless only the cluster can reach it
            tables.append(files_at(draft, url))
    if not (types := key_types(tables)):
        return view
    names = [field.name for field in draft.fields_of(view)]
    values = (cast(column(name), types[name.lower()]) if name.lower() in types else column(name) for name in names)
    return draft.define("typed", select(*map(named, values, names, strict=True), source=view))


def key_types(tables: Iterable[FileTable]) -> dict[str, str]:
    """For the keys, in lower case, that are not text."""
    values: dict[str, set[str]] = {}
    for table in tables:
        for file in table.files:
            for key, value in table.partition_of(file).items():
                if value is not None:
                    values.setdefault(key.lower(), set()).add(value)
    return {key: type_ for key, texts in values.items() if (type_ := _type_of(texts))}


def _type_of(texts: set[str]) -> str:
    def all_are(pattern: str) -> bool:
        return all(re.fullmatch(pattern, text) for text in texts)

    if all_are("[+-]?[0-9]{1,38}"):
        largest = max(abs(int(text)) for text in texts)
        return "int" if largest < 2**31 else "bigint" if largest < 2**63 else "decimal(38,0)"
    if all_are(r"[+-]?[0-9]{1,15}(\.[0-9]+)?"):
        return "double"
    with suppress(ValueError):
        if all(date.fromisoformat(text).isoformat() == text for text in texts):
            return "date"
    return ""
