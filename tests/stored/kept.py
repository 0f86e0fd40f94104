"""A store as one version left it: its DDL for each database, its rows, its files, and what it answered then."""

import json
import shutil
from datetime import date, datetime
from pathlib import Path

from sqlalchemy import MetaData, func, select

from dq_task.store.connection import open_engine
from dq_task.text import digest

KEPT = Path(__file__).with_name("kept")
CLUSTER = "the-kafka-cluster"
"""In a stream's state, in place of the id of whichever mock cluster it read."""

_FROM_TEXT = {datetime: datetime.fromisoformat, date: date.fromisoformat, bool: bool}


def stand_ins(folder):
    """What differs with the folder of dq.yaml, by the text that is kept in its place."""
    return {"/srv/dq": str(folder), "the-default-channel": digest(str(folder / "dq.yaml"), "default", "webhook", 1)}


class KeptStore:
    def __init__(self, version, folder):
        self._path, self.folder = KEPT / version, folder

    def read(self, name):
        text = (self._path / f"{name}.json").read_text(encoding="utf-8")
        for stand_in, value in stand_ins(self.folder).items():
            text = text.replace(stand_in, value)
        return json.loads(text)

    def restore_files(self):
        shutil.copytree(self._path / "files", self.folder, dirs_exist_ok=True)
        (self.folder / "dot-dq").rename(self.folder / ".dq")

    def restore_tables(self, database):
        for statement in (self._path / f"{database.kind}.sql").read_text().split(";\n")[:-1]:
            database.execute(statement)
        engine, tables, rows = open_engine(database.database), MetaData(), self.read("rows")
        with engine.begin() as connection:
            tables.reflect(connection)
            for table in tables.sorted_tables:
                if table.name != "dq_version" and rows[table.name]:
                    _insert(connection, table, rows[table.name])
        engine.dispose()


def _insert(connection, table, rows):
    if connection.dialect.name == "sqlite":  # as they were written, to the letter
        marks = ", ".join(f":{name}" for name in rows[0])
        names = ", ".join(f'"{name}"' for name in rows[0])
        connection.exec_driver_sql(f"INSERT INTO {table.name} ({names}) VALUES ({marks})", rows)
        return
    connection.execute(table.insert(), [{name: _typed(table.c[name], row[name]) for name in row} for row in rows])
    if connection.dialect.name == "postgresql" and (key := table.autoincrement_column) is not None:
        connection.execute(select(func.setval(func.pg_get_serial_sequence(table.name, key.name), func.max(key))))


def _typed(column, value):
    convert = _FROM_TEXT.get(column.type.python_type)
    return convert(value) if convert and value is not None else value
