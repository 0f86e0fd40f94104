"""Starts DuckDB. That takes longer than a small job does, so a process with many jobs may keep it between them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from dq_application.dialects.base import Dialect
    from dq_application.engines.embedded.budget import Budget

_spares: list[Instance] | None = None


@dataclass(frozen=True)
class Instance:
    """A job's tables are temporary, and go with its own connection to this."""

    database: DuckDBPyConnection
    scratch: Path
    size: tuple[int, int]
    opens_only_scratch: bool

    @classmethod
    def start(cls, scratch: Path, folders: Iterable[Path], budget: Budget, dialect: Dialect) -> Instance:
        import duckdb

        allowed = {scratch, *folders}
        no_extensions = dict.fromkeys(("autoinstall_known_extensions", "autoload_known_extensions"), False)
        size: dict[str, str | int] = {"memory_limit": f"{budget.duckdb}B", "threads": budget.threads}
        database = duckdb.connect(config={**no_extensions, **size, "python_enable_replacements": False})
        database.execute(
            f"SET temp_directory = {dialect.text(str(scratch / 'spill'))};"
            f"SET allowed_directories = [{', '.join(dialect.text(str(folder)) for folder in allowed)}];"
            "SET enable_external_access = false"
        )
        return cls(database, scratch, (budget.duckdb, budget.threads), allowed == {scratch})

    def release(self, is_unchanged: bool) -> None:
        """DuckDB makes its folder for spills only once, and the scratch folder goes with the job."""
        if _spares == [] and is_unchanged and self.opens_only_scratch and not (self.scratch / "spill").exists():
            _spares.append(self)
        else:
            self.database.close()


def keep_between_jobs() -> None:
    global _spares
    _spares = []


def take_spare(budget: Budget, spill: str) -> Instance | None:
    """Its scratch folder is made anew."""
    if not _spares:
        return None
    spare = _spares.pop()
    if spare.size == (budget.duckdb, budget.threads) and spare.scratch.parent == Path(spill):
        try:
            spare.scratch.mkdir(mode=0o700)
        except OSError:
            pass
        else:
            return spare
    spare.database.close()
    return None
