"""Finds a table under a `path:` datasource: a file, with or without its ending, a folder, a glob or a sheet."""

import re
from pathlib import Path

from dq_application.errors import QueryError
from dq_application.job.locations import Location
from dq_application.job.model import FileReader
from dq_application.sources.files.file_formats import format_by_names, without_ending
from dq_application.sources.files.stores import LocalStore, UnreachableError
from dq_application.sources.files.tables import FileTable


def file_reader(root: Path | Location, table: str, **options: str) -> FileReader:
    """A missing table is not the input's fault: its reader names a path that is not there. Raises ValueError.

    Remote storage is never asked, since only the cluster may be able to reach it. The engine finds the rest.
    """
    if sheet := re.fullmatch(r"(.+?\.xls[xm])#(.+)", table, re.IGNORECASE):
        table, options["sheet"] = sheet.groups()
    if Path(table).is_absolute() or ".." in re.split(r"[/\\{,}]", table):
        raise ValueError(f"the table {table} is outside the datasource's path")
    url = root.url if isinstance(root, Location) else str(root)
    name = url.rpartition("/")[2]
    is_one_file = root.is_file() if isinstance(root, Path) else name != without_ending(name)
    path = url if is_one_file and table in (name, without_ending(name)) else Location.of(f"{url}/{table}").url
    path, file_format = _on_this_machine(root, path) if isinstance(root, Path) else (path, "")
    return FileReader("", path, file_format, tuple(options.items()) if file_format in ("csv", "xlsx", "") else ())


def _on_this_machine(root: Path, path: str) -> tuple[str, str]:
    """The path with its ending, and the format."""
    try:
        table = FileTable.at(LocalStore(root), path)
        # Only the engine knows which partitions may be opened.
        is_partitioned = any(map(table.partition_of, table.files))
        return table.url, format_by_names(table.label, table.files) if is_partitioned else table.find_format()
    except UnreachableError:
        return path, ""  # the engine will say why
    except QueryError as error:
        raise ValueError(str(error)) from None
