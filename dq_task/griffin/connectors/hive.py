"""The `hive` connector: a table of Spark's metastore, or of the datasource that dq.yaml's `griffin.hive` names."""

from pathlib import Path

from pydantic import Field
from sqlglot import exp

from dq_application.errors import InvalidJobError
from dq_application.job.database import Database
from dq_application.job.locations import Location
from dq_application.job.model import HiveReader, JdbcReader, Reader
from dq_application.job.shards import is_sharded, shard_names, without_ranges
from dq_task.compiler.files import file_reader
from dq_task.compiler.views import select, view_table
from dq_task.errors import Place
from dq_task.griffin.connectors.tables import DEFAULT, table_in, use_datasource
from dq_task.griffin.connectors.where import any_part_of
from dq_task.griffin.definition import ConnectorPart
from dq_task.griffin.draft import Draft
from dq_task.griffin.parts import Part, read_part, within, wrong
from dq_task.griffin.users_sql import users_expression
from dq_task.rules.trees import verbatim
from dq_task.rules.user_sql import split_name


class _Settings(Part):
    database: str = DEFAULT
    table_name: str = Field(min_length=1)
    where: str = ""


def rows(draft: Draft, connector: ConnectorPart, place: Place) -> str:
    place = within(place, "config")
    settings = read_part(_Settings, connector.config, place)
    condition = any_part_of(settings.where, within(place, "where"))
    try:
        view = draft.read(settings.table_name, _reader(draft, settings.database or DEFAULT, settings.table_name))
    except (ValueError, InvalidJobError) as error:
        raise wrong(place, str(error)) from None
    if not condition:
        return view
    # It stays Spark SQL, right on the reader: there the planner sends it to the database, or chooses folders by it.
    table, name = view_table(view), split_name(without_ranges(settings.table_name))[-1].name
    table.set("alias", exp.TableAlias(this=exp.to_identifier(name, quoted=True)))
    where = verbatim(users_expression(draft, condition, within(place, "where")))
    return draft.define("filtered", select(exp.Star(), source=table, where=where))


def _reader(draft: Draft, database: str, table: str) -> Reader:
    config, name = draft.config, draft.config.entries.griffin.hive
    if not name:
        if is_sharded(f"{database}.{table}"):
            shard_names(f"{database}.{table}")
            return HiveReader("", database, table)
        *_, in_database, own = (part.name for part in (*split_name(database), *split_name(table)))
        return HiveReader("", in_database, own)
    source = use_datasource(draft, name, Place(str(config.file), field="griffin.hive"))
    if isinstance(source, Database):
        is_own = source.kind == "sqlite" and database == name
        return JdbcReader("", source, table_in(source, DEFAULT if is_own else database, table))
    return file_reader(source, _folder_of(source, database, name) + table, **config.csv_options(name))


def _folder_of(root: Path | Location, database: str, datasource: str) -> str:
    """A warehouse keeps a database's tables in `<database>.db`, and those of the default one at its top."""
    if database in (DEFAULT, datasource):
        return ""
    return f"{database}/" if isinstance(root, Path) and (root / database).is_dir() else f"{database}.db/"
