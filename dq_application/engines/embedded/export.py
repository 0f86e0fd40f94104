"""Writes a folder of rows: first to the scratch folder, and from there to its place."""

from __future__ import annotations

from uuid import uuid4

from dq_application.engines.base import Engine
from dq_application.errors import UnsupportedError
from dq_application.job.model import FileWriter
from dq_application.sources.files.whole_folders import whole_folder

_CSV_OPTIONS = {"header": "HEADER", "sep": "DELIMITER", "delimiter": "DELIMITER"}


def check_writer(writer: FileWriter) -> None:
    """Raises UnsupportedError for what only Spark writes."""
    unknown = [key for key, _ in writer.options if writer.serializer != "csv" or key not in _CSV_OPTIONS]
    if unknown or writer.partition_by:
        raise UnsupportedError(f"the writer's {f'option {unknown[0]}' if unknown else 'partition_by'}")
    if writer.serializer not in ("csv", "parquet"):
        raise UnsupportedError(f"writing {writer.serializer}")


def export(engine: Engine, sql: str, writer: FileWriter) -> int:
    text = engine.dialect.text
    options = {"HEADER": "false"} if writer.serializer == "csv" else {}
    options |= {_CSV_OPTIONS[key]: value for key, value in writer.options}
    settings = "".join(f", {key} {text(value)}" for key, value in options.items())
    unique = f"-{uuid4().hex[:12]}" if writer.save_mode == "append" else ""
    part = engine.new_folder() / f"part-00000{unique}.{writer.serializer}"
    ((count,),) = engine.ask(f"COPY ({sql}) TO {text(str(part))} (FORMAT {writer.serializer}{settings})")
    if count or not writer.omit_empty:
        store = engine.store(writer.path)
        with whole_folder(store, writer, part.parent) as folder:
            store.move_in(part, f"{folder}/{part.name}")
    part.unlink(missing_ok=True)
    return int(count)
