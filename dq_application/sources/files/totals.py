"""Notices a row of totals under a table. It is never left out, but it would double a sum in silence."""

from __future__ import annotations

import re

from dq_application.sources.files.stores import Entry, LocalStore, Store, trying_to

_TAIL_BYTES = 4096
_WORDS = "grand total|totals?|sum|合计|总计|汇总|合計|總計"


def ends_in_totals(store: Store, file: Entry, encoding: str, separator: str) -> bool:
    """Only where the end can be reached without reading all that comes before it."""
    if not isinstance(store, LocalStore) or file.name.lower().endswith(".gz"):
        return False
    with trying_to("read", file.url), store.open(file) as stream:
        stream.seek(max(file.size - _TAIL_BYTES, 0))
        lines = stream.read().decode(encoding, "replace").rstrip(f"{separator} \r\n").splitlines()
    sep = re.escape(separator)
    return len(lines) > 1 and bool(re.match(rf'[{sep} "]*(?:{_WORDS})[:： "]*{sep}', lines[-1], re.IGNORECASE))
