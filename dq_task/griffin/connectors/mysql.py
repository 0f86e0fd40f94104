"""The `mysql` connector that users add by hand, and Griffin's MySqlDataConnector: jdbc with hive's `where`."""

from dq_application.job.model import JdbcReader
from dq_task.errors import Place
from dq_task.griffin.connectors.jdbc import Settings
from dq_task.griffin.connectors.where import any_part_of
from dq_task.griffin.definition import ConnectorPart
from dq_task.griffin.draft import Draft
from dq_task.griffin.parts import read_part, within


def rows(draft: Draft, connector: ConnectorPart, place: Place) -> str:
    place = within(place, "config")
    settings = read_part(Settings, connector.config, place)
    database = settings.login(draft, place)
    table = settings.table(database, place, "table.name")
    where = any_part_of(settings.where, within(place, "where"), database.kind)
    return draft.read(table, JdbcReader("", database, table, where=where))
