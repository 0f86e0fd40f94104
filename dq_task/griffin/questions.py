"""A query whose rows come back in the job's report."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC
from decimal import Decimal
from typing import Any

from dq_application.algebra.casts import cast_value
from dq_application.algebra.types import FLOAT, TEXT
from dq_application.job.report import MOST_ROWS, Rows
from dq_task.griffin.findings import RunError

_READERS: dict[str, Callable[[Any], Any]] = {
    "float": lambda widened: float(str(cast_value(widened, FLOAT, TEXT, UTC))),
    "nested": lambda text: json.loads(text, parse_float=Decimal),
}
"""A report gives a FLOAT's 0.1 as 0.10000000149011612, and an array as text."""


@dataclass
class Question:
    owner: str
    rows: list[dict[str, Any]] = field(default_factory=list)
    """They are there once the job has run."""

    def answer(self, rows: Rows, column_list: Rows) -> None:
        if rows.truncated:
            raise RunError(f"{self.owner}: a metric may have at most {MOST_ROWS:,} rows")
        if twice := next((name for name in rows.columns if rows.columns.count(name) > 1), None):
            raise RunError(f"{self.owner}: two of its columns are named {twice}; rename one")
        self.rows = rows.as_dicts()
        for name, type_, *_ in column_list.values:
            if read := _READERS.get(str(type_)):
                for row in self.rows:
                    row[str(name)] = None if (value := row[str(name)]) is None else read(value)
