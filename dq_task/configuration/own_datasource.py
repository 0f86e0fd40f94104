"""A datasource that an input brings with it, for one run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from dq_application.errors import nearest

if TYPE_CHECKING:
    from dq_application.job.database import Database
    from dq_application.job.model import Reader
    from dq_task.configuration.shape import DatasourceEntry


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
    frames: Mapping[str, Reader] = field(default_factory=dict)
    """If its tables are a Python caller's frames: how to read each, by its name."""

    def frame(self, table: str) -> Reader:
        """Raises ValueError."""
        found = next((reader for name, reader in self.frames.items() if name.lower() == table.lower()), None)
        if found is None:
            raise ValueError(f"no frame is named {table}.{nearest(table, self.frames)}")
        return found

    def file_of(self, table: str) -> str:
        """Raises ValueError."""
        if table.lower() != self.table.lower():
            raise ValueError(f"the file connector has only the table {self.table}, not {table}")
        return self.file
