"""A datasource that an input brings with it, for one run."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dq_application.job.database import Database
    from dq_task.config_file import DatasourceEntry


@dataclass(frozen=True)
class OwnDatasource:
    """Its place is final: no `${env:…}` or `${file:…}` in it is ever read."""

    place: Database | Path
    entry: DatasourceEntry
    """All but its place, as dq.yaml would say it."""
    table: str = ""
    """Under a Path there is only this table, which `file` holds."""
    file: str = ""
    columns: tuple[str, ...] = ()
    """Names in place of those in the file's header."""

    def file_of(self, table: str) -> str:
        """Raises ValueError."""
        if table.lower() != self.table.lower():
            raise ValueError(f"the file connector has only the table {self.table}, not {table}")
        return self.file
