"""What the server's tables have in common."""

from sqlalchemy import BigInteger, Column, Integer, MetaData, String, Table
from sqlalchemy.schema import SchemaItem

from dq_task.store.tables import LONG_TEXT

NAME_LENGTH = 128

metadata = MetaData()


def table(name: str, *items: SchemaItem) -> Table:
    # SQLite would give a deleted row's id to the next one, and with it whatever still refers to that id.
    return Table(name, metadata, *items, sqlite_autoincrement=True)


def id_column() -> Column[int]:
    return Column("id", Integer, primary_key=True)


def name_column(name: str = "name", unique: bool = False) -> Column[str]:
    return Column(name, String(NAME_LENGTH), nullable=False, unique=unique)


def time_column(name: str, nullable: bool = False) -> Column[int]:
    return Column(name, BigInteger, nullable=nullable)


def sealed_column(name: str, nullable: bool = False) -> Column[str]:
    """Holds what the vault has encrypted. Changing the key finds it by this mark; its table needs an `id`."""
    return Column(name, LONG_TEXT, nullable=nullable, info={"sealed": True})
